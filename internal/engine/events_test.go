package engine_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/strategies"
)

func everyStrategy(extra ...string) *policy.Policy {
	return f.Policy(append([]string{
		taints + " {includePreferNoSchedule: true}", duplicates, softSpread, antiAffinity + " {includePreferred: true}", unknownPods, low, high,
		"RemoveFailedPods", "RemovePodsHavingTooManyRestarts {podRestartThreshold: 5}", "ReturnPodsToToleratedNodes",
		"RemovePodsViolatingNodeAffinity {nodeAffinityType: [requiredDuringSchedulingIgnoredDuringExecution, preferredDuringSchedulingIgnoredDuringExecution]}",
	}, extra...)...)
}

// quiet returns a env that has got over its start.
func quiet(t *testing.T, p *policy.Policy, parts ...f.Objects) *env {
	r := newEnv(t, p, parts...)
	r.run(time.Hour)
	r.expectEvicted("")
	r.Journal = f.Journal{}
	return r
}

func TestATaintEvaluatesOnlyThatNodesPods(t *testing.T) {
	r := quiet(t, f.Policy(taints, duplicates, spread, unknownPods), zones("a", "b", "c"),
		f.App("web", "a b c", f.Tolerates("gpu"), f.Spread(zone, corev1.DoNotSchedule)), loners(5, "b"))
	r.apply(f.Node("a", f.Zone("a"), f.Tainted("gpu")))
	r.run(time.Hour)
	expect(r, "keys evaluated", r.Keys, 1)
	expect(r, "log", fmt.Sprintf("%+v", r.Evaluations),
		"[{Trigger:TaintChanged Target:Node/a Strategies:["+taints+" "+duplicates+" "+spread+"] Examined:2 Evicted:0 Held:0 DryRun:false}]")
}

func TestHeartbeatsCauseNoWork(t *testing.T) {
	r := quiet(t, everyStrategy(), zones("a", "b"), f.App("web", "a b"))
	for range 100 {
		beat := metav1.NewTime(r.clock.Now())
		r.apply(f.Node("a", f.Zone("a"), func(n *corev1.Node) { n.Status.Conditions[0].LastHeartbeatTime = beat }))
		r.apply(f.App("web", "a b", f.Annotated("seen", beat.String()), func(p *corev1.Pod) { p.Status.Conditions[0].LastProbeTime = beat })...)
		r.run(10 * time.Second)
	}
	expect(r, "keys evaluated", r.Keys, 0)
	expect(r, "events", len(r.Signals), 0)
	expect(r, "next timer", r.Deadline(), time.Time{})
}

func TestAStormOnOneKeyIsCoalescedAndItsLastEventCounts(t *testing.T) {
	r := quiet(t, f.Policy(taints), f.Nodes("a b"), f.App("web", "a", f.Tolerates("flag")))
	for i := range 9_999 {
		r.apply(f.Node("a", f.Tainted(fmt.Sprintf("flag=%d", i))))
		r.run(time.Millisecond)
	}
	if r.Keys > 15 || len(r.Evaluations) != r.Keys {
		t.Fatalf("%d evaluations and %d log lines", r.Keys, len(r.Evaluations))
	}
	r.apply(f.Node("a", f.Tainted("broken")))
	r.run(5 * time.Second)
	r.expectEvicted("web-0")
}

func TestTheBucketBoundsEvaluations(t *testing.T) {
	r := quiet(t, f.Policy(taints, "queue: {evaluationsPerSecond: 2, burst: 3}"), f.Nodes("a b c d e f g"))
	for _, node := range "abcdefg" {
		r.apply(f.Node(string(node), f.Tainted("broken")))
	}
	for _, want := range []int{3, 5, 7} {
		r.run(0)
		expect(r, "keys evaluated", r.Keys, want)
		r.run(time.Second)
	}
}

func TestAFreshEventGoesAheadOfASweep(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates, taints), f.Nodes("a b"), loners(50, "b"), f.App("web", "a"))
	for range 5 {
		r.Step()
	}
	r.apply(f.Node("a", f.Tainted("broken")))
	before := r.Keys
	for len(r.Evictions) == 0 {
		r.Step()
	}
	expect(r, "keys until the eviction", r.Keys-before, 1)
	expect(r, "the sweep is unfinished", r.Engine.Load().Queued > 40, true)
}

func TestANewNodeIsADestinationAfterItsDelay(t *testing.T) {
	for triggers, want := range map[string]string{
		"": "[1h0m15s]",
		"triggers: [{event: NodeReady, after: 1m, nodeSelector: pool=spot}]":       "[1h1m0s]",
		"triggers: [{event: NodeReady, after: 1m, nodeSelector: pool=other}]":      "[1h0m15s]",
		"triggers: [{event: NodeReady, after: 0s}, {event: NodeReady, after: 1m}]": "[1h0m0s]",
		"triggers: [{event: NodeReady, after: 1m, strategies: [" + taints + "]}]":  "[1h0m15s]",
		"triggers: [{event: NodeReady, enabled: false}]":                           "[]",
	} {
		t.Run(triggers, func(t *testing.T) {
			r := quiet(t, f.Policy(duplicates, taints, triggers), f.Nodes("a"), f.App("web", "a a"))
			r.apply(f.Node("b", f.Labelled("pool", "spot"), f.Condition(corev1.ConditionTrue)))
			r.run(time.Hour)
			expect(r, "times", fmt.Sprint(r.times), want)
			for _, e := range r.Evictions {
				expect(r, "trigger", e.Trigger, cluster.NodeReady)
			}
		})
	}
}

func TestAfterHoldsWhicheverEventCausedTheEvaluation(t *testing.T) {
	p := f.Policy(taints, `triggers: [{event: TaintChanged, taints: ["example.com/*"], after: 10m}]`)
	r := quiet(t, p, f.Nodes("a b"), f.App("web", "a"))
	r.apply(f.Node("a", f.Tainted("example.com/old=yes")))
	r.run(time.Minute)
	r.Engine.SetPolicy(p)
	r.run(time.Minute)
	r.expectExplained("web-0", "waits until 2026-03-02T13:10:00Z")
	r.run(time.Hour)
	expect(r, "times", fmt.Sprint(r.times), "[1h10m0s]")
}

func TestTransientTaints(t *testing.T) {
	for name, option := range map[string]f.NodeOption{"cordon": f.Cordoned, "a CNI's": f.Tainted("node.cilium.io/agent-not-ready")} {
		t.Run(name, func(t *testing.T) {
			r := quiet(t, f.Policy(taints, noFit), f.Nodes("a b"), f.App("web", "a"))
			r.apply(f.Node("a", option), f.Node("b", option))
			r.run(2 * time.Minute)
			r.expectExplained("web-0", "may be temporary")
			r.apply(f.Node("a"), f.Node("b"))
			r.run(58 * time.Minute)
			r.expectEvicted("")
			r.apply(f.Node("a", option))
			r.run(time.Hour)
			expect(r, "times", fmt.Sprint(r.times), "[2h5m0s]")
		})
	}
}

func TestUnknownPods(t *testing.T) {
	for name, strike := range map[string]func(*env){
		"phase":     func(r *env) { r.apply(f.App("web", "a", f.Phase(corev1.PodUnknown))...) },
		"container": func(r *env) { r.apply(f.App("web", "a", f.Exited("ContainerStatusUnknown", 137))...) },
		"node":      func(r *env) { r.lose("a") },
	} {
		t.Run(name, func(t *testing.T) {
			r := quiet(t, f.Policy(unknownPods), f.Nodes("a b"), f.App("web", "a"))
			strike(r)
			r.run(29 * time.Second)
			r.expectExplained("web-0", "may be temporary")
			r.apply(slices.Concat(f.Nodes("a"), f.App("web", "a"))...)
			r.run(time.Hour - 29*time.Second)
			r.expectEvicted("")
			strike(r)
			r.run(time.Hour)
			expect(r, "times", fmt.Sprint(r.times), "[2h0m30s]")
			expect(r, "trigger", r.Evictions[0].Trigger, cluster.PodUnknown)
			expect(r, "the replacement runs", r.pods("web")[0].Ready, true)
		})
	}
}

func TestWhatStaysOnALostNode(t *testing.T) {
	patient := f.Tolerating(corev1.Toleration{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(3600))})
	r := quiet(t, f.Policy(unknownPods), f.Nodes("a b"), f.App("patient", "a", patient), f.Volume("data", ""), f.App("disk", "a", f.Mounts("data")),
		f.Pods("db", "a", f.Owner("StatefulSet", "db")))
	r.lose("a")
	r.run(24 * time.Hour)
	r.expectEvicted("patient-0")
	expect(r, "time", r.times[0], 2*time.Hour)
	expect(r, "note", r.Evictions[0].Note, "the pod remains Terminating until node a returns, is deleted or is tainted node.kubernetes.io/out-of-service")
	r.expectExplained("disk-0", "ReadWriteOnce volume data")
	r.expectExplained("db-0", "a StatefulSet replaces a pod only when it is gone")
}

func TestTheOutageBrake(t *testing.T) {
	r := quiet(t, f.Policy(unknownPods), f.Nodes("a b c d"), f.App("web", "a b c d"))
	r.lose("a")
	r.lose("b")
	r.lose("c")
	r.run(time.Hour)
	r.expectEvicted("")
	r.expectExplained("web-0", "3 of 4 nodes are unready")
	r.apply(f.Node("b"), f.Node("c"))
	r.run(time.Hour)
	r.expectEvicted("web-0")
	expect(r, "time, by a clock that started again", r.times[0], 2*time.Hour+30*time.Second)
	expect(r, "brake", fmt.Sprint(r.Brakes), "[true false]")
}

func TestParkedNodesLeaveTheBrakeOff(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.Nodes("c d e f"), f.Nodes("p q r", f.Condition(corev1.ConditionFalse)), f.App("web", "a"))
	r.run(time.Minute)
	r.expectEvicted("web-0")
	expect(r, "brake", len(r.Brakes), 0)
}

func TestRoomWakesOneWaitingMoveAndNotTheRest(t *testing.T) {
	parts := []f.Objects{f.Nodes("z", f.Cores("1")), f.App("filler", "z", f.CPU("1"))}
	for _, node := range "abcdefgh" {
		parts = append(parts, f.Nodes(string(node), f.Tainted("broken")), loners(1, string(node), f.CPU("1")))
	}
	r := quiet(t, f.Policy(taints), parts...)
	r.FakeCluster.Apply(cluster.Deleted{Object: r.pods("filler")[0].Ref()})
	r.run(0)
	r.expectEvicted("a00-0")
	expect(r, "keys evaluated", r.Keys, 1)
}

func TestToleratedNodeReturns(t *testing.T) {
	spot := f.Nodes("spot", f.Tainted("pool=spot"), f.Labelled("pool", "spot"), f.Condition(corev1.ConditionTrue))
	run := func(strategy string, options ...f.PodOption) *env {
		r := quiet(t, f.Policy(strategy), f.Nodes("a b c"), f.App("base", "a b c", f.CPU("1")), loners(2, "a", f.Tolerates("pool")),
			f.App("web", "a b c", append(options, f.Tolerates("pool"))...))
		r.apply(spot...)
		r.run(time.Hour)
		return r
	}
	r := run("ReturnPodsToToleratedNodes")
	r.expectEvicted("a00-0 a01-0 web-0")
	r.expectHeld(decision.CheckPlacement, "a preferred node affinity of weight 100 for pool=spot")
	run("ReturnPodsToToleratedNodes", f.Prefers("pool", "spot")).expectWhere("web", "spot=3")
	r = run(taints)
	r.expectEvicted("")
	r.expectExplained("web-0", "no taint of node a is violated")
	r.expectExplained("web-0", "ReturnPodsToToleratedNodes")
}

func TestUsageSamples(t *testing.T) {
	p := f.Policy("LowNodeUtilization {thresholds: {cpu: 20}, targetThresholds: {cpu: 50}, metricsUtilization: {source: KubernetesMetrics}}",
		"metricsProviders: [{source: KubernetesMetrics}]")
	r := quiet(t, p, f.Nodes("a b dark"), f.App("web", "a a a a"), f.App("unseen", "dark dark", f.CPU("2")))
	sample := func(a int64) {
		usage := &cluster.Usage{Source: cluster.MetricsAPI, Pods: map[cluster.PodKey]cluster.PodSample{}}
		usage.Nodes = map[string]cluster.Sample{"a": {At: r.clock.Now(), CPU: a}, "b": {At: r.clock.Now(), CPU: 100}}
		for _, pod := range r.pods("web") {
			usage.Pods[cluster.PodKeyOf(pod.Namespace, pod.Name)] = cluster.PodSample{CPU: 900}
		}
		r.FakeCluster.Apply(usage)
		r.run(time.Hour)
	}
	sample(3600)
	r.expectEvicted("web-0") // the node is not judged twice on one sample
	r.expectExplained("unseen-0", "no fresh usage sample")
	sample(2700)
	r.expectEvicted("web-0 web-1")
	sample(1800)
	r.expectWhere("web", "a=2 b=2")
}

// faulty panics for one node.
type faulty struct{ strategies.Strategy }

func (s faulty) Evaluate(scene *strategies.Scene, target cluster.Target) strategies.Result {
	if target.Name == "a" {
		panic("odd node")
	}
	return s.Strategy.Evaluate(scene, target)
}

func TestAPanicCostsOnlyItsKey(t *testing.T) {
	p := f.Policy(taints)
	p.Strategies[0].Strategy = faulty{p.Strategies[0].Strategy}
	r := newEnv(t, p, f.Nodes("a b", f.Tainted("broken")), f.Nodes("c"), f.App("api", "a"), f.App("web", "b"))
	for r.Step() {
		continue
	}
	r.expectEvicted("web-0")
	expect(r, "panics", len(r.Panics), 1)
}

func TestPodsOfARemovedNodeAreNotMadeUpFor(t *testing.T) {
	r := quiet(t, f.Policy(spread, "safety: {maxUnavailable: 100%}"), zones("a", "b1", "b2"), f.App("web", "a a b1 b1", f.Spread(zone, corev1.DoNotSchedule)))
	r.FakeCluster.Apply(cluster.Deleted{Object: cluster.Ref{Kind: cluster.KindNode, Name: "b1"}})
	r.run(time.Minute)
	r.expectExplained("web-0", "only 2 of 4 replicas exist")
	for _, pod := range r.pods("web")[2:] {
		r.FakeCluster.Delete(pod, "")
	}
	r.run(time.Hour)
	r.expectEvicted("")
	r.expectWhere("web", "a=2 b2=2")
}

func TestALongEvaluationYieldsAndMissesNothing(t *testing.T) {
	parts := []f.Objects{f.Nodes("a", f.Tainted("broken")), loners(100, "a", f.CPU("1")), f.Nodes("y"), f.App("filler", "y", f.CPU("4"))}
	for i := range 500 {
		parts = append(parts, f.Objects{f.Node(fmt.Sprintf("reserved-%d", i), f.Tainted("dedicated"))})
	}
	r := newEnv(t, f.Policy(taints), parts...)
	for len(r.Engine.HeldPods()) == 0 {
		r.Step()
	}
	if len(r.Holds) > 0 {
		t.Fatal("the first slice judged every pod")
	}
	r.apply(f.App("filler", "y", f.CPU("3"))...)
	r.run(time.Minute)
	expect(r, "evictions into the room that came meanwhile", len(r.Evictions), 1)
	expect(r, "lines for the start", len(r.Evaluations), 1)
	expect(r, "queued", r.Engine.Load().Queued, 0)
}
