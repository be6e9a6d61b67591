package engine_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/policy"
)

const (
	isFaulty   = `'object.status.conditions.exists(c, c.type == "KernelDeadlock")'`
	hasCrashed = `'object.status.?containerStatuses.orValue([]).exists(c, c.restartCount > 5)'`

	moveOffFaulty = "name: faulty, nodeExpression: " + isFaulty
	// Its nodeExpression fails on a node that lacks the label.
	moveBigOffSSD = `name: big, nodeExpression: 'object.metadata.labels["disk"] == "ssd"', ` +
		`podExpression: 'quantity(object.spec.containers[0].resources.requests["cpu"]).isGreaterThan(quantity("500m"))'`
	removeCrashed         = "name: crashed, action: Remove, podExpression: " + hasCrashed
	removeCrashedOnFaulty = removeCrashed + ", nodeExpression: " + isFaulty
)

var (
	faultyNode = f.Reports("KernelDeadlock")
	crashed    = f.Container(corev1.ContainerStatus{RestartCount: 9})
)

func matching(rules ...string) string {
	return "RemovePodsMatching {rules: [{" + strings.Join(rules, "}, {") + "}]}"
}

func load(t *testing.T, text string) *policy.Policy {
	t.Helper()
	p, problems := policy.Load([]byte(text))
	if p == nil {
		t.Fatal(problems.Err())
	}
	return p
}

func example(t *testing.T, name string) *policy.Policy {
	t.Helper()
	text, err := os.ReadFile("../../deploy/examples/" + name + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	return load(t, string(text))
}

// freshPodsAre gives new pods the answers of a pod with these options.
func (r *env) freshPodsAre(options ...f.PodOption) {
	like := r.trim(f.Pod("fresh", "", options...)).(*cluster.Pod)
	r.FakeCluster.Fresh = func(pod *cluster.Pod) { pod.Inherit(like) }
}

func TestANodeConditionMovesItsPodsAtOnce(t *testing.T) {
	for _, moves := range []string{steerOn, "moves: {steer: true, surge: Always}"} {
		r := newEnv(t, f.Policy(matching(moveOffFaulty), moves), f.Nodes("a b c"), f.App("web", "a b c")).schedulerChooses()
		r.run(time.Hour)
		r.expectExplained("web-0", "on node a, the `nodeExpression` of rule \"faulty\" is false")
		r.apply(f.Node("a", faultyNode))
		r.run(10 * time.Second)
		r.expectEvicted("web-0")
		r.run(48 * time.Hour)
		r.expectEvicted("web-0")
		r.expectWhere("web", "b=2 c=1")
		expect(r, "reason", r.Evictions[0].Reason, `rule "faulty" matches node a`)
		expect(r, "trigger", r.Evictions[0].Trigger, cluster.NodeChanged)
		expect(r, "next timer", r.Deadline(), time.Time{})
	}
}

func TestForRunsFromTheFirstMatch(t *testing.T) {
	rule := moveOffFaulty + ", for: 10m"
	r := newEnv(t, f.Policy(matching(rule), steerOn), f.Nodes("a b"), f.App("web", "a b"))
	r.apply(f.Node("a", faultyNode))
	r.run(9 * time.Minute)
	r.expectSetting("the rule's for", `rule "faulty" matches node a, but that state may be temporary`)
	r.apply(f.Node("a"))
	r.run(time.Minute)
	r.apply(f.Node("a", faultyNode))
	r.run(5 * time.Minute)

	// An edit that adds an expression, and the relist that follows.
	r.policy = f.Policy(matching(moveBigOffSSD, rule), steerOn)
	r.Engine.SetPolicy(r.policy)
	r.run(time.Minute)
	r.apply(slices.Concat(f.Objects{f.Node("a", faultyNode), f.Node("b")}, f.App("web", "a b"))...)
	r.run(time.Hour)
	r.expectEvicted("web-0")
	expect(r, "evicted at", r.times[0], 20*time.Minute)
}

func TestAnObjectWithoutAnAnswerMatchesNothingAndIsNoDestination(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates), f.Nodes("a", faultyNode), f.Nodes("b"), f.App("web", "a"))
	r.policy = f.Policy(matching(moveOffFaulty), steerOn)
	r.Engine.SetPolicy(r.policy)
	r.run(time.Hour)
	r.expectExplained("web-0", "has not been evaluated yet")
	r.apply(f.Node("a", faultyNode))
	r.run(time.Hour)
	r.expectEvicted("")
	r.apply(f.Node("b"))
	r.run(time.Minute)
	r.expectWhere("web", "b=1")
}

func TestAMoveIsHeldWhileTheReplacementWouldMatchAgain(t *testing.T) {
	for name, test := range map[string]struct {
		setting string
		objects f.Objects
		held    string
	}{
		"it would come back":       {"", slices.Concat(f.Nodes("b"), f.App("web", "a b")), `could put its replacement on node a, where rule "faulty" would match it`},
		"every node matches":       {steerOn, slices.Concat(f.Nodes("b", faultyNode), f.App("web", "a")), `node b is one where rule "faulty" would match it`},
		"no autoscaler would know": {noFit, slices.Concat(f.Nodes("b", f.Cordoned), f.App("web", "a")), "no other node fits"},
		"it would come back later": {"", slices.Concat(f.Nodes("b"), f.App("ballast", "b", f.CPU("1")),
			f.Pods("web", "a", f.CPU("2500m"), f.Owner("StatefulSet", "web")), f.Objects{statefulSet("web", 1)}), "could put its replacement on node a"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(matching(moveOffFaulty), test.setting), f.Nodes("a", faultyNode), test.objects).schedulerChooses()
			r.run(time.Hour)
			r.expectEvicted("")
			r.expectHeld(decision.CheckPlacement, test.held)
			r.apply(f.Node("b"), f.Node("a", faultyNode, f.Cordoned))
			r.run(time.Hour)
			r.expectEvicted("web-0")
			expect(r, "back-offs", len(r.Backoffs), 0)
		})
	}
}

func TestInALargeClusterAMoveGoesByTheChanceOfAMatchingNode(t *testing.T) {
	var names []string
	for i := range 300 {
		names = append(names, fmt.Sprintf("n%03d", i))
	}
	for matchingNodes, want := range map[int]string{3: "web-0", 200: ""} {
		r := newEnv(t, f.Policy(matching(moveOffFaulty)), f.Nodes(strings.Join(names[:matchingNodes], " "), faultyNode),
			f.Nodes(strings.Join(names[matchingNodes:], " ")), f.App("web", "n000"))
		r.run(time.Hour)
		r.expectEvicted(want)
	}
}

func TestNoStrategySendsAPodWhereAMoveRuleMatches(t *testing.T) {
	for name, test := range map[string]struct {
		strategy string
		objects  f.Objects
	}{
		"a taint":    {taints, slices.Concat(f.Nodes("a", f.Tainted("broken")), f.App("web", "a"))},
		"duplicates": {duplicates, slices.Concat(f.Nodes("a"), f.App("web", "a a"))},
		"packing":    {high, slices.Concat(f.Nodes("a c"), f.App("web", "a"), f.App("fixed", "b", f.CPU("3"), f.Scratch), f.App("full", "c", f.CPU("4"), f.Scratch))},
	} {
		for _, moves := range []string{"", steerOn} {
			t.Run(name+moves, func(t *testing.T) {
				r := newEnv(t, f.Policy(matching(moveOffFaulty), test.strategy, moves), f.Nodes("b", faultyNode), test.objects).schedulerChooses()
				r.run(time.Hour)
				r.expectEvicted("")
				r.apply(f.Node("b"))
				r.run(time.Hour)
				r.expectEvicted("web-0")
			})
		}
	}
}

func TestARuleBarsOnlyThePodsThatItMatches(t *testing.T) {
	r := newEnv(t, f.Policy(matching(moveBigOffSSD), taints), f.Nodes("a", f.Tainted("broken")), f.Nodes("b", f.Labelled("disk", "ssd")),
		f.App("small", "a"), f.App("big", "a", f.CPU("1")))
	r.run(time.Hour)
	r.expectEvicted("small-0")
}

func TestNoRoomIsMadeWhereAMoveRuleMatches(t *testing.T) {
	rule := `name: off-a, nodeExpression: 'object.metadata.name == "a"', podExpression: 'object.metadata.labels["app"] == "big"'`
	r := newEnv(t, f.Policy(makeRoom, matching(rule), steerOn), fragmented(), pendingApp("big", "3"))
	r.run(time.Hour)
	r.expectWhere("big", "b=1")
}

func TestAReplacementThatMatchesAgainBacksOff(t *testing.T) {
	for name, test := range map[string]struct{ rule, reason string }{
		"Remove":          {removeCrashed, `is no better: rule "crashed" matches the pod`},
		"Remove, for 30m": {removeCrashed + ", for: 30m", `is no better: rule "crashed" matches the pod`},
		"Move":            {moveOffFaulty + ", for: 30m", "came back to node a"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(matching(test.rule)), f.Nodes("a", faultyNode), f.Nodes("b", f.Cores("64")), f.App("web", "a", crashed, f.CPU("1")))
			r.FakeCluster.Pick = func(*cluster.Pod, []*cluster.NodeInfo) string { return "a" }
			r.run(24 * time.Hour)
			if len(r.Backoffs) == 0 || !strings.Contains(r.Backoffs[0].Reason, test.reason) || len(r.Evictions) > 14 {
				t.Errorf("after %d evictions:\n%s", len(r.Evictions), r.story())
			}
		})
	}
}

func TestAReplacementThatMatchesOnlyBrieflyIsNotFutile(t *testing.T) {
	r := newEnv(t, f.Policy(matching(removeCrashed+", for: 10m")), f.Nodes("a"), f.App("web", "a", crashed))
	healthy := r.trim(f.Pod("healthy", "a")).(*cluster.Pod)
	r.FakeCluster.Run = func(pod *cluster.Pod) { pod.Inherit(healthy) }
	r.run(24 * time.Hour)
	r.expectEvicted("web-0")
	expect(r, "back-offs", len(r.Backoffs), 0)
}

func TestASimulatedReplacementIsNotRemoved(t *testing.T) {
	r := newEnv(t, f.Policy(matching(removeCrashed)), f.Nodes("a"), f.App("web", "a a", crashed))
	r.FakeCluster.RemovesReplacements = false
	r.run(24 * time.Hour)
	r.expectEvicted("web-0 web-1")
}

func TestAScopeFollowsThePodsAnswer(t *testing.T) {
	p := load(t, `{apiVersion: descheduler/v1alpha2, profiles: [{name: p, scope: {podExpression: 'object.metadata.annotations["team"] == "a"'},
  pluginConfig: [{name: `+taints+`}], plugins: {deschedule: {enabled: [`+taints+`]}}}]}`)
	r := newEnv(t, f.Policy(duplicates), f.Nodes("a", f.Tainted("broken")), f.Nodes("b"), f.App("web", "a", f.Annotated("team", "a")), f.App("api", "a"))
	r.policy = p
	r.Engine.SetPolicy(p)
	r.run(time.Hour)
	r.expectExplained("web-0", "podExpression has not been evaluated yet")
	r.apply(slices.Concat(f.App("web", "a", f.Annotated("team", "a")), f.App("api", "a"))...)
	r.run(time.Hour)
	r.expectEvicted("web-0")
	r.expectExplained("api-0", `podExpression fails with "no such key: annotations"`)
	r.apply(f.App("api", "a", f.Annotated("team", "a"))...)
	r.run(time.Second)
	r.expectEvicted("web-0 api-0")
}

func TestTheNodeProblemExample(t *testing.T) {
	r := newEnv(t, example(t, "node-problems"), f.Nodes("a b c"), f.App("web", "a b c")).schedulerChooses()
	r.apply(f.Node("a", f.Reports("ReadonlyFilesystem")), f.Node("b", f.Reports("FrequentKubeletRestart")))
	r.run(time.Hour)
	r.expectEvicted("web-0")
	expect(r, "evicted at", r.times[0], 2*time.Minute)
	r.expectWhere("web", "b=2 c=1")
}

func TestTheOldKubeletExample(t *testing.T) {
	kubelet := func(version string) f.NodeOption {
		return func(n *corev1.Node) { n.Status.NodeInfo.KubeletVersion = version }
	}
	r := newEnv(t, example(t, "old-kubelets"), f.Nodes("a", kubelet("v1.32.9-gke.1207000")), f.Nodes("b", kubelet("v1.9.0+k3s1")),
		f.Nodes("c", kubelet("v1.33.0-eks-802817d")), f.App("web", "a b c")).schedulerChooses()
	r.run(time.Hour)
	r.expectEvicted("web-0 web-1")
	r.expectWhere("web", "c=3")
}

func TestTheRetiredImageExample(t *testing.T) {
	proxy := func(version string) corev1.Container {
		return corev1.Container{Name: "proxy", Image: "registry.example.com/proxy:" + version}
	}
	beside := func(version string) f.PodOption {
		return func(p *corev1.Pod) { p.Spec.Containers = append(p.Spec.Containers, proxy(version)) }
	}
	sidecar := func(p *corev1.Pod) { p.Spec.InitContainers = []corev1.Container{proxy("1.19.0")} }
	r := newEnv(t, example(t, "retired-image"), f.Nodes("a"), f.App("api", "a", beside("1.19.4")), f.App("new", "a", beside("1.20.0")),
		f.App("plain", "a"), f.App("web", "a a", sidecar))
	r.freshPodsAre(beside("1.20.0"))
	r.run(24 * time.Hour)
	r.expectEvicted("api-0 web-0 web-1")
	expect(r, "reason", r.Evictions[0].Reason, `rule "old-proxy" matches the pod`)
	expect(r, "back-offs", len(r.Backoffs), 0)
}
