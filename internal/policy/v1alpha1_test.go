package policy

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/utils/ptr"
)

// withParams is a v1alpha1 policy that enables one strategy, whose params start on line 5.
func withParams(name, params string) string {
	return legacyHeader + "strategies:\n  " + name + ":\n    enabled: true\n    params: " + params + "\n"
}

func TestParamsBecomeArgs(t *testing.T) {
	const scope = "namespaces: {include: [a]}, labelSelector: {matchLabels: {b: c}}"
	const low = "thresholds: {cpu: 30}, targetThresholds: {cpu: 20}, useDeviationThresholds: true, numberOfNodes: 2"
	deeply := cmp.Options{
		selectorsAsText, cmp.Exporter(func(reflect.Type) bool { return true }),
		cmp.FilterPath(func(p cmp.Path) bool { return p.Last().Type().Kind() == reflect.Func }, cmp.Ignore()),
	}
	for _, c := range []struct{ name, params, args string }{
		{
			"PodLifeTime", scope + ", podLifeTime: {maxPodLifeTimeSeconds: 9, podStatusPhases: [Pending], states: [Running]}",
			scope + ", maxPodLifeTimeSeconds: 9, states: [Pending, Running]",
		},
		{"RemoveFailedPods", scope + ", failedPods: {reasons: [Evicted]}", scope + ", reasons: [Evicted]"},
		{"RemovePodsHavingTooManyRestarts", scope + ", podsHavingTooManyRestarts: {podRestartThreshold: 3}", scope + ", podRestartThreshold: 3"},
		{"RemovePodsViolatingInterPodAntiAffinity", scope, scope},
		{
			"RemovePodsViolatingNodeAffinity", "nodeAffinityType: [requiredDuringSchedulingIgnoredDuringExecution]",
			"nodeAffinityType: [requiredDuringSchedulingIgnoredDuringExecution]",
		},
		{"RemovePodsViolatingNodeTaints", "includedTaints: [a], includePreferNoSchedule: true", "includedTaints: [a], includePreferNoSchedule: true"},
		{"RemoveDuplicates", "removeDuplicates: {excludeOwnerKinds: [Job]}", "excludeOwnerKinds: [Job]"},
		{"RemovePodsViolatingTopologySpreadConstraint", "includeSoftConstraints: true", "constraints: [DoNotSchedule, ScheduleAnyway]"},
		{"LowNodeUtilization", "namespaces: {exclude: [a]}, nodeResourceUtilizationThresholds: {" + low + "}", "evictableNamespaces: {exclude: [a]}, " + low},
		{"HighNodeUtilization", "nodeResourceUtilizationThresholds: {thresholds: {cpu: 5}}", "thresholds: {cpu: 5}"},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := mustLoad(t, withArgs(c.name, "{"+c.args+"}")).Strategies[0]
			want.ID.Profile = "strategy-" + c.name + "-profile"
			assertEqual(t, want, mustLoad(t, withParams(c.name, "{"+c.params+"}")).Strategies[0], deeply)
		})
	}
}

const legacy = legacyHeader + `nodeSelector: pool=a
maxNoOfPodsToEvictPerNode: 3
evictLocalStoragePods: true
ignorePvcPods: true
strategies:
  RemoveDuplicates: {enabled: true, weight: 9, params: {nodeFit: false, thresholdPriority: 7}}
  RemovePodsViolatingNodeTaints: {enabled: true, mode: DryRun, params: {nodeFit: true, thresholdPriorityClassName: high}}
  RemoveFailedPods: {enabled: true}
  PodLifeTime: {enabled: true, params: {nodeFit: false, podLifeTime: {maxPodLifeTimeSeconds: 1}}}
  LowNodeUtilization: {enabled: false, params: {labelSelector: {matchLabels: {a: not checked}}}}
`

func TestEachStrategyGetsAProfileAndAnEvictor(t *testing.T) {
	policy := mustLoad(t, legacy)
	assertEqual(t, []string{
		"strategy-RemovePodsViolatingNodeTaints-profile/RemovePodsViolatingNodeTaints DryRun",
		"strategy-RemoveFailedPods-profile/RemoveFailedPods Enforce",
		"strategy-PodLifeTime-profile/PodLifeTime Enforce",
		"strategy-RemoveDuplicates-profile/RemoveDuplicates Enforce",
	}, enabledIn(policy))
	assertEqual(t, "pool=a", policy.NodeSelector.String())
	assertEqual(t, Caps{PerNode: ptr.To[uint](3)}, policy.Caps)
	var fits []*bool
	for _, s := range policy.Strategies {
		fits = append(fits, s.Evictor.NodeFit)
		assertEqual(t, map[Protection]bool{DaemonSetPods: true, SystemCriticalPods: true, FailedBarePods: true, PodsWithPVC: true}, s.Evictor.Protections)
		assertEqual(t, true, s.Evictor.NodeSelector.Empty())
	}
	assertEqual(t, []*bool{ptr.To(true), nil, nil, ptr.To(false)}, fits)
	assertEqual(t, "high", policy.Strategies[0].Evictor.PriorityClass)
	assertEqual(t, ptr.To[int32](7), policy.Strategies[3].Evictor.PriorityValue)
}

func TestProblemsKeepTheirOriginalPlace(t *testing.T) {
	duplicates := withParams("RemoveDuplicates", "")
	runProblemCases(t,
		problemsOf("bad phase", withParams("PodLifeTime", "\n      podLifeTime:\n        maxPodLifeTimeSeconds: 1\n        states: [Running]\n        podStatusPhases: [Pendng]"),
			"line 9: error: strategies.PodLifeTime.params.podLifeTime.podStatusPhases[0]: …did you mean Pending?"),
		problemsOf("no age", withParams("PodLifeTime", ""), "line 5: error: strategies.PodLifeTime.params.podLifeTime.maxPodLifeTimeSeconds: is missing; descheduler/v1alpha1 requires it"),
		problemsOf("age at the wrong level", withParams("PodLifeTime", "{maxPodLifeTimeSeconds: 1, podLifeTime: {states: [Running]}}"),
			"line 5: warning: …it belongs under strategies.NAME.params.podLifeTime", "line 5: error: …is missing…"),
		problemsOf("no thresholds", withParams("HighNodeUtilization", ""), "line 5: error: strategies.HighNodeUtilization.params.nodeResourceUtilizationThresholds.thresholds: is missing…"),
		problemsOf("include", withParams("HighNodeUtilization", "{namespaces: {include: [a]}, nodeResourceUtilizationThresholds: {thresholds: {cpu: 1}}}"),
			"line 5: error: strategies.HighNodeUtilization.params.namespaces.include: only exclude…"),
		problemsOf("both priorities", withParams("RemoveDuplicates", "{thresholdPriority: 1, thresholdPriorityClassName: a}"), "line 5: error: …params.thresholdPriority: …not both"),
		problemsOf("wrong type", withParams("RemoveDuplicates", "{nodeFit: maybe}"), "line 5: error: …params.nodeFit: must be true or false…"),
		problemsOf("deep unknown key", withParams("RemoveDuplicates", "{namespaces: {exlude: [a]}}"), "line 5: warning: …did you mean exclude?"),
		problemsOf("another's param", withParams("RemoveDuplicates", "{labelSelector: {}}"), "line 5: warning: …labelSelector: has no effect on RemoveDuplicates"),
		problemsOf("nodeFit", withParams("PodLifeTime", "{nodeFit: true, podLifeTime: {maxPodLifeTimeSeconds: 1}}"), "line 5: warning: …nodeFit: has no effect on PodLifeTime…"),
		problemsOf("unknown strategy", duplicates+"  PodLifetime: {enabled: false}", "line 6: error: strategies.PodLifetime: …did you mean PodLifeTime?"),
		problemsOf("newer strategy", duplicates+"  ReturnPodsToToleratedNodes: {enabled: true}", "line 6: error: …needs apiVersion: descheduler/v1alpha2"),
		problemsOf("enabled left out", duplicates+"  RemoveFailedPods: {}", "line 6: warning: …configured but not enabled…"),
		problemsOf("newer key", duplicates+"maxNoOfPodsToEvictTotal: 1", "line 6: warning: …it needs apiVersion: descheduler/v1alpha2"),
		problemsOf("newer body", legacyHeader+"profiles: [{name: a}]", "line 2: error: profiles: is the descheduler/v1alpha2 form…"),
	)
}
