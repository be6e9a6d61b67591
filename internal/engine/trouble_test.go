package engine_test

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

func statefulSet(name string, replicas int32) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{ObjectMeta: f.Deployment(name, replicas).ObjectMeta, Spec: appsv1.StatefulSetSpec{Replicas: &replicas}}
}

func unschedulable(p *corev1.Pod) {
	f.CPU("100")(p)
	f.Phase(corev1.PodPending)(p)
	p.Spec.NodeName = ""
}

func TestAReplacementThatNeverComesStillCountsAsMissing(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.Pods("web", "a a a a", f.Owner("Kafka", "web")))
	r.FakeCluster.Answer = func(request decision.Request) decision.Result {
		r.FakeCluster.Apply(cluster.Deleted{Object: request.Pod.Ref()})
		return decision.Unsure
	}
	r.run(time.Hour)
	r.FakeCluster.Answer = nil
	r.restart()
	r.run(time.Hour)
	r.expectEvicted("web-0")
	r.expectExplained("web-1", "3 of 4 replicas are Ready")
	expect(r, "slots taken", r.Engine.Load().InFlight, 0)
	r.FakeCluster.Create(r.pods("web")[0], "")
	r.run(time.Hour)
	r.expectWhere("web", "b=4")
}

func TestRemovingUnschedulablePodsBacksOffAndBlocksNothing(t *testing.T) {
	r := newEnv(t, f.Policy(taints, "PodLifeTime {states: [Pending], maxPodLifeTimeSeconds: 60}", "safety: {maxInFlight: 1}"),
		f.Nodes("a b"), f.App("web", "a"), f.App("huge", "x", unschedulable))
	r.run(24 * time.Hour)
	if rounds := len(r.Evictions); rounds < 2 || rounds > 10 {
		t.Fatalf("%d evictions in a day\n%s", rounds, r.story())
	}
	r.apply(f.Node("a", f.Tainted("broken")))
	r.run(time.Minute)
	r.expectWhere("web", "b=1")
}

func TestABacklogThatWillNotMoveHoldsNothingUp(t *testing.T) {
	queued := func(p *corev1.Pod) { p.Spec.NodeName, p.Spec.SchedulerName = "", "volcano" }
	for name, option := range map[string]f.PodOption{"too large": unschedulable, "another scheduler's": queued} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a"), f.Pods("job", repeat("x", 300), f.Owner("Job", "job"), option))
			r.run(time.Minute)
			r.expectEvicted("web-0")
		})
	}
}

func TestAScaleDownIsNotTakenForSpareReplicas(t *testing.T) {
	t.Run("StatefulSet", func(t *testing.T) {
		r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.Pods("web", "a a a b b b", f.Owner("StatefulSet", "web")), f.Objects{statefulSet("web", 3)})
		r.run(time.Second)
		r.expectEvicted("web-0")
		r.expectExplained("web-1", "2 of 3 replicas are Ready")
	})
	t.Run("Deployment", func(t *testing.T) {
		r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a a b b"), f.Objects{f.Deployment("web", 3)})
		r.run(time.Minute)
		r.expectExplained("web-0", "scaling down from 4 replicas to 3")
		r.FakeCluster.Delete(r.pods("web")[3], "")
		r.run(time.Minute)
		r.expectWhere("web", "b=3")
	})
}

func TestAPodOnALostNodeDoesNotServe(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.Nodes("lost", f.Condition(corev1.ConditionUnknown)), f.App("web", "a lost"))
	r.run(time.Minute)
	r.expectExplained("web-0", "1 of 2 replicas are Ready")
	r.apply(f.Node("lost"))
	r.run(time.Second)
	r.expectEvicted("web-0")
}

func TestAnUnansweredRequestHoldsItsSiblings(t *testing.T) {
	r := newEnv(t, f.Policy(taints), f.Nodes("a b", f.Tainted("broken")), f.Nodes("c"), f.App("web", "a b"))
	r.FakeCluster.Answer = func(request decision.Request) decision.Result {
		expect(r, "the pod asked for", request.Pod.Name, "web-0")
		return decision.Unsure
	}
	r.run(time.Minute)
	r.FakeCluster.Answer = nil
	r.run(time.Minute)
	r.expectEvicted("web-0 web-1")
}

func TestAPodThatIsAlwaysRefusedDoesNotStarveItsSiblings(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a a a"))
	r.FakeCluster.Answer = func(request decision.Request) decision.Result {
		if request.Pod.Name == "web-0" {
			return decision.Failed
		}
		return decision.Accepted
	}
	r.run(time.Hour)
	r.expectEvicted("web-1 web-2")
}

func TestAWrongReservationCausesNoMove(t *testing.T) {
	r := quiet(t, f.Policy(unknownPods, duplicates, "safety: {burst: 1, evictionsPerSecond: 40}"), f.Nodes("a b c"), f.App("web", "a a b b c c"))
	r.FakeCluster.Pick = func(_ *cluster.Pod, best []*cluster.NodeInfo) string { return best[len(best)-1].Name } // reservations take the first
	r.lose("c")
	r.run(time.Hour)
	r.expectEvicted("web-4 web-5")
	r.expectWhere("web", "a=3 b=3")
}

func TestBalanceWaitsForAScaleUp(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates), f.Nodes("a b c"), f.App("web", "a a", f.Phase(corev1.PodPending)), f.Objects{f.Deployment("web", 6)})
	r.run(time.Minute)
	r.expectExplained("web-0", "only 2 of 6 replicas exist")
}

func TestAMoveWhoseCauseHasGoneIsNotFutile(t *testing.T) {
	for taintStays, want := range map[bool]int{false: 0, true: 1} {
		r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a"))
		r.FakeCluster.Pick = alwaysA
		if r.run(0); !taintStays {
			r.apply(f.Node("a"))
		}
		r.run(time.Minute)
		expect(r, "back-offs", len(r.Backoffs), want)
	}
}

func TestASecondOutageStartsItsOwnClock(t *testing.T) {
	r := newEnv(t, f.Policy(unknownPods), f.Nodes("a b"), f.App("web", "a"))
	for range 2 { // the recovery in between was never seen
		r.apply(f.Node("a", f.Condition(corev1.ConditionUnknown), func(n *corev1.Node) { n.Status.Conditions[0].LastTransitionTime.Time = r.clock.Now() }))
		r.run(20 * time.Second)
	}
	r.run(time.Minute)
	expect(r, "times", fmt.Sprint(r.times), "[50s]")
}

func TestAReplacementThatNeverGetsReadyDoesNotEndConsolidation(t *testing.T) {
	r := newEnv(t, f.Policy(high), f.Nodes("a b c d"), f.App("crash", "a"), f.App("web", "b b c c c d d d"))
	r.FakeCluster.Run = func(p *cluster.Pod) { p.Ready = p.Labels.Get("app") != "crash" }
	r.run(time.Hour)
	expect(r, "steps", r.consolidation(), "a Started, b Queued, a Emptied, b Started, b Emptied")
	expect(r, "busy", r.Engine.Busy(), false)
}

func TestARefusedDrainStallsAndTakesItsIdleNodesWithIt(t *testing.T) {
	r := newEnv(t, f.Policy(high), f.Nodes("a b c idle"), f.App("web", "a a"), f.App("base", "b c", f.CPU("3")))
	r.FakeCluster.Answer = func(decision.Request) decision.Result { return decision.BudgetClosed }
	r.run(7 * time.Minute)
	expect(r, "steps", r.consolidation(), "a Started, idle Started, idle Emptied, a Lifted, idle Lifted")
	expect(r, "tainted", r.tainted(), "")
}

func TestOneReplicasNewsWakesOneKeyOfTheWorkload(t *testing.T) {
	web := func(options ...f.PodOption) f.Objects { return f.App("web", "z a b c d e f", options...) }
	r := quiet(t, f.Policy(taints), f.Nodes("a b c d e f", f.Tainted("broken")), f.Nodes("z"), web(), web(f.Phase(corev1.PodRunning))[:1])
	r.apply(web(f.Phase(corev1.PodRunning), f.Container(corev1.ContainerStatus{RestartCount: 1}))[0])
	r.run(0)
	expect(r, "keys evaluated for a restart", r.Keys, 0)
	r.apply(web()[0])
	r.run(0)
	r.expectEvicted("web-1")
	if r.Keys > 4 {
		t.Errorf("%d keys were evaluated for one eviction", r.Keys)
	}
}
