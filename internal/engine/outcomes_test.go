package engine_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/engine"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/simulate"
)

func always(node string) func(*cluster.Pod, []*cluster.NodeInfo) string {
	return func(*cluster.Pod, []*cluster.NodeInfo) string { return node }
}

func TestAnUnseenCauseBacksOffAndDoubles(t *testing.T) {
	r := newRig(t, f.Policy(duplicates), f.Nodes("a b"), f.App("web", "a a"))
	r.World.Pick = always("a")
	r.run(time.Minute)
	r.expectEvicted("web-0")
	expect(r, "outcome", fmt.Sprint(r.Outcomes[0].Helped, r.Outcomes[0].Predicted), "false false")
	r.expectExplained("web-1", "came back to node a")
	r.run(30 * time.Minute)
	expect(r, "times", fmt.Sprint(r.times), "[0s 5m0.05s 15m0.1s]")

	r.World.Pick = nil
	for _, pod := range r.pods("web") {
		r.World.Apply(cluster.Deleted{Object: pod.Ref()})
	}
	r.apply(f.App("web", "a a", f.Owner("ReplicaSet", "web-v2"), f.Label("pod-template-hash", "v2"))...)
	r.run(time.Minute)
	r.expectWhere("web", "a=1 b=1") // a new template starts afresh
}

func TestTheSameBadStateIsOneRoundThenBackOff(t *testing.T) {
	broken := f.App("web", "a a b", f.Phase(corev1.PodPending), f.Waiting("ImagePullBackOff"))
	r := newRig(t, f.Policy("PodLifeTime {states: [ImagePullBackOff]}"), f.Nodes("a b"), broken)
	r.World.Run = func(p *cluster.Pod) {
		p.Phase, p.Ready, p.Detail = corev1.PodPending, false, cluster.From(broken[0]).(*cluster.Pod).Detail
	}
	r.run(5 * time.Minute)
	r.expectEvicted("web-0 web-1 web-2")
	expect(r, "back-offs", len(r.Backoffs), 1)
	r.expectExplained(r.pods("web")[0].Name, "is no better: its container main reports ImagePullBackOff")
	r.run(10 * time.Minute)
	expect(r, "evictions after a second round", len(r.Evictions), 6)
}

func TestChurnEndsATugOfWar(t *testing.T) {
	r := newRig(t, f.Policy(duplicates), f.Nodes("a b"), f.App("web", "a a"))
	for range 10 {
		r.run(10 * time.Minute)
		for _, pod := range r.pods("web") {
			if pod.NodeName == "b" {
				r.World.Delete(pod, "a")
			}
		}
	}
	expect(r, "evictions", len(r.Evictions), 4)
	r.expectExplained(r.pods("web")[0].Name, "rebalanced 4 times in 6h")
	r.run(5 * time.Hour)
	r.expectWhere("web", "a=1 b=1")
}

func TestAScaleDownIsNotFutile(t *testing.T) {
	r := newRig(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a b b"))
	r.World.Bind = time.Minute
	r.run(time.Second)
	expect(r, "slots taken", r.Engine.Load().InFlight, 1)
	r.apply(f.Deployment("web", 2))
	r.World.Apply(cluster.Deleted{Object: r.World.Truth().PodsOn("")[0].Ref()})
	r.run(0)
	expect(r, "slots taken after the scale-down", r.Engine.Load().InFlight, 0)
	expect(r, "pods on b, bookings included", len(r.Model().PodsOn("b")), 3)
	r.run(time.Hour)
	expect(r, "back-offs", len(r.Backoffs), 0)
}

func TestASlowImagePullIsNotFutile(t *testing.T) {
	r := newRig(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a a"))
	r.World.Start = 8 * time.Minute
	r.run(7 * time.Minute)
	r.expectExplained("web-1", "1 of 2 replicas are Ready")
	r.run(time.Hour)
	expect(r, "times", fmt.Sprint(r.times), "[0s 8m0.05s]")
	expect(r, "back-offs", len(r.Backoffs), 0)
}

func TestRepliesThatAreNoAcceptance(t *testing.T) {
	for result, want := range map[decision.Result]string{
		decision.Throttled:      "[0s 1s 3s]",
		decision.Failed:         "[0s 1s 3s]",
		decision.Evacuating:     "[0s 1s 3s]", // without the feature gate it is just a refusal
		decision.BudgetClosed:   "[0s 2s 6s]",
		decision.Forbidden:      "[0s 10s 30s]",
		decision.Unsure:         "[0s 6s 13s]",
		decision.SeveralBudgets: "[0s]",
	} {
		t.Run(string(result), func(t *testing.T) {
			r := newRig(t, f.Policy(taints, "maxNoOfPodsToEvictTotal: 1"), brokenAndSpare(), f.App("web", "a a"))
			var times []time.Duration
			r.World.Answer = func(request decision.Request) decision.Result {
				expect(r, "the pod asked for", request.Pod.Name, "web-0")
				if times = append(times, r.clock.Since(f.Now())); len(times) == 3 {
					return decision.Accepted
				}
				return result
			}
			r.run(time.Minute)
			expect(r, "requests", fmt.Sprint(times), want)
			expect(r, "failures", len(r.Failures), min(len(times), 2))
			expect(r, "slots taken", r.Engine.Load().InFlight, 0)
		})
	}
}

func TestALostReplyIsSettledByTheWatch(t *testing.T) {
	r := newRig(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a a"))
	r.World.Answer = func(request decision.Request) decision.Result {
		r.World.Delete(r.World.Truth().Current(request.Pod), "")
		return decision.Unsure
	}
	r.run(time.Minute)
	r.expectEvicted("web-0 web-1")
	expect(r, "failures", len(r.Failures), 0)
}

func TestAPodRecreatedUnderItsNameStays(t *testing.T) {
	r := newRig(t, f.Policy(taints), brokenAndSpare(), f.Pods("db", "a", f.Owner("StatefulSet", "db")))
	for r.Engine.Load().InFlight == 0 {
		r.Step()
	}
	recreated := f.Pod("db-0", "b", f.Label("app", "db"), f.Owner("StatefulSet", "db"))
	recreated.UID = "second"
	r.apply(recreated)
	r.run(time.Hour)
	r.expectEvicted("")
	r.expectWhere("db", "b=1")
	r.expectExplained("db-0", "no taint of node b is violated")
	expect(r, "slots taken", r.Engine.Load().InFlight, 0)
}

func TestEvictionsInBackground(t *testing.T) {
	vm := func(name string, options ...f.PodOption) *corev1.Pod {
		return f.Pod(name, "a", append(options, f.Owner("VirtualMachineInstance", name), f.Annotated(cluster.AnnotationRequestEvictOnly, ""))...)
	}
	migrating := f.Annotated(cluster.AnnotationEvictionInProgress, "")
	r := newRig(t, f.Policy(taints, "maxNoOfPodsToEvictTotal: 2"), brokenAndSpare(), f.Objects{vm("one", migrating), vm("three"), vm("two")})
	r.settings.Background = true
	r.start(r.World.Truth(), nil)
	r.World.Answer = func(decision.Request) decision.Result { return decision.Evacuating }
	r.run(time.Second)
	r.apply(vm("three", migrating))
	r.run(time.Hour)
	r.expectEvicted("three") // one was under way already, and both count for as long as they run
	r.expectExplained("two", "maxNoOfPodsToEvictTotal is 2")

	r.apply(vm("one", migrating, f.Phase(corev1.PodSucceeded)))
	r.run(time.Minute)
	r.expectEvicted("three two")
	r.run(10 * time.Minute)
	r.expectEvicted("three two two") // its migration never began
	r.apply(vm("three"))
	r.run(time.Minute)
	r.expectEvicted("three two two three")
}

// restart replaces the engine by one that knows only what the ledger would hold.
func (r *rig) restart() {
	text, err := json.Marshal(r.Engine.Memory())
	var memory engine.Memory
	if err == nil {
		err = json.Unmarshal(text, &memory)
	}
	if err != nil {
		r.t.Fatalf("%v", err)
	}
	r.start(r.World.Truth(), &memory)
}

func TestARestartKeepsCapsBackoffsAndSlots(t *testing.T) {
	t.Run("caps", func(t *testing.T) {
		r := newRig(t, f.Policy(taints, "maxNoOfPodsToEvictTotal: 1"), brokenAndSpare(), loners(2, "a"))
		r.run(time.Minute)
		r.restart()
		r.run(time.Hour)
		expect(r, "times", fmt.Sprint(r.times), "[0s 5m0s]")
	})
	t.Run("back-offs", func(t *testing.T) {
		r := newRig(t, f.Policy(duplicates), f.Nodes("a b"), f.App("web", "a a"))
		r.World.Pick = always("a")
		r.run(time.Minute)
		r.restart()
		r.run(time.Minute)
		r.expectExplained("web-1", "backs off for 5m")
	})
	t.Run("slots", func(t *testing.T) {
		r := newRig(t, f.Policy(taints, noFit, "safety: {maxInFlight: 2}"), f.Nodes("a", f.Tainted("broken")), loners(5, "a"))
		r.run(time.Minute)
		r.restart()
		r.run(time.Hour)
		r.expectEvicted("a00-0 a01-0")
		expect(r, "back-offs", len(r.Backoffs), 2)
	})
}

func TestADryRunReportsEachEvictionOnce(t *testing.T) {
	app := slices.Concat(f.App("web", "a a"), f.App("db", "a"), f.Objects{f.Budget("guard", "db", 1, 1)})
	r := newRig(t, f.Policy(taints, "PodLifeTime {maxPodLifeTimeSeconds: 60, labelSelector: {matchLabels: {app: web}}}"), brokenAndSpare(), app)
	r.World.Behaviour = simulate.Behaviour{}
	live := f.Cluster(brokenAndSpare(), app)
	mirror := func(updates ...cluster.Update) {
		for _, update := range updates {
			live.Apply(update, r.clock.Now())
		}
		for _, change := range live.TakeChanges() {
			r.World.Mirror(change)
		}
		r.run(time.Hour)
	}
	mirror()
	mirror(cluster.From(f.App("web", "a a", f.Container(corev1.ContainerStatus{RestartCount: 1}))[0]))
	r.expectEvicted("web-0 web-1")
	r.expectHeld(decision.CheckBudget, "PodDisruptionBudget guard")
	r.expectWhere("web", "b=2")
	mirror(cluster.Deleted{Object: cluster.From(app[0]).Ref()})
	r.expectWhere("web", "b=1") // the stand-in goes with the real pod
}

func (r *rig) consolidation() string {
	var steps []string
	for _, c := range r.Consolidations {
		steps = append(steps, c.Node+" "+string(c.Step))
	}
	return strings.Join(steps, ", ")
}

func (r *rig) tainted() string {
	var names []string
	for _, node := range r.World.Truth().Nodes() {
		if node.ConsolidationTaint() != nil {
			names = append(names, node.Name)
		}
	}
	return strings.Join(names, " ")
}

func underutilized() f.Objects {
	third := f.CPU("330m")
	return slices.Concat(f.Nodes("a b c d"), f.App("api", "a b c d", third), f.App("db", "a b c d", third), f.App("web", "a b c d", third))
}

func TestEverythingUnderutilized(t *testing.T) {
	r := newRig(t, f.Policy(high, "LowNodeUtilization {thresholds: {cpu: 60}, targetThresholds: {cpu: 80}}", duplicates, taints), underutilized())
	r.run(48 * time.Hour)
	expect(r, "steps", r.consolidation(), "a Started, a Emptied, b Started, b Emptied")
	expect(r, "tainted", r.tainted(), "a b")
	r.expectWhere("web", "c=2 d=2")
	expect(r, "back-offs", len(r.Backoffs), 0)
	expect(r, "next timer", r.Deadline(), time.Time{})

	r.apply(f.Pod("newcomer", "a", f.Owner("Job", "job"), f.CPU("3")))
	r.run(time.Second)
	expect(r, "tainted after a pod needed the node", r.tainted(), "b")
	r.Engine.SetPaused(true)
	r.run(time.Second)
	expect(r, "tainted while paused", r.tainted(), "")
}

func TestAnEmptyNodeIsTaintedWithTheDrain(t *testing.T) {
	r := newRig(t, f.Policy(high), f.Nodes("a b c empty"), f.App("web", "a"), f.App("base", "b c", f.CPU("3")))
	r.run(time.Hour)
	expect(r, "tainted", r.tainted(), "a empty")
	r.expectWhere("web", "b=1")
}

func TestAStalledConsolidationIsLifted(t *testing.T) {
	r := newRig(t, f.Policy(high), f.Nodes("a b c"), f.App("web", "a a"), f.App("base", "b c", f.CPU("3")))
	r.run(time.Minute)
	r.expectEvicted("web-0")
	r.apply(f.Budget("guard", "web", 2, 2))
	r.run(5*time.Minute - time.Second)
	expect(r, "tainted before the timeout", r.tainted(), "a")
	r.run(time.Second)
	expect(r, "tainted after it", r.tainted(), "")
	r.apply(f.Budget("guard", "web", 2, 1))
	r.run(4 * time.Minute)
	r.expectEvicted("web-0")
	r.expectExplained("web-1", "was given up")
	r.run(2 * time.Minute)
	r.expectEvicted("web-0 web-1")
}

func TestAConsolidationOutlivesItsProcess(t *testing.T) {
	for policy, want := range map[string]string{high: "a: b=1 c=1", taints: ": a=1 b=1"} {
		r := newRig(t, f.Policy(high), f.Nodes("a b c"), f.App("web", "a a"), f.App("base", "b c", f.CPU("3")))
		r.World.Start = time.Minute
		r.run(time.Minute + 30*time.Second)
		r.policy = f.Policy(policy)
		r.start(r.World.Truth(), nil)
		for _, pod := range r.pods("web") {
			r.World.Apply(pod.With(func(p *cluster.Pod) { p.Ready = true }))
		}
		r.run(time.Hour)
		expect(r, "tainted: placement", r.tainted()+": "+r.where("web"), want)
	}
}

func TestWithoutTheRightToTaintOnlyWhatHelpsMoves(t *testing.T) {
	for scheduler, want := range map[string]string{"": "a=1", "scheduler: {scoringStrategy: MostAllocated}": "b=1"} {
		r := newRig(t, f.Policy(high, scheduler), f.Nodes("a b c"), f.App("web", "a"), f.App("base", "b c", f.CPU("2500m"), f.Memory("10Gi")))
		r.World.RefuseTaints = true
		r.run(time.Hour)
		r.expectWhere("web", want)
		expect(r, "refused taints", len(r.Failures), 1)
	}
}

func TestAConsolidationThatKeepsFailingWaitsForTheClusterToChange(t *testing.T) {
	r := newRig(t, f.Policy(high, "safety: {backoff: {initial: 0s}, churn: {movesPerReplica: 0}}"),
		f.Nodes("a b c"), f.App("web", "a"), f.App("base", "b c", f.CPU("3")))
	r.World.Pick = always("a")
	r.run(7 * 24 * time.Hour)
	expect(r, "steps", r.consolidation(), "a Started, a Lifted, a Started, a Lifted")
	r.expectExplained(r.pods("web")[0].Name, "given up 2 times with the same 3 nodes and 6 pods")
	r.World.Pick = nil
	r.apply(f.App("api", "b")...)
	r.run(time.Minute)
	expect(r, "tainted", r.tainted(), "a")
}
