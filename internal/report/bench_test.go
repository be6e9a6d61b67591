package report_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/report"
	"github.com/reseat/reseat/internal/whatif"
)

// BenchmarkPlan measures a plan for clusters that are costly to judge, without the reading of a dump.
func BenchmarkPlan(b *testing.B) {
	const host, zone = corev1.LabelHostname, corev1.LabelTopologyZone
	chart := []string{
		"RemoveDuplicates", "RemovePodsViolatingNodeTaints", "RemovePodsViolatingInterPodAntiAffinity", "RemovePodsViolatingTopologySpreadConstraint",
		"RemovePodsHavingTooManyRestarts {podRestartThreshold: 100}",
		"RemovePodsViolatingNodeAffinity {nodeAffinityType: [requiredDuringSchedulingIgnoredDuringExecution]}",
		"LowNodeUtilization {thresholds: {cpu: 20, memory: 20, pods: 20}, targetThresholds: {cpu: 50, memory: 50, pods: 50}}",
	}
	balance := []string{
		"RemoveDuplicates", "RemovePodsViolatingTopologySpreadConstraint {constraints: [DoNotSchedule, ScheduleAnyway]}",
		"LowNodeUtilization {thresholds: {cpu: 30, memory: 30}, targetThresholds: {cpu: 60, memory: 60}}",
	}
	pack := []string{"HighNodeUtilization {thresholds: {cpu: 50, memory: 50}}"}
	healthy := func(n int) *fleet { return newFleet(n, 50).populate(func() int { return 10 }, nil) }

	for _, shape := range []struct {
		name     string
		policy   []string
		build    func(nodes int) *fleet
		scenario whatif.Scenario
	}{
		{name: "Healthy", policy: chart, build: healthy},
		{name: "ZoneFails", policy: chart, build: healthy, scenario: whatif.Scenario{Fail: []string{zone + "=a"}}},
		{name: "LoneReplicas", policy: chart, build: func(n int) *fleet {
			fl := newFleet(n, 50)
			return fl.populate(func() int { return 1 + 2*(fl.random.IntN(10)/9) }, nil)
		}},
		{name: "BudgetsApart", policy: chart, build: func(n int) *fleet { return newFleet(n, 50).budgeted(func(app string) string { return app }, false) }},
		{name: "BudgetsInOneNamespace", policy: chart, build: func(n int) *fleet { return newFleet(n, 50).budgeted(func(string) string { return "prod" }, true) }},
		{name: "EmptyZone", policy: balance, build: func(n int) *fleet {
			fl := newFleet(n, 0)
			return fl.fill(func(node int) int { return []int{70, 70, 0}[node%3] }, func() []f.PodOption {
				return []f.PodOption{f.Spread(zone, []corev1.UnsatisfiableConstraintAction{corev1.DoNotSchedule, corev1.ScheduleAnyway}[fl.apps%2])}
			})
		}},
		{name: "ThreeNewNodes", policy: balance, build: func(n int) *fleet { return newFleet(n, 0).fillFirst(n-3, 70, 70) }},
		{name: "OneNewNode", policy: balance, build: func(n int) *fleet {
			fl := newFleet(n, 0).fillFirst(n-1, 70, 70)
			for i := range n / 10 {
				fl.deploy([]int{9 * i, 9 * i}, 100)
			}
			return fl
		}},
		{name: "OneNewNodeUnevenLoad", policy: balance, build: func(n int) *fleet { return newFleet(n, 0).fillFirst(n-1, 40, 90) }},
		{name: "HalfEmpty", policy: pack, build: func(n int) *fleet { return newFleet(n, 0).fillFirst(n, 10, 50) }},
		{name: "Full", policy: chart, build: func(n int) *fleet { return newFleet(n, 10).fillFirst(n, 94, 99).backlog() }},
		{name: "FullWithEmptyNodes", policy: chart, build: func(n int) *fleet {
			return newFleet(n, 10).fillFirst(n-n/20, 94, 99).backlog(f.Requires("pool", "gpu"))
		}},
		{name: "GiantWorkload", policy: balance, build: func(n int) *fleet {
			fl := newFleet(n, 0)
			return fl.oneApp(5*n, f.Spread(host, corev1.ScheduleAnyway), f.Dislikes(fl.nextApp(), host))
		}},
		{name: "GiantWithAntiAffinity", policy: balance, build: func(n int) *fleet {
			fl := newFleet(n, 0)
			return fl.oneApp(6*n/10, f.Avoids(fl.nextApp(), host))
		}},
	} {
		for _, nodes := range []int{100, 1000} {
			b.Run(fmt.Sprintf("%s/nodes=%d", shape.name, nodes), func(b *testing.B) {
				in := &report.Input{Cluster: f.Cluster(shape.build(nodes).objects), Policy: f.Policy(shape.policy...), Now: f.Now()}
				for b.Loop() {
					analysis, err := report.Suppose(b.Context(), in, shape.scenario)
					if err != nil {
						b.Fatal(err)
					}
					plan, err := analysis.Plan(b.Context())
					if err != nil {
						b.Fatal(err)
					}
					if !plan.AtRest {
						b.Fatal("the plan does not come to rest")
					}
					b.ReportMetric(float64(len(plan.Evictions)), "evictions")
					b.ReportMetric(float64(len(plan.Held)), "held")
				}
			})
		}
	}
}
