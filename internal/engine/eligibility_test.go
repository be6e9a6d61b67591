package engine_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

const spreadWithoutRoom = spread + " {topologyBalanceNodeFit: false}"

func TestReplicasOfOneRevisionMayDiffer(t *testing.T) {
	hard, inA := f.Spread(zone, corev1.DoNotSchedule), selects(zone, "a")
	ab, spot := zones("a", "b"), slices.Concat(zones("a"), f.Nodes("b", f.Zone("b"), f.Tainted("spot")))
	defaults := "scheduler: {defaultConstraints: [{maxSkew: 1, topologyKey: " + zone + ", whenUnsatisfiable: DoNotSchedule}]}"
	// The model holds replicas in a map's order, so one run could pass by chance.
	for range 8 {
		checkStates(t, []state{
			{"duplicates, two of them pinned", []string{duplicates}, []f.Objects{ab, f.App("web", "a a a", onlyReplicas("01", inA))},
				"web-2", "a=2 b=1", "web-0", "fewer than two available nodes"},
			{"duplicates, one of which tolerates the other node", []string{duplicates}, []f.Objects{spot, f.App("web", "a a a", onlyReplicas("1", f.Tolerates("spot")))},
				"web-1", "a=2 b=1", "", ""},
			{"duplicates, two too large for it", []string{duplicates}, []f.Objects{zones("a"), f.Nodes("b", f.Cores("1")), f.App("web", "a a a", f.CPU("10m"), onlyReplicas("02", f.CPU("1100m")))},
				"web-1", "a=2 b=1", "web-0", "fewer than two available nodes"},
			{"spread, two of them pinned", []string{spread}, []f.Objects{ab, f.App("web", "a a a a", hard, onlyReplicas("01", inA))},
				"web-2 web-3", "a=2 b=2", "", ""},
			{"spread, two of which tolerate the other zone", []string{spread}, []f.Objects{spot, f.App("web", "a a a a", hard, onlyReplicas("13", f.Tolerates("spot")))},
				"web-1 web-3", "a=2 b=2", "", ""},
			{"spread by default constraints", []string{spread, defaults}, []f.Objects{ab, f.App("web", "a a a a", onlyReplicas("02", inA))},
				"web-1 web-3", "a=2 b=2", "", ""},
		})
	}
}

func TestANodeCountsOnlyForPodsThatCouldRunThere(t *testing.T) {
	gpus, plain := f.Nodes("g1 g2", hasGPUs("4")), f.Nodes("c1 c2 c3")
	tiny := slices.Concat(zones("a", "b"), f.Nodes("c", f.Zone("c"), f.Cores("500m")))
	preference := "RemovePodsViolatingNodeAffinity {nodeAffinityType: [preferredDuringSchedulingIgnoredDuringExecution]}"
	checkStates(t, []state{
		{"four GPU pods on the only two GPU nodes", []string{duplicates}, []f.Objects{gpus, plain, f.App("web", "g1 g1 g2 g2", usesGPUs("1"))},
			"", "g1=2 g2=2", "web-0", "within the even share of 2 over the 2 nodes"},
		{"control: all on one of them", []string{duplicates}, []f.Objects{gpus, plain, f.App("web", "g1 g1 g1 g1", usesGPUs("1"))},
			"web-0 web-1", "g1=2 g2=2", "", ""},
		{"nodes outside a volume's zone", []string{duplicates},
			[]f.Objects{zones("a1", "a2", "b1", "b2"), f.Volume("data", "a"), f.App("web", "a1 a1 a2 a2", f.Mounts("data"))},
			"", "a1=2 a2=2", "web-0", "within the even share of 2 over the 2 nodes"},
		{"a zone of nodes that are too small", []string{softSpread}, []f.Objects{tiny, f.App("web", "a a b b", f.CPU("1"), f.Spread(zone, corev1.ScheduleAnyway))},
			"", "a=2 b=2", "web-0", "the constraint holds"},
		{"a preferred node that is too small", []string{preference}, []f.Objects{tiny, f.App("web", "a", f.CPU("1"), f.Prefers(zone, "c"))},
			"", "a=1", "web-0", "no available node suits"},
	})
}

func TestTopologyBalanceNodeFit(t *testing.T) {
	hard, soft := f.Spread(zone, corev1.DoNotSchedule), f.Spread(zone, corev1.ScheduleAnyway)
	full := slices.Concat(zones("a", "b"), f.App("base", "b", f.CPU("4")))
	t.Run("false evicts one replica at a time to wait for room", func(t *testing.T) {
		r := newEnv(t, f.Policy(spreadWithoutRoom, "safety: {maxUnavailable: 100%}"), full, f.App("web", repeat("a", 6), hard))
		r.run(time.Minute)
		r.expectWhere("web", "?=1 a=5")
		r.expectHeld(decision.CheckPlacement, "topologyBalanceNodeFit: false moves one replica at a time")
		r.apply(zones("b2")...)
		r.run(time.Hour)
		r.expectWhere("web", "a=3 b2=3")
	})
	checkStates(t, []state{
		{"by default none", []string{spread}, []f.Objects{full, f.App("web", "a a a", hard)}, "", "a=3", "web-0", "lacks cpu"},
		{"nor for a zone whose nodes are too small", []string{spreadWithoutRoom}, []f.Objects{zones("a"), f.Nodes("b", f.Zone("b"), f.Cores("50m")), f.App("web", "a a a", hard)},
			"", "a=3", "web-0", "among the domains that could take the pod"},
		{"nodeFit: true overrules it", []string{spreadWithoutRoom, "DefaultEvictor {nodeFit: true}"}, []f.Objects{full, f.App("web", "a a a", hard)},
			"", "a=3", "web-0", "lacks cpu"},
		{"a soft constraint would bring the pod back", []string{spread + " {topologyBalanceNodeFit: false, constraints: [ScheduleAnyway]}"},
			[]f.Objects{full, f.App("web", "a a a", soft)}, "", "a=3", "web-0", "would come back"},
		{"it is no licence for other strategies", []string{spreadWithoutRoom, taints}, []f.Objects{full, f.Nodes("c", f.Tainted("broken")), f.App("web", "c", selects(zone, "b"))},
			"", "c=1", "web-0", "no other node fits"},
	})
}
