package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

func brokenAndSpare() f.Objects {
	return slices.Concat(f.Nodes("a", f.Tainted("broken")), f.Nodes("b"))
}

// loners is so many one-replica apps on a node.
func loners(n int, node string, options ...f.PodOption) f.Objects {
	var objects f.Objects
	for i := range n {
		objects = append(objects, f.App(fmt.Sprintf("%s%02d", node, i), node, append([]f.PodOption{f.CPU("10m")}, options...)...)...)
	}
	return objects
}

func TestReplicasMoveOneAtATime(t *testing.T) {
	for name, pods := range map[string]f.Objects{
		"Deployment":               f.App("web", "a a a a"),
		"StatefulSet":              append(f.Pods("web", "a a a a", f.Owner("StatefulSet", "web")), statefulSet("web", 4)),
		"an unreadable Deployment": f.App("web", "a a a a")[:4],
		"a custom owner":           f.Pods("web", "a a a a", f.Owner("Kafka", "web")),
		"two ReplicaSets":          slices.Concat(f.App("web", "a a a a")[:2], f.App("web", "a a a a", f.Owner("ReplicaSet", "web-v2"), f.Label("pod-template-hash", "v2"))[2:]),
	} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(taints), brokenAndSpare(), pods)
			r.run(time.Minute)
			r.expectEvicted("web-0 web-1 web-2 web-3")
			r.expectWhere("web", "b=4")
			expect(r, "fewest Ready", r.leastReady["web"], 3)
			r.expectHeld(decision.CheckAvailability, "3 of 4 replicas are Ready")
			expect(r, "outcomes", len(r.Outcomes), 4)
			for _, o := range r.Outcomes {
				expect(r, "outcome", fmt.Sprint(o.Node, o.Helped, o.Predicted, o.UnreadyFor >= 5*time.Second), "btrue true true")
			}
		})
	}
}

func TestLifetimesEndAtTheExactSecondAndOneAtATime(t *testing.T) {
	r := newEnv(t, f.Policy("PodLifeTime {maxPodLifeTimeSeconds: 3600}"), f.Nodes("a b"), f.App("web", "a a b", f.Aged(50*time.Minute)))
	r.run(10 * time.Minute)
	r.expectEvicted("")
	r.expectExplained("web-0", "not old enough until 2026-03-02T12:10:01Z")
	r.run(time.Minute)
	expect(r, "evictions", len(r.Evictions), 3)
	expect(r, "the first", r.times[0], 10*time.Minute+time.Second)
	expect(r, "fewest Ready", r.leastReady["web"], 2)
	r.run(time.Hour)
	expect(r, "evictions an hour later", len(r.Evictions), 6)
	expect(r, "back-offs", len(r.Backoffs), 0)
}

func TestALoneReplicaIsMarkedAsDowntime(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("lone", "a"), f.App("web", "a b"))
	r.run(time.Minute)
	r.expectEvicted("lone-0 web-0")
	expect(r, "downtime", [2]bool{r.Evictions[0].Verdict.Downtime, r.Evictions[1].Verdict.Downtime}, [2]bool{true, false})
}

func TestAPDBIsReadBeforeAskingAndWakesAtOnce(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a a"), f.Objects{f.Budget("guard", "web", 2, 2)})
	requests := 0
	r.FakeCluster.Answer = func(decision.Request) decision.Result { requests++; return decision.Accepted }
	r.run(time.Hour)
	expect(r, "requests", requests, 0)
	r.expectExplained("web-0", "PodDisruptionBudget guard allows no disruption")
	r.apply(f.Budget("guard", "web", 2, 1))
	r.run(0)
	r.expectEvicted("web-0") // only one, although the status has not caught up
	r.run(time.Minute)
	r.expectEvicted("web-0 web-1")
}

func TestAPDBRulesOverMaxUnavailable(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a a a a"), f.Objects{f.Budget("guard", "web", 4, 2)})
	r.run(0)
	r.expectEvicted("web-0 web-1")
}

func TestTwoPDBsAreReportedOnce(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a"), f.Objects{f.Budget("one", "web", 1, 0), f.Budget("two", "web", 1, 0)})
	r.run(time.Hour)
	r.apply(f.Budget("two", "web", 2, 0))
	r.run(time.Hour)
	r.expectEvicted("")
	expect(r, "refusals", len(r.Holds), 1)
	r.expectExplained("web-0", "PodDisruptionBudgets one and two")
	r.FakeCluster.Apply(cluster.Deleted{Object: trim.Object(f.Budget("two", "web", 0, 0)).Ref()})
	r.run(0)
	r.expectEvicted("web-0")
}

func TestARolloutHoldsMoves(t *testing.T) {
	rolling := f.Deployment("web", 1)
	rolling.Status.Replicas = 1
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a"), f.Objects{rolling})
	r.run(time.Hour)
	r.expectExplained("web-0", "is rolling out")
	rolling.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionFalse}}
	r.apply(rolling)
	r.run(0)
	r.expectEvicted("web-0")
}

func TestTheRateReleasesKeysInOrder(t *testing.T) {
	r := newEnv(t, f.Policy(taints, "safety: {evictionsPerSecond: 1, burst: 2}"),
		f.Nodes("a b c", f.Tainted("broken")), f.Nodes("z"), loners(3, "a"), loners(2, "b"), loners(1, "c"))
	r.run(time.Minute)
	r.expectEvicted("a00-0 a01-0 a02-0 b00-0 c00-0 b01-0")
	expect(r, "times", fmt.Sprint(r.times), "[0s 0s 1s 2s 3s 4s]")
}

func TestCapsSlide(t *testing.T) {
	for setting, want := range map[string]string{
		"maxNoOfPodsToEvictTotal: 2":        "[0s 0s 5m0s 5m0s]",
		"maxNoOfPodsToEvictPerNamespace: 3": "[0s 0s 0s 5m0s]",
		"maxNoOfPodsToEvictPerNode: 1":      "[0s 0s 5m0s 10m0s]",
		"maxNoOfPodsToEvictTotal: 0":        "[]",
	} {
		t.Run(setting, func(t *testing.T) {
			r := newEnv(t, f.Policy(taints, setting), f.Nodes("a b", f.Tainted("broken")), f.Nodes("z"), loners(3, "a"), loners(1, "b"))
			r.run(time.Hour)
			expect(r, "times", fmt.Sprint(r.times), want)
			r.expectHeld(decision.CheckCap, strings.Split(setting, ":")[0])
		})
	}
}

func TestWindows(t *testing.T) {
	window := `safety: {windows: [{schedule: "0 22 * * 1-5", duration: 6h, timeZone: Europe/Berlin, strategies: [RemoveDuplicates]}]}`
	r := newEnv(t, f.Policy(taints, duplicates, window), brokenAndSpare(), f.Nodes("c"), f.App("api", "a"), f.App("web", "b b"))
	r.run(time.Hour)
	r.expectExplained("web-0", "opens at 2026-03-02T21:00:00Z")
	r.run(24 * time.Hour)
	r.expectEvicted("api-0 web-0")
	expect(r, "times", fmt.Sprint(r.times), "[0s 9h0m0s]")
}

func TestPausing(t *testing.T) {
	r := newEnv(t, f.Policy(taints, "safety: {mode: Paused}"), brokenAndSpare(), f.App("web", "a"))
	r.run(time.Hour)
	r.expectExplained("web-0", "mode is Paused")
	r.Engine.SetPaused(true)
	r.Engine.SetPolicy(f.Policy(taints))
	r.run(time.Hour)
	r.expectExplained("web-0", "reseat/paused")
	r.Engine.SetPaused(false)
	r.run(0)
	r.expectEvicted("web-0")
}

func TestReseatSparesItsOwnPod(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("reseat", "a a"))
	r.settings.Self = types.NamespacedName{Namespace: f.Namespace, Name: "reseat-0"}
	r.start(r.FakeCluster.Objects(), nil)
	r.run(time.Hour)
	r.expectEvicted("reseat-1")
	r.expectExplained("reseat-0", "Reseat's own pod")
}

func TestCountingOnAnAutoscaler(t *testing.T) {
	web := f.App("web", repeat("a", 9), f.Spread(zone, corev1.DoNotSchedule))
	full := slices.Concat(zones("b"), f.App("base", "b", f.CPU("4")))
	r := newEnv(t, f.Policy(spread, noFit, "safety: {maxUnavailable: 100%}"), zones("a"), full, web)
	r.run(time.Minute)
	r.expectWhere("web", "?=1 a=8")
	r.expectHeld(decision.CheckPlacement, "one replica at a time")
	r.apply(zones("b2")...)
	r.run(time.Hour)
	r.expectWhere("web", "a=5 b2=4")
	expect(r, "evictions", len(r.Evictions), 4)

	control := newEnv(t, f.Policy(spread), zones("a"), full, web)
	control.run(time.Hour)
	control.expectEvicted("")
	control.expectExplained("web-0", "lacks cpu")
}

func TestWithoutAnAutoscalerAtMostMaxInFlightArePending(t *testing.T) {
	r := newEnv(t, f.Policy(taints, noFit), f.Nodes("a", f.Tainted("broken")), loners(100, "a"))
	r.run(6 * time.Minute)
	expect(r, "the strategy pauses", slices.ContainsFunc(r.Backoffs, func(b decision.Backoff) bool { return b.Workload == cluster.Ref{} }), true)
	r.expectExplained("a99-0", "paused after 5 evictions in a row")
	r.run(48 * time.Hour)
	expect(r, "pending", len(r.FakeCluster.Objects().PodsOn("")), 20)
	r.expectExplained("a99-0", "maxInFlight is 20")
}
