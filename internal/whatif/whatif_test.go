package whatif

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	testingclock "k8s.io/utils/clock/testing"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/simulate"
)

const zoneA = corev1.LabelTopologyZone + "=a"

func try(t *testing.T, scenario Scenario, parts ...f.Objects) (*Result, error) {
	t.Helper()
	c := f.Cluster(parts...)
	before := c.Version()
	result, err := Play(t.Context(), c, placement.Config{}, testingclock.NewFakePassiveClock(f.Now()), scenario)
	if c.Version() != before {
		t.Error("the cluster that was passed in has changed")
	}
	return result, err
}

// story has a line for each new pod and each finding.
func story(r *Result) (lines []string) {
	for pod := range r.Cluster.Pods() {
		if pod.Simulated && pod.NodeName == "" {
			lines = append(lines, simulate.Original(pod.Name)+" Pending")
		} else if pod.Simulated {
			lines = append(lines, simulate.Original(pod.Name)+" on "+pod.NodeName)
		}
	}
	for _, u := range r.Unreplaced {
		lines = append(lines, u.Pod.Name+" not replaced: "+strings.Join(strings.Fields(u.Reason)[:3], " "))
	}
	for _, p := range r.Preempted {
		lines = append(lines, p.Pod.Name+" preempted by "+p.By.Workload.Name)
	}
	for _, b := range r.Blocked {
		lines = append(lines, fmt.Sprintf("%s blocked by %d", b.Pod.Name, len(b.Budgets)))
	}
	for _, ref := range r.Down {
		lines = append(lines, ref.Name+" down")
	}
	slices.Sort(lines)
	return lines
}

func TestWhatKubernetesDoes(t *testing.T) {
	pair := slices.Concat(f.Nodes("a1", f.Zone("a"), f.Cores("4")), f.Nodes("b1", f.Zone("b"), f.Cores("4")))
	unreachable := func(seconds *int64) f.PodOption {
		return f.Tolerating(corev1.Toleration{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: seconds})
	}
	neverPreempts := func(p *corev1.Pod) { p.Spec.PreemptionPolicy = new(corev1.PreemptNever) }
	fail, drain := Scenario{Fail: []string{zoneA}}, Scenario{Drain: []string{"a1"}}
	for name, test := range map[string]struct {
		scenario Scenario
		objects  []f.Objects
		want     []string
	}{
		"a replica is replaced in the other zone": {fail, []f.Objects{pair, f.App("web", "a1 b1", unreachable(new(int64(300))))}, []string{"web-0 on b1"}},
		"a lone replica is down meanwhile":        {fail, []f.Objects{pair, f.App("web", "a1")}, []string{"web down", "web-0 on b1"}},
		"there is no room":                        {fail, []f.Objects{pair, f.App("web", "a1 b1", f.CPU("3"))}, []string{"web-0 Pending"}},
		"a dead zone still counts for a hard spread": {
			fail, []f.Objects{pair, f.App("web", "a1 b1", f.Spread(corev1.LabelTopologyZone, corev1.DoNotSchedule))}, []string{"web-0 Pending"},
		},
		"a failure asks no budget": {fail, []f.Objects{pair, f.App("web", "a1 b1"), {f.Budget("web", "web", 2, 2)}}, []string{"web-0 on b1"}},
		"some pods are never replaced": {
			fail,
			[]f.Objects{pair, f.Pods("db", "a1 b1", f.Owner("StatefulSet", "db")), {f.Pod("bare", "a1")}, f.App("stays", "a1 b1", unreachable(nil)), f.Pods("agent", "a1", f.Owner("DaemonSet", "agent"))},
			[]string{"bare not replaced: it has no", "db-0 not replaced: it stays Terminating,", "stays-0 not replaced: it tolerates the"},
		},
		"most of a small zone is down": {
			Scenario{Fail: []string{"n1", "n2", "node/n3"}}, []f.Objects{f.Nodes("n1 n2 n3 n4", f.Zone("a")), f.App("web", "n1 n4")}, []string{"web-0 not replaced: Kubernetes deletes no"},
		},
		"two nodes of it are": {Scenario{Fail: []string{"n1", "n2"}}, []f.Objects{f.Nodes("n1 n2 n3", f.Zone("a")), f.App("web", "n1 n3")}, []string{"web-0 on n3"}},
		"every node is":       {Scenario{Fail: []string{"a1", "b1"}}, []f.Objects{pair, f.App("web", "a1")}, []string{"web down", "web-0 not replaced: Kubernetes deletes no"}},
		"a higher priority preempts no more than it needs": {
			fail, []f.Objects{pair, f.App("api", "a1", f.CPU("2"), f.Priority(10)), f.App("batch", "b1 b1", f.CPU("2"))},
			[]string{"api down", "api-0 on b1", "batch-1 Pending", "batch-1 preempted by api"},
		},
		"it spares a pod behind a budget": {
			fail, []f.Objects{pair, f.App("api", "a1", f.CPU("2"), f.Priority(10)), f.App("batch", "b1", f.CPU("2")), f.App("queue", "b1", f.CPU("2")), {f.Budget("queue", "queue", 1, 1)}},
			[]string{"api down", "api-0 on b1", "batch down", "batch-0 Pending", "batch-0 preempted by api"},
		},
		"unless it never preempts": {
			fail, []f.Objects{pair, f.App("api", "a1", f.CPU("2"), f.Priority(10), neverPreempts), f.App("batch", "b1 b1", f.CPU("2"))}, []string{"api down", "api-0 Pending"},
		},
		"a drain takes all replicas at once": {drain, []f.Objects{pair, f.App("web", "a1 a1")}, []string{"web down", "web-0 on b1", "web-1 on b1"}},
		"a budget paces it":                  {drain, []f.Objects{pair, f.App("web", "a1 a1"), {f.Budget("web", "web", 2, 1)}}, []string{"web-0 on b1", "web-1 on b1"}},
		"a closed budget blocks it":          {drain, []f.Objects{pair, f.App("web", "a1 b1"), {f.Budget("web", "web", 2, 2)}}, []string{"web-0 blocked by 1"}},
		"a Pending replacement closes the budget": {
			drain, []f.Objects{pair, f.App("web", "a1 a1", f.CPU("2")), f.App("big", "b1", f.CPU("3")), {f.Budget("web", "web", 2, 1)}}, []string{"web-0 Pending", "web-1 blocked by 1"},
		},
		"two budgets block it": {drain, []f.Objects{pair, f.App("web", "a1 b1"), {f.Budget("x", "web", 2, 0), f.Budget("y", "web", 2, 0)}}, []string{"web-0 blocked by 2"}},
		"a volume stays in its zone, and the next ordinal waits": {
			drain, []f.Objects{pair, f.Volume("data", "a"), f.Pods("db", "a1 a1", f.Owner("StatefulSet", "db"), f.Mounts("data"))},
			[]string{"db down", "db-0 Pending", "db-1 not replaced: its OrderedReady StatefulSet"},
		},
		"a pod that waits for its turn counts against the budget": {
			Scenario{Fail: []string{"n0"}, Drain: []string{"n1", "n2"}},
			[]f.Objects{f.Nodes("n0 n1 n2 n3"), f.Pods("db", "n0 n1 n2", f.Owner("StatefulSet", "db")), {f.Budget("db", "db", 3, 1)}},
			[]string{"db-0 not replaced: it stays Terminating,", "db-1 not replaced: its OrderedReady StatefulSet", "db-2 blocked by 1"},
		},
		"a drain cannot finish a pod on a lost node": {
			drain, []f.Objects{f.Nodes("a1", f.Condition(corev1.ConditionUnknown)), f.Nodes("b1"), f.Pods("db", "a1", f.Owner("StatefulSet", "db"))},
			[]string{"db-0 not replaced: it stays Terminating,"},
		},
		"a pod that tolerates the cordon comes back": {
			drain, []f.Objects{f.Nodes("a1"), f.App("web", "a1", f.Tolerates(""))}, []string{"web down", "web-0 not replaced: its replacement goes", "web-0 on a1"},
		},
		"a long toleration outlasts the what-if": {fail, []f.Objects{pair, f.App("web", "a1 b1", unreachable(new(int64(86400))))}, []string{"web-0 not replaced: it tolerates the"}},
		"a new name keeps its domain":            {Scenario{Add: []string{"1:a.internal"}}, []f.Objects{{f.Node("a.internal")}, f.Pods("x", "a.internal", f.Owner("DaemonSet", "x"))}, []string{"x-0-a-new-1.internal on a-new-1.internal"}},
		"a new node has its model's DaemonSets and none of its troubles": {
			Scenario{Add: []string{"1:a1"}, Drain: []string{zoneA}},
			[]f.Objects{f.Nodes("a1", f.Zone("a"), f.Cores("4"), f.Cordoned), f.Pods("agent", "a1", f.Owner("DaemonSet", "agent"), f.CPU("1")), f.App("web", "a1 a1", f.CPU("2"))},
			[]string{"agent-0-a1-new-1 on a1-new-1", "agent-a1-a1-new-1 on a1-new-1", "web down", "web-0 on a1-new-1", "web-1 Pending"},
		},
		"new nodes are hosts of their own": {
			Scenario{Add: []string{"1:b1", "1:" + corev1.LabelTopologyZone + "=b"}, Drain: []string{"a1", "b1"}},
			[]f.Objects{pair, f.App("web", "a1 b1", f.Avoids("web", corev1.LabelHostname))},
			[]string{"agent-b1-b1-new-1 on b1-new-1", "agent-b1-b1-new-2 on b1-new-2", "web down", "web-0 on b1-new-1", "web-1 on b1-new-2"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := try(t, test.scenario, test.objects...)
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, story(result)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestBudgetsAreLeftAsTheyWouldBe(t *testing.T) {
	result, err := try(t, Scenario{Fail: []string{"a"}}, f.Nodes("a b", f.Cores("4")), f.App("web", "a b", f.CPU("3")), f.Objects{f.Budget("web", "web", 2, 1)})
	if err != nil {
		t.Fatal(err)
	}
	if pdb := cluster.Find[*cluster.Budget](result.Cluster, cluster.KindBudget, f.Namespace, "web"); pdb.Allowed != 0 || pdb.CurrentHealthy != 1 {
		t.Errorf("got %+v", pdb)
	}
}

func TestAGuessIsCalledOne(t *testing.T) {
	result, err := try(t, Scenario{Drain: []string{"a"}}, f.Nodes("a b"), f.App("train", "a", f.Scheduler("volcano")), f.App("web", "a"))
	if want := "whether its pods fit is a guess for default/Deployment/train: its scheduler is volcano"; err != nil || !slices.Equal(result.Warnings, []string{want}) {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestBadScenarios(t *testing.T) {
	for want, scenario := range map[string]Scenario{
		`--fail "zone=b" matches no node; nodes have:` + "\n  " + zoneA: {Fail: []string{"a1", "zone=b"}},
		`--fail "a1,a2" matches no node; to name several nodes, repeat`: {Fail: []string{"a1,a2"}},
		"--drain: there is no node a2":                                  {Drain: []string{"a2"}},
		`--drain "" is neither a node nor a label selector`:             {Drain: []string{" "}},
		`--fail "zone in a" is neither a node nor a label selector`:     {Fail: []string{"zone in a"}},
		`--add-nodes "a1": want COUNT:NODE`:                             {Add: []string{"a1"}},
		`--add-nodes "0:a1": want COUNT:NODE`:                           {Add: []string{"0:a1"}},
		`--add-nodes "2:a1": at most 5000 nodes`:                        {Add: []string{"4999:a1", "2:a1"}},
		"--add-nodes: there is no node a2":                              {Add: []string{"1:a2"}},
	} {
		if _, err := try(t, scenario, f.Nodes("a1", f.Zone("a"))); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
