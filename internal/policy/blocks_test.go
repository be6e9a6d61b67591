package policy

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/internal/cluster"
)

func TestDefaults(t *testing.T) {
	policy := mustLoad(t, minimal+"safety:\nqueue: {}")
	assertEqual(t, Queue{EvaluationsPerSecond: 500, Burst: 1000, MaxKeyDelay: 5 * time.Second}, policy.Queue)
	assertEqual(t, Safety{
		Mode: Enforce, EvictionsPerSecond: 2, Burst: 10, MaxInFlight: 20,
		MaxUnavailable: intstr.FromString("10%"), MaxUnreadyNodes: intstr.FromString("20%"), ReplacementTimeout: 5 * time.Minute,
		BackoffInitial: 5 * time.Minute, BackoffMax: 24 * time.Hour, ChurnMovesPerReplica: 2, ChurnPer: 6 * time.Hour, AllowDowntime: true,
	}, policy.Safety)
	assertEqual(t, Scheduler{}, policy.Scheduler)
	assertEqual(t, true, policy.NodeSelector.Empty())
}

const everyBlock = `triggers:
- {event: TaintChanged, taints: ["example.com/*"], after: 0s, nodeSelector: pool=spot, strategies: [RemoveDuplicates]}
- {event: NodeChanged, enabled: false}
queue: {evaluationsPerSecond: 0.5, burst: 2, maxKeyDelay: 3s}
safety:
  mode: Paused
  evictionsPerSecond: 4
  burst: 5
  maxInFlight: 6
  maxUnavailable: 7
  maxUnreadyNodes: 0%
  replacementTimeout: 8s
  backoff: {initial: 0s}
  churn: {movesPerReplica: 0}
  allowDowntime: false
  zoneFailover: true
scheduler:
  names: [packer]
  scoringStrategy: MostAllocated
  defaultConstraints: [{topologyKey: zone, maxSkew: 2, whenUnsatisfiable: DoNotSchedule, minDomains: 3, nodeTaintsPolicy: Honor}]
`

func TestOwnBlocksInBothVersions(t *testing.T) {
	for _, base := range []string{minimal, legacyHeader + "strategies: {RemoveDuplicates: {enabled: true}}\n"} {
		policy := mustLoad(t, base+everyBlock)
		assertEqual(t, []Trigger{
			{
				Event: cluster.TaintChanged, Taints: []string{"example.com/*"}, After: ptr.To(time.Duration(0)),
				NodeSelector: labels.SelectorFromSet(labels.Set{"pool": "spot"}), Strategies: []string{"RemoveDuplicates"},
			},
			{Event: cluster.NodeChanged, Disabled: true},
		}, policy.Triggers, selectorsAsText)
		assertEqual(t, Queue{EvaluationsPerSecond: 0.5, Burst: 2, MaxKeyDelay: 3 * time.Second}, policy.Queue)
		assertEqual(t, Safety{
			Mode: Paused, EvictionsPerSecond: 4, Burst: 5, MaxInFlight: 6,
			MaxUnavailable: intstr.FromInt32(7), MaxUnreadyNodes: intstr.FromString("0%"), ReplacementTimeout: 8 * time.Second,
			BackoffMax: 24 * time.Hour, ChurnPer: 6 * time.Hour, ZoneFailover: true,
		}, policy.Safety)
		assertEqual(t, Scheduler{MostAllocated: true, Names: []string{"packer"}, DefaultConstraints: []cluster.Spread{
			{TopologyKey: "zone", MaxSkew: 2, MinDomains: 3, Hard: true, HonorAffinity: true, HonorTaints: true},
		}}, policy.Scheduler)
	}
}

func TestWindowsOpenInTheirZone(t *testing.T) {
	policy := mustLoad(t, minimal+`safety:
  windows:
  - {schedule: "0 22 * * 1-5", duration: 6h, timeZone: Europe/Berlin}
  - {schedule: "@daily", duration: 1h}
  - {schedule: "0 0 29 2 *", duration: 1h}`)
	saturday := time.Date(2026, time.July, 4, 12, 0, 0, 0, time.FixedZone("elsewhere", 5*3600))
	var starts []string
	for _, window := range policy.Safety.Windows {
		starts = append(starts, window.Schedule.Next(saturday).UTC().Format(time.DateTime))
	}
	assertEqual(t, []string{"2026-07-06 20:00:00", "2026-07-05 00:00:00", "2028-02-29 00:00:00"}, starts)
}

func TestErrorsInOwnBlocks(t *testing.T) {
	window := func(keys string) string { return "safety: {windows: [{duration: 1h, " + keys + "}]}" }
	constraint := func(keys string) string {
		return "scheduler: {defaultConstraints: [{topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, " + keys + "}]}"
	}
	cases := []problemCase{problemsOf("too many", minimal+"triggers: ["+strings.Repeat("{event: NodeReady},", 1001)+"]", "line 3: error: triggers: has 1001 entries…")}
	cases = append(cases, problemsOf("needless scheduler names", minimal+"scheduler: {names: [default-scheduler, a, a]}",
		"line 3: warning: scheduler.names[0]: has no effect…", `line 3: warning: scheduler.names[2]: "a" is listed twice`))
	for block, want := range map[string]string{
		"triggers: [{after: 1s}]":                                       "event: must be set, to NodeReady, …",
		"triggers: [{event: TaintChange}]":                              "did you mean TaintChanged?",
		"triggers: [{event: NodeReady, taints: [a]}]":                   "taints: applies only to event TaintChanged",
		"triggers: [{event: TaintChanged, taints: ['a:NoSchedule']}]":   "matches no taint…",
		"triggers: [{event: NodeReady, after: -1s}]":                    "after: must be at least 0s",
		"triggers: [{event: NodeReady, nodeSelector: a b}]":             "is not a label selector…",
		"triggers: [{event: NodeReady, strategies: [RemoveDuplicate]}]": "did you mean RemoveDuplicates?",
		"queue: {evaluationsPerSecond: 0}":                              "must be more than 0…",
		"safety: {mode: dry-run}":                                       "did you mean DryRun?",
		"safety: {mode: }":                                              "mode: must be set, to Enforce, Approve, DryRun or Paused",
		"safety: {maxInFlight: 0}":                                      "must be at least 1",
		"safety: {maxUnavailable: 0}":                                   "must allow at least one pod…",
		"safety: {maxUnavailable: 0%}":                                  "must allow at least one pod…",
		"safety: {maxUnavailable: 101%}":                                "percentage up to 100%…",
		"safety: {maxUnreadyNodes: -1}":                                 "must be at least 0",
		"safety: {replacementTimeout: 0s}":                              "must be at least 1ms",
		"safety: {backoff: {max: 1m}}":                                  "max (1m0s) must not be below initial (5m0s)",
		"safety: {backoff: {max: 9000h}}":                               "must be at most 8760h, a year",
		"safety: {windows: [{schedule: '@daily'}]}":                     "duration: is missing…",
		"safety: {allowDowntime: never}":                                "allowDowntime: must be true or false…",
		"safety: {allowDowntime: }":                                     "allowDowntime: must be set, to true or false",
		"safety: {zoneFailover: 1}":                                     "zoneFailover: must be true or false…",
		"scheduler: {names: packer}":                                    "names: must be a list…",
		"scheduler: {names: ['a,b']}":                                   "is not a scheduler's name…",
		"scheduler: {names: ['']}":                                      "is not a scheduler's name…",
		window(""):                                                      "schedule: is missing…",
		window("schedule: '0 22 * *'"):                                  "is not a cron schedule…",
		window("schedule: '0 0 30 2 *'"):                                "never fires…",
		window("schedule: ', * * * *'"):                                 "never fires…",
		window("schedule: '@every 1h'"):                                 "has no fixed starts…",
		window("schedule: TZ=UTC"):                                      "set timeZone beside it",
		window("schedule: '@daily', timeZone: Mars"):                    "is not a time zone…",
		window("schedule: '@daily', timeZone: Local"):                   "is not a time zone…",
		"scheduler: {scoringStrategy: Packed}":                          "use LeastAllocated or MostAllocated",
		constraint(""):                                                  "maxSkew: must be at least 1",
		constraint("maxSkew: 1, labelSelector: {}"):                     "labelSelector: cannot be set…",
		constraint("maxSkew: 1, minDomains: 2"):                         "needs whenUnsatisfiable: DoNotSchedule",
		constraint("maxSkew: 1, nodeTaintsPolicy: Honour"):              "did you mean Honor?",
	} {
		cases = append(cases, problemsOf(block, minimal+block, "line 3: error: …"+want))
	}
	runProblemCases(t, cases...)
}
