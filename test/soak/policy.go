package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// The limits that every policy of the soak sets, and that the referee holds Reseat to.
const (
	capWindow                                 = 20 * time.Second
	capTotal, capPerNode, capPerNamespace     = 10, 4, 3
	evictionsPerSecond, burst, maxUnavailable = 0.5, 3, 1

	// longestWait is the longest that these policies hold an eviction by time alone.
	longestWait = capWindow
)

const consolidation = "HighNodeUtilization"

type strategy struct{ point, name, args string }

var strategies = []strategy{
	{"deschedule", "RemovePodsViolatingNodeTaints", "{}"},
	{"deschedule", "PodLifeTime", "{states: [Unknown]}"},
	{"deschedule", "RemoveFailedPods", "{}"},
	{"deschedule", "RemovePodsViolatingNodeAffinity", "{nodeAffinityType: [requiredDuringSchedulingIgnoredDuringExecution, preferredDuringSchedulingIgnoredDuringExecution]}"},
	{"deschedule", "RemovePodsViolatingInterPodAntiAffinity", "{}"},
	{"deschedule", "ReturnPodsToToleratedNodes", "{}"},
	{"deschedule", "UnblockDrains", "{}"},
	{"balance", "RemoveDuplicates", "{}"},
	{"balance", "RemovePodsViolatingTopologySpreadConstraint", "{constraints: [DoNotSchedule, ScheduleAnyway]}"},
	{"balance", "LowNodeUtilization", "{thresholds: {cpu: 25}, targetThresholds: {cpu: 60}}"},
	{"balance", consolidation, "{thresholds: {cpu: 20}}"},
}

// policyWithout enables every strategy but those named, each in a profile of its own.
func policyWithout(names ...string) string {
	var text strings.Builder
	fmt.Fprintf(&text, `apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
maxNoOfPodsToEvictTotal: %d
maxNoOfPodsToEvictPerNode: %d
maxNoOfPodsToEvictPerNamespace: %d
safety:
  evictionsPerSecond: %g
  burst: %d
  maxUnavailable: %d
  replacementTimeout: 15s
  backoff: {initial: 5s, max: %[7]s}
  churn: {movesPerReplica: 1, per: %[7]s}
moves: {surge: WhenNeeded, surgeTimeout: %[7]s, steer: true}
priorities: [ReturnPodsToToleratedNodes, LowNodeUtilization]
triggers:
- {event: NodeReady, after: 2s}
- {event: TaintChanged, after: 1s}
- {event: PodUnknown, after: 2s}
- {event: UtilizationChanged, after: 3s}
profiles:
`, capTotal, capPerNode, capPerNamespace, evictionsPerSecond, burst, maxUnavailable, longestWait)
	for i, s := range strategies {
		if !slices.Contains(names, s.name) {
			fmt.Fprintf(&text, "- {name: p%d, pluginConfig: [{name: %s, args: %s}], plugins: {%s: {enabled: [%[2]s]}}}\n", i, s.name, s.args, s.point)
		}
	}
	return text.String()
}
