package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

const steerOn = "moves: {steer: true}"

func highWith(args string) string { return "HighNodeUtilization {thresholds: {cpu: 60}, " + args + "}" }

// lone has one app on each of the nodes, named after it.
func lone(nodes string, options ...f.PodOption) (objects f.Objects) {
	for node := range strings.FieldsSeq(nodes) {
		objects = slices.Concat(objects, f.Objects{f.Node(node)}, f.App("on-"+node, node, options...))
	}
	return objects
}

func withGPUs(count string) f.NodeOption {
	return func(n *corev1.Node) { n.Status.Allocatable[f.GPUResource] = resource.MustParse(count) }
}

func TestTheNodesThatStayAreChosenFirst(t *testing.T) {
	for _, moves := range []string{"", steerOn} {
		r := newEnv(t, f.Policy(high, moves), lone("a b c d e f", f.CPU("1")))
		r.run(61 * time.Second)
		expect(r, "tainted from the start", r.tainted(), "a b c d")
		r.expectEvicted("on-a-0")
		r.run(48 * time.Hour)
		r.expectEvicted("on-a-0 on-b-0 on-c-0 on-d-0")
		expect(r, "tainted", r.tainted(), "a b c d")
		expect(r, "next timer", r.Deadline(), time.Time{})
	}
}

func TestParallelNodes(t *testing.T) {
	r := newEnv(t, f.Policy(highWith("parallelNodes: 3"), steerOn), lone("a b c d e f", f.CPU("1")))
	r.run(61 * time.Second)
	r.expectEvicted("on-a-0 on-b-0 on-c-0")
	r.run(time.Minute)
	r.expectEvicted("on-a-0 on-b-0 on-c-0 on-d-0")
}

func TestFillTo(t *testing.T) {
	const lowAt50 = "LowNodeUtilization {thresholds: {cpu: 5}, targetThresholds: {cpu: 50}}"
	const first = "priorities: [HighNodeUtilization]"
	for want, policies := range map[int][][]string{
		3: {{highWith("fillTo: {cpu: 50}")}, {highWith("fillTo: {cpu: 50}"), steerOn}, {high, lowAt50, first}, {highWith("fillTo: {cpu: 90}"), lowAt50}},
		4: {{highWith("fillTo: {cpu: 75}")}, {highWith("fillTo: {cpu: 90}"), lowAt50, first}},
	} {
		for _, entries := range policies {
			r := newEnv(t, f.Policy(entries...), lone("a b c d e f", f.CPU("1")))
			r.run(time.Hour)
			expect(r, fmt.Sprint("nodes freed under ", entries), len(strings.Fields(r.tainted())), want)
		}
	}
	r := newEnv(t, f.Policy(highWith("fillTo: {cpu: 40}")), lone("a b c", f.CPU("1")))
	r.run(time.Hour)
	r.expectEvicted("")
	r.expectHeld(decision.CheckPlacement, "would be filled past 40% cpu (`fillTo`)")
}

func TestPricesFreeTheDearerNode(t *testing.T) {
	kind := func(name string) f.NodeOption { return f.Labelled(corev1.LabelInstanceTypeStable, name) }
	objects := slices.Concat(f.Nodes("a b", kind("spot")), f.Nodes("c", kind("on-demand")), f.App("web", "a"), f.App("api", "b"), f.App("db", "c c"))
	for prices, want := range map[string]string{"": "a", "prices: {hourly: {spot: 0.1, on-demand: 0.4}}": "c"} {
		r := newEnv(t, f.Policy(high, steerOn, prices), objects)
		r.run(time.Hour)
		expect(r, "tainted with "+prices, r.tainted(), want)
	}
}

func TestPackingKeepsReplicasApart(t *testing.T) {
	for _, moves := range []string{"", steerOn} {
		// Nodes a and b have the fewest pods, but c has no room for a replica.
		r := newEnv(t, f.Policy(high, moves), f.Nodes("a b c"), f.App("web", "a b", f.CPU("1800m")), f.App("tool", "c", f.CPU("1200m")), f.App("cron", "c", f.CPU("1200m")))
		r.run(time.Hour)
		r.expectWhere("web", "a=1 b=1")
		expect(r, "tainted", r.tainted(), "c")
	}
}

func TestANodeWithAHeldPodStaysAndTakesOthers(t *testing.T) {
	r := newEnv(t, f.Policy(high, steerOn), lone("a b c d", f.CPU("1")), f.Objects{f.Budget("closed", "on-a", 1, 1)})
	r.run(time.Hour)
	r.expectEvicted("on-b-0 on-c-0")
	expect(r, "tainted", r.tainted(), "b c")
}

func TestAPlanIsMadeAgainWhenItsRoomIsTaken(t *testing.T) {
	r := newEnv(t, f.Policy(high, steerOn), lone("a b c d e f", f.CPU("1")))
	r.run(61 * time.Second)
	r.expectEvicted("on-a-0")
	for _, node := range []string{"e", "f"} {
		free := 4000 - r.Model().Node(node).Load.CPU
		r.apply(f.Pod("hog-"+node, node, f.CPU(fmt.Sprint(free, "m"))))
	}
	r.run(48 * time.Hour)
	expect(r, "tainted", r.tainted(), "a c d")
	r.expectEvicted("on-a-0 on-c-0 on-d-0")
	r.expectWhere("on-d", "b=1")
}

func TestAnotherProcessGoesOnWithTheQueue(t *testing.T) {
	r := newEnv(t, f.Policy(high, steerOn), lone("a b c d e f", f.CPU("1")))
	r.run(62 * time.Second)
	r.restart()
	r.run(time.Hour)
	r.expectEvicted("on-a-0 on-b-0 on-c-0 on-d-0")
	expect(r, "tainted", r.tainted(), "a b c d")
}

func TestWhatEndsAQueue(t *testing.T) {
	for name, change := range map[string]func(*env){
		"lower thresholds": func(r *env) { r.Engine.SetPolicy(f.Policy("HighNodeUtilization {thresholds: {cpu: 10}}", steerOn)) },
		"a closed window": func(r *env) {
			r.Engine.SetPolicy(f.Policy(high, steerOn, `safety: {windows: [{schedule: "0 3 * * *", duration: 1h}]}`))
		},
		"protections": func(r *env) { r.Engine.SetPolicy(f.Policy(high, steerOn, "DefaultEvictor {minReplicas: 2}")) },
		"a budget that stays closed": func(r *env) {
			closed := f.Budget("all", "", 6, 6)
			closed.Spec.Selector.MatchLabels = nil
			r.apply(closed)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(high, steerOn), lone("a b c d e f", f.CPU("1")))
			r.run(61 * time.Second)
			change(r)
			r.run(9 * time.Minute)
			r.expectEvicted("on-a-0")
			expect(r, "tainted", r.tainted(), "a")
		})
	}
}

func TestAQueueKeepsTwoNodesInService(t *testing.T) {
	r := newEnv(t, f.Policy(high, steerOn), lone("a b c d", f.CPU("1")))
	r.run(61 * time.Second)
	r.expectWhere("on-a", "c=1")
	r.apply(f.Node("d", f.Cordoned), f.Pod("fixed", "d"))
	r.run(time.Hour)
	r.expectEvicted("on-a-0")
	r.expectHeld(decision.CheckProtection, "at least 2 nodes are kept")
	expect(r, "tainted", r.tainted(), "a")
}

func TestACapSlowsAQueueAndDoesNotEndIt(t *testing.T) {
	r := newEnv(t, f.Policy(high, steerOn, "maxNoOfPodsToEvictTotal: 1"), lone("a b c d e f", f.CPU("1")))
	r.run(time.Hour)
	r.expectEvicted("on-a-0 on-b-0 on-c-0 on-d-0")
	expect(r, "lifted", strings.Contains(r.consolidation(), "Lifted"), false)
}

func TestANodeThatHasJustTakenPodsIsNotEmptied(t *testing.T) {
	r := newEnv(t, f.Policy(high, steerOn), f.Nodes("a b c"), f.App("web", "a"), f.App("api", "b"), f.App("base", "c", f.CPU("3950m")))
	r.run(2 * time.Minute)
	r.expectWhere("web", "b=1")
	r.apply(slices.Concat(f.Nodes("d"), f.App("db", "d", f.CPU("3")))...)
	r.run(8 * time.Minute)
	r.expectEvicted("web-0")
	r.expectHeld(decision.CheckChurn, "node b has just received pods")
	r.run(2 * time.Minute)
	r.expectWhere("web", "d=1")
}

func TestOnlyThresholdingResourcesLeavesTheOtherPods(t *testing.T) {
	const gpus = "HighNodeUtilization {thresholds: {" + string(f.GPUResource) + ": 30}, evictionModes: [OnlyThresholdingResources]}"
	for _, moves := range []string{"", steerOn} {
		r := newEnv(t, f.Policy(gpus, moves), f.Nodes("a b c", withGPUs("8")), f.App("web", "a b"),
			f.App("infer", "a", f.RequestsGPUs(1)), f.App("tune", "b", f.RequestsGPUs(2)), f.App("train", "c", f.RequestsGPUs(4)))
		r.run(48 * time.Hour)
		expect(r, "evicted", strings.Join(slices.Sorted(strings.FieldsSeq(r.evicted())), " "), "infer-0 tune-0")
		r.expectWhere("web", "a=1 b=1")
		r.expectWhere("tune", "c=1")
		expect(r, "nodes cleared", strings.Count(r.consolidation(), "Cleared"), 2)
		expect(r, "tainted, although they stay in use", r.tainted(), "")
		r.expectExplained("web-0", "requests no resource of `thresholds`")
	}
}

func TestPackingCountsDevices(t *testing.T) {
	template := f.GPUTemplate("gpu", 1)
	objects := slices.Concat(lone("a b c d", f.ClaimsFrom("gpu")), f.Objects{f.GPUClass(), template, f.GPUs("a", 2), f.GPUs("b", 1), f.GPUs("c", 1), f.GPUs("d", 1)})
	r := newEnv(t, f.Policy(high, steerOn), f.WithClaims(objects, template))
	r.run(time.Hour)
	expect(r, "moves", len(r.Evictions), 1)
	expect(r, "to the one free device", r.Evictions[0].Verdict.Destination, "a")
	expect(r, "lifted", strings.Contains(r.consolidation(), "Lifted"), false)
}

func TestAFreshEventGoesBeforeALongSearch(t *testing.T) {
	r := newEnv(t, f.Policy(taints, "HighNodeUtilization {thresholds: {cpu: 90}}", steerOn, "triggers: [{event: UtilizationChanged, after: 0s}]"),
		f.Sparse(200, 1).Objects(), f.Nodes("a"), f.App("web", "a", f.CPU("3900m")))
	r.Step()
	r.Step()
	expect(r, "steps while it searches", r.consolidation(), "")
	r.apply(f.Node("a", f.Tainted("broken")))
	for len(r.Evictions) == 0 {
		expect(r, "work to do", r.Step(), true)
	}
	expect(r, "steps before the taint's eviction", r.consolidation(), "")
	r.expectEvicted("web-0")
	r.run(time.Second)
	expect(r, "the search went on", r.FakeCluster.Objects().Node(r.Consolidations[0].Node).Closing(), cluster.ConsolidatingTaint)
}
