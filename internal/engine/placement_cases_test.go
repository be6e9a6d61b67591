package engine_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
)

// state is a cluster and a policy, and how they end.
type state struct {
	name    string
	policy  []string
	cluster []f.Objects
	// evicted lists the pods in order; web is where that app ends.
	evicted, web string
	// why is what explain says of the pod that stays.
	stays, why string
}

func checkStates(t *testing.T, states []state) {
	for _, s := range states {
		t.Run(s.name, func(t *testing.T) {
			r := newEnv(t, f.Policy(s.policy...), s.cluster...)
			r.run(3 * time.Hour)
			r.expectEvicted(s.evicted)
			if s.web != "" {
				r.expectWhere("web", s.web)
			}
			if s.stays != "" {
				r.expectExplained(s.stays, s.why)
			}
			expect(r, "back-offs", len(r.Backoffs), 0)
			expect(r, "slots taken", r.Engine.Load().InFlight, 0)
		})
	}
}

func zones(names ...string) f.Objects {
	var objects f.Objects
	for _, name := range names {
		objects = append(objects, f.Nodes(name, f.Zone(name[:1]))...)
	}
	return objects
}

func TestRequiredMovesNeedANodeThatFits(t *testing.T) {
	tainted := f.Nodes("a", f.Zone("a"), f.Tainted("broken"))
	checkStates(t, []state{
		{"a volume in another zone", []string{taints}, []f.Objects{tainted, zones("b"), f.Volume("data", "a"), f.App("web", "a", f.Mounts("data"))},
			"", "a=1", "web-0", "volume data's zone a"},
		{"the same, counting on an autoscaler", []string{taints, noFit}, []f.Objects{tainted, zones("b"), f.Volume("data", "a"), f.App("web", "a", f.Mounts("data"))},
			"", "a=1", "web-0", "volume data's zone a"},
		{"control: a second node in the volume's zone", []string{taints}, []f.Objects{tainted, zones("a2", "b"), f.Volume("data", "a"), f.App("web", "a", f.Mounts("data"))},
			"web-0", "a2=1", "", ""},
		{"a volume that cannot be read", []string{taints, noFit}, []f.Objects{tainted, zones("b"), f.App("web", "a", f.Mounts("data"))},
			"", "a=1", "web-0", "volume data cannot be read"},
		{"a ReadWriteOnce volume that two pods share", []string{taints}, []f.Objects{tainted, zones("b"), f.Volume("data", ""), f.App("web", "a a", f.Mounts("data"))},
			"", "a=2", "web-0", "shared with default/web-1"},
		{"a host port", []string{taints}, []f.Objects{tainted, zones("b"), f.App("web", "a b", f.HostPort(80))},
			"", "a=1 b=1", "web-0", "1 has host port 80/TCP taken"},
		{"one free slot for three pods", []string{taints},
			[]f.Objects{tainted, f.Nodes("b", f.Cores("1500m")), f.App("api", "a", f.CPU("1")), f.App("db", "a", f.CPU("1")), f.App("web", "a", f.CPU("1"))},
			"api-0", "a=1", "web-0", "1 lacks cpu (needs 1, most free 500m)"},
		{"a pending pod takes the slot", []string{taints},
			[]f.Objects{tainted, f.Nodes("b", f.Cores("1500m")), f.App("web", "a", f.CPU("1")), {f.Pod("waiting", "", f.CPU("1"), f.Phase(corev1.PodPending))}},
			"", "a=1", "web-0", "pods that wait for a node"},
		{"the old pod's own anti-affinity ends with it", []string{taints}, []f.Objects{tainted, zones("a2"), f.App("web", "a", f.Avoids("web", zone))},
			"web-0", "a2=1", "", ""},
		{"the evictor's nodeSelector", []string{taints, "DefaultEvictor {nodeFit: true, nodeSelector: pool=big}"}, []f.Objects{tainted, zones("b"), f.App("web", "a")},
			"", "a=1", "web-0", "outside the DefaultEvictor's nodeSelector"},
		{"required node affinity", []string{"RemovePodsViolatingNodeAffinity {nodeAffinityType: [requiredDuringSchedulingIgnoredDuringExecution]}"},
			[]f.Objects{zones("a", "b"), f.App("web", "a b", f.Requires(zone, "b"))}, "web-0", "b=2", "web-1", "meets the pod's node affinity"},
		{"of a conflicting pair one survives", []string{antiAffinity}, []f.Objects{zones("a", "b", "c"), f.App("web", "a a", f.Avoids("web", host))},
			"web-0", "a=1 b=1", "web-1", "no pod that its anti-affinity selects"},
		{"a removal with nodeFit true must fit elsewhere", []string{"RemovePodsHavingTooManyRestarts {podRestartThreshold: 5}", "DefaultEvictor {nodeFit: true}"},
			[]f.Objects{zones("a"), f.App("web", "a", f.Container(corev1.ContainerStatus{RestartCount: 5}))}, "", "a=1", "web-0", "no other node fits"},
		{"control: with nodeFit left out it need not", []string{"RemovePodsHavingTooManyRestarts {podRestartThreshold: 5}"},
			[]f.Objects{zones("a"), f.App("web", "a", f.Container(corev1.ContainerStatus{RestartCount: 5}))}, "web-0", "a=1", "", ""},
		{"a failed pod on a one-node cluster", []string{"RemoveFailedPods", "DefaultEvictor {nodeFit: true}"},
			[]f.Objects{zones("a"), f.Pods("job", "a", f.Owner("Job", "job"), f.Phase(corev1.PodFailed))}, "job-0", "", "", ""},
		{"a Pending pod on a NotReady node", []string{"PodLifeTime {maxPodLifeTimeSeconds: 600, states: [Pending]}"},
			[]f.Objects{f.Nodes("a", f.Condition(corev1.ConditionFalse)), zones("b"), f.App("web", "a", f.Phase(corev1.PodPending))}, "web-0", "b=1", "", ""},
	})
}

func TestOptionalMovesMustHelp(t *testing.T) {
	hard, soft := f.Spread(zone, corev1.DoNotSchedule), f.Spread(zone, corev1.ScheduleAnyway)
	twoZones := f.Requires(zone, "a", "b")
	controlPlane := f.Nodes("m1 m2 m3", f.Tainted("node-role.kubernetes.io/control-plane"))
	preferred := antiAffinity + " {includePreferred: true}"
	otherScheduler := func(p *corev1.Pod) { p.Spec.SchedulerName = "volcano" }
	young := slices.Concat(f.App("web", "a a b b", hard)[:2], f.App("web", "a a b b", hard, f.Aged(0))[2:])
	checkStates(t, []state{
		{"duplicates that a preference draws back", []string{duplicates}, []f.Objects{zones("a", "b"), f.App("web", "a a", f.Prefers(zone, "a"))},
			"", "a=2", "web-0", "would come back to node a"},
		{"control: without the preference", []string{duplicates}, []f.Objects{zones("a", "b"), f.App("web", "a a")},
			"web-0", "a=1 b=1", "web-1", "only replica"},
		{"another scheduler gets the filters alone", []string{duplicates}, []f.Objects{zones("a", "b"), f.App("web", "a a", f.Prefers(zone, "a"), otherScheduler)},
			"web-0", "a=1 b=1", "", ""},
		{"control-plane nodes are no place to spread to", []string{duplicates}, []f.Objects{controlPlane, zones("a", "b", "c"), f.App("web", repeat("a b c", 4))},
			"", "a=4 b=4 c=4", "web-0", "within the even share of 4 over the 3 nodes"},
		{"control: 6/3/3", []string{duplicates}, []f.Objects{controlPlane, zones("a", "b", "c"), f.App("web", repeat("a", 6)+repeat("b c", 3))},
			"web-0 web-1", "a=4 b=4 c=4", "", ""},
		{"excludeOwnerKinds names the Deployment", []string{duplicates + " {excludeOwnerKinds: [Deployment]}"},
			[]f.Objects{zones("a", "b"), f.App("web", "a a"), f.Pods("db", "a a", f.Owner("StatefulSet", "db"))}, "db-0", "a=2", "web-0", "excludeOwnerKinds"},
		{"an empty zone with room for one", []string{softSpread}, []f.Objects{zones("a"), f.Nodes("b", f.Zone("b"), f.Cores("600m")), f.App("web", repeat("a", 6), soft, f.CPU("500m"))},
			"web-0", "a=5 b=1", "web-1", "lacks cpu"},
		{"a soft constraint that the policy does not list", []string{spread}, []f.Objects{zones("a", "b"), f.App("web", "a a a a", soft)},
			"", "a=4", "web-0", "`constraints`"},
		{"young pods still count", []string{spread, "DefaultEvictor {minPodAge: 12h}"}, []f.Objects{zones("a", "b"), young},
			"", "a=2 b=2", "web-0", "a=2, b=2"},
		{"control: at 4/0 the old pods move", []string{spread, "DefaultEvictor {minPodAge: 12h}"},
			[]f.Objects{zones("a", "b"), f.App("web", "a a a a", hard), f.App("web", "a a a a", hard, f.Aged(0))[:2]}, "web-2 web-3", "a=2 b=2", "", ""},
		{"an emptyDir keeps a skew", []string{spread}, []f.Objects{zones("a", "b"), f.App("web", "a a a a", hard, f.Scratch)},
			"", "a=4", "web-0", "emptyDir volume scratch, which PodsWithLocalStorage"},
		{"control: without the emptyDir", []string{spread}, []f.Objects{zones("a", "b"), f.App("web", "a a a a", hard)},
			"web-0 web-1", "a=2 b=2", "", ""},
		{"two of three zones at 5/4", []string{spread, noFit}, []f.Objects{zones("a", "b", "c"), f.App("web", repeat("a", 5)+repeat("b", 4), hard, twoZones)},
			"", "a=5 b=4", "web-0", "the constraint holds"},
		{"control: 9/0", []string{spread, noFit}, []f.Objects{zones("a", "b", "c"), f.App("web", repeat("a", 9), hard, twoZones)},
			"web-0 web-1 web-2 web-3", "a=5 b=4", "", ""},
		{"a rule only in defaultConstraints", []string{spread, "scheduler: {defaultConstraints: [{maxSkew: 1, topologyKey: " + zone + ", whenUnsatisfiable: ScheduleAnyway}]}"},
			[]f.Objects{zones("a", "b", "c"), f.App("web", repeat("a b", 6))}, "web-0 web-1 web-10 web-11", "a=4 b=4 c=4", "", ""},
		{"one move for two constraints", []string{spread},
			[]f.Objects{zones("a1", "a2", "b1", "b2"), f.App("web", "a1 a2 a2 b1", hard, f.Spread(host, corev1.DoNotSchedule))}, "web-1", "a1=1 a2=1 b1=1 b2=1", "", ""},
		{"preferred anti-affinity at 2/1", []string{preferred}, []f.Objects{zones("a", "b", "c"), f.App("web", "a a b", f.Dislikes("web", host))},
			"web-0", "a=1 b=1 c=1", "", ""},
		{"five replicas on four nodes", []string{preferred}, []f.Objects{zones("a", "b", "c", "d"), f.App("web", "a a b c d", f.Dislikes("web", host))},
			"", "a=2 b=1 c=1 d=1", "web-0", "would not lower the preferred anti-affinity conflicts"},
		{"a preferred node that is full", []string{"RemovePodsViolatingNodeAffinity {nodeAffinityType: [preferredDuringSchedulingIgnoredDuringExecution]}"},
			[]f.Objects{zones("a"), f.Nodes("b", f.Zone("b"), f.Cores("150m")), f.App("web", "a a", f.Prefers(zone, "b"))}, "web-0", "a=1 b=1", "web-1", "lacks cpu"},
		{"one strategy does not undo another", []string{duplicates, "RemovePodsViolatingNodeAffinity {nodeAffinityType: [preferredDuringSchedulingIgnoredDuringExecution]}"},
			[]f.Objects{zones("a", "b"), f.App("web", "a b", f.Prefers(zone, "b"))}, "", "a=1 b=1", "web-0", "would raise the duplicates, which RemoveDuplicates keeps low"},
		{"a soft taint", []string{taints + " {includePreferNoSchedule: true}"}, []f.Objects{f.Nodes("a", f.Tainted("old:PreferNoSchedule")), zones("b"), f.App("web", "a")},
			"web-0", "b=1", "", ""},
	})
}

func TestUtilization(t *testing.T) {
	big := f.CPU("1")
	everything := f.Tolerating(corev1.Toleration{Operator: corev1.TolerationOpExists})
	high70 := "HighNodeUtilization {thresholds: {cpu: 70}}"
	busy := func(nodes string) f.Objects { return f.App("base", nodes, f.CPU("2900m")) }
	checkStates(t, []state{
		{"anti-affinity keeps one pod, so another moves", []string{low},
			[]f.Objects{zones("a", "b"), f.App("api", "a b", f.Avoids("api", host), f.CPU("500m")), f.App("web", "a a", big)}, "web-0", "a=1 b=1", "api-0", "within `targetThresholds`"},
		{"one toleration for two taints", []string{low}, []f.Objects{zones("a"), f.Nodes("b", f.Tainted("x"), f.Tainted("y")), f.App("web", "a a a", big, everything)},
			"web-0", "a=2 b=1", "", ""},
		{"a Job's pod is spared", []string{low}, []f.Objects{zones("a", "b"), f.Pods("job", "a", f.Owner("Job", "job"), f.CPU("1500m")), f.App("web", "a", big)},
			"web-0", "b=1", "job-0", "within `targetThresholds`"},
		{"even when nothing else could move", []string{low}, []f.Objects{zones("a", "b"), f.Pods("job", "a a a", f.Owner("Job", "job"), big)},
			"", "", "job-0", "a running Job's pod"},
		{"a pod too large for the receiver", []string{low}, []f.Objects{zones("a", "b"), f.App("web", "a", f.CPU("3"))},
			"", "a=1", "web-0", "would not lower the load over target"},
		{"numberOfNodes", []string{"LowNodeUtilization {thresholds: {cpu: 20}, targetThresholds: {cpu: 50}, numberOfNodes: 1}"},
			[]f.Objects{zones("a", "b"), f.App("web", "a a a", big)}, "", "a=3", "web-0", "`numberOfNodes`"},
		{"thresholds around the mean", []string{"LowNodeUtilization {useDeviationThresholds: true, thresholds: {cpu: 5}, targetThresholds: {cpu: 5}}"},
			[]f.Objects{zones("a", "b"), f.App("web", "a a a a", f.CPU("400m"))}, "web-0 web-1", "a=2 b=2", "", ""},
		{"a protected pod keeps its node in use", []string{high70},
			[]f.Objects{zones("a"), f.Nodes("a2 a3", f.Zone("a")), busy("a2 a3"), f.App("web", "a", big), f.App("db", "a", big, f.Scratch)},
			"", "a=1", "web-0", "would not be freed, as pod default/db-0 stays"},
		{"control: without the protection", []string{high70},
			[]f.Objects{zones("a"), f.Nodes("a2 a3", f.Zone("a")), busy("a2 a3"), f.App("web", "a", big), f.App("db", "a", big)}, "db-0 web-0", "a3=1", "", ""},
		{"a zone keeps its last node", []string{high70}, []f.Objects{zones("a", "b", "c"), busy("b c"), f.App("web", "a")},
			"", "a=1", "web-0", "last node of zone a"},
		{"consolidation stops at LowNodeUtilization's target", []string{high, low}, []f.Objects{f.Nodes("a b c"), f.App("web", "a b c", f.CPU("1500m"))},
			"", "a=1 b=1 c=1", "web-0", "would raise the load over target"},
	})
}

func TestProtections(t *testing.T) {
	protected := func(name, evictor, why string, options ...f.PodOption) state {
		s := state{name: name, policy: []string{taints, "DefaultEvictor " + evictor}, stays: "web-0", why: why}
		s.cluster = []f.Objects{f.Nodes("a", f.Tainted("broken")), zones("b"), f.Volume("data", ""), f.App("web", "a", options...)}
		if why == "" {
			s.evicted, s.stays = "web-0", ""
		}
		return s
	}
	evict := f.Annotated(cluster.AnnotationEvict, "")
	shy := f.Annotated(cluster.AnnotationPreferNoEviction, "")
	checkStates(t, []state{
		protected("control: nothing protects it", "{}", ""),
		protected("evict false", "{}", `evict: "false"`, f.Annotated(cluster.AnnotationEvict, "false")),
		protected("do-not-disrupt", "{}", "do-not-disrupt", f.Annotated(cluster.AnnotationDoNotDisrupt, "true"), evict),
		protected("safe-to-evict concerns only optional moves", "{}", "", f.Annotated(cluster.AnnotationSafeToEvict, "false")),
		protected("a mirror pod", "{}", "static pod", f.Annotated(corev1.MirrorPodAnnotationKey, "x"), evict),
		protected("local storage", "{}", "emptyDir volume scratch, which PodsWithLocalStorage", f.Scratch),
		protected("local storage allowed", "{evictLocalStoragePods: true}", "", f.Scratch),
		protected("evict gives up a protection", "{}", "", f.Scratch, evict),
		protected("evict does not widen the labelSelector", "{labelSelector: {matchLabels: {tier: batch}}}", "labelSelector", evict),
		protected("system-critical", "{}", "system-critical", f.Priority(2_000_000_000)),
		protected("the threshold outlives SystemCriticalPods", "{evictSystemCriticalPods: true, priorityThreshold: {value: 10}}", "not below the threshold 10", f.Priority(10)),
		protected("below the threshold", "{priorityThreshold: {value: 10}}", "", f.Priority(9)),
		protected("a missing PriorityClass", "{priorityThreshold: {name: gold}}", "PriorityClass gold"),
		protected("no owner", "{}", "no owner", func(p *corev1.Pod) { p.OwnerReferences = nil }),
		protected("a claim", "{ignorePvcPods: true}", "claim data", f.Mounts("data")),
		protected("a claim of another class", "{podProtections: {extraEnabled: [PodsWithPVC], config: {PodsWithPVC: {protectedStorageClasses: [{name: hdd}]}}}}", "", f.Mounts("data")),
		protected("no PDB", "{ignorePodsWithoutPDB: true}", "no PodDisruptionBudget"),
		protected("minReplicas", "{minReplicas: 2}", "1 of the 2 replicas"),
		protected("minReplicas with a second owner", "{minReplicas: 2}", "1 of the 2 replicas", func(p *corev1.Pod) {
			p.OwnerReferences = append(p.OwnerReferences, metav1.OwnerReference{Kind: "PodGroup", Name: "gang"})
		}),
		protected("minPodAge", "{minPodAge: 48h}", "minPodAge is 48h"),
		protected("prefer-no-eviction is a preference", "{}", "", shy),
		protected("unless it is mandatory", "{noEvictionPolicy: Mandatory}", "prefer-no-eviction", shy),
		protected("a namespace that cannot be read", "{namespaceLabelSelector: {matchLabels: {team: a}}}", "namespace default cannot be read"),
		{"do-not-disrupt ends with the pod's run", []string{"RemoveFailedPods"},
			[]f.Objects{zones("a"), f.App("web", "a", f.Phase(corev1.PodFailed), f.Annotated(cluster.AnnotationDoNotDisrupt, "true"))}, "web-0", "", "", ""},
		{"a node that an autoscaler drains", []string{taints}, []f.Objects{f.Nodes("a", f.Tainted("ToBeDeletedByClusterAutoscaler")), zones("b"), f.App("web", "a")},
			"", "a=1", "web-0", "another controller is draining"},
		{"control: includedTaints names its taint", []string{taints + " {includedTaints: [ToBeDeletedByClusterAutoscaler]}"},
			[]f.Objects{f.Nodes("a", f.Tainted("ToBeDeletedByClusterAutoscaler")), zones("b"), f.App("web", "a")}, "web-0", "b=1", "", ""},
	})
}
