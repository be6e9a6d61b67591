package engine_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

func (r *env) unpaced() []f.Hold {
	return slices.DeleteFunc(slices.Clone(r.Holds), func(h f.Hold) bool { return h.Pacing })
}

func TestAWaitForReseatsOwnMovesIsPacingUntilItLasts(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", repeat("a", 9)))
	r.run(time.Hour)
	expect(r, "evictions", len(r.Evictions), 9)
	expect(r, "holds that are not pacing", len(r.unpaced()), 0)

	r = newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", repeat("a", 9)))
	r.FakeCluster.Run = neverReady
	r.run(59 * time.Second)
	expect(r, "holds that are not pacing", len(r.unpaced()), 0)
	r.run(time.Hour)
	expect(r, "those once the replacement is late", len(r.unpaced()), 8)
	expect(r, "the pods in their one report", r.unpaced()[0].Shared, 8)
}

func TestPodsShareAReportByWorkloadOrByReason(t *testing.T) {
	r := newEnv(t, f.Policy(taints, "safety: {mode: Paused}"), brokenAndSpare(), f.App("web", "a a"), f.App("api", "a"), f.App("cache", "a a", f.Scratch))
	r.run(time.Hour)
	shared := map[string]int{}
	for _, h := range r.Holds {
		shared[h.Case.Pod.Workload.Name] = h.Shared
	}
	expect(r, "the sizes of the reports", [3]int{shared["web"], shared["api"], shared["cache"]}, [3]int{3, 3, 2})

	held := func(check decision.Check) int {
		return r.Engine.HeldPods()[decision.HeldBy{Strategy: r.policy.Strategies[0].ID, Check: check}]
	}
	expect(r, "held", [2]int{held(decision.CheckPaused), held(decision.CheckProtection)}, [2]int{3, 2})
	r.apply(f.Node("a"))
	r.run(time.Hour)
	expect(r, "held once the taint has gone", len(r.Engine.HeldPods()), 0)
}

func TestEachMeasureFallsWithItsMoves(t *testing.T) {
	zones := f.Objects{f.Node("a", f.Zone("x")), f.Node("b", f.Zone("y"))}
	for strategy, test := range map[string]struct {
		objects       f.Objects
		before, after float64
	}{
		taints:                       {slices.Concat(brokenAndSpare(), f.App("web", "a a b")), 2, 0},
		duplicates:                   {slices.Concat(zones, f.App("web", "a a a a")), 2, 0},
		spread:                       {slices.Concat(zones, f.App("web", "a a a a", f.Spread(zone, corev1.DoNotSchedule))), 2, 0},
		antiAffinity:                 {slices.Concat(zones, f.App("web", "a a", f.Avoids("web", host))), 2, 0},
		low:                          {slices.Concat(zones, f.App("web", "a a a", f.CPU("1"))), 25, 0},
		high:                         {lone("a b c d e f", f.CPU("1")), 6, 2},
		"ReturnPodsToToleratedNodes": {slices.Concat(f.Objects{f.Node("a"), f.Node("spot", f.Tainted("spot:NoSchedule"))}, f.App("web", "a", f.Tolerates("spot"))), 1, 0},
	} {
		r := newEnv(t, f.Policy(strategy, steerOn), test.objects)
		measure := func() float64 {
			m := r.Engine.Measure()
			for more := true; more; {
				more = m.Step()
			}
			return m.Totals[r.policy.Strategies[0].ID]
		}
		expect(r, strategy+" before", measure(), test.before)
		r.run(time.Hour)
		expect(r, strategy+" after", measure(), test.after)
	}
}

func TestAWorkloadMayGoWhileItIsMeasured(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates, "safety: {mode: Paused}"), f.Nodes("a b"), f.App("web", "a a"))
	m := r.Engine.Measure()
	m.Step()
	for _, pod := range r.pods("web") {
		r.FakeCluster.Apply(cluster.Deleted{Object: pod.Ref()})
	}
	r.run(0)
	for more := true; more; {
		more = m.Step()
	}
	expect(r, "panics", len(r.Panics), 0)
}
