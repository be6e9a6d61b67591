package app

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reseat/reseat/internal/report"
)

const (
	justBeforeNoon = "2026-03-01T11:59:55Z"
	twoMinutes     = "triggers: [{event: NodeReady, after: 2m}]\n"
	likesSpot      = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: spot, operator: Exists}]}}]}}"
)

var (
	preferencePolicy = policyOf("deschedule", "RemovePodsViolatingNodeAffinity", "nodeAffinityType: [preferredDuringSchedulingIgnoredDuringExecution]") + twoMinutes
	newSpotNode      = nodeYAML("a", "", "") + justTurned("spot-1", "spot: x", "True") + justTurned("plain", "", "True")
	awaitsSpot       = installed(preferencePolicy) + newSpotNode + podsYAML("web", likesSpot, "a", "a") + podsYAML("db", "", "a")
)

// justTurned is a node whose Ready condition is 5s old.
func justTurned(name, labels, ready string) string {
	return strings.Replace(nodeYAML(name, labels, ""), "status: {", fmt.Sprintf("status: {conditions: [{type: Ready, status: %q, lastTransitionTime: %q}], ", ready, justBeforeNoon), 1)
}

// createdJustNow is one pod with that status.
func createdJustNow(app, node, status string) string {
	text := strings.Replace(podsYAML(app, "", node), "metadata: {", "metadata: {creationTimestamp: '"+justBeforeNoon+"', ", 1)
	head, _, _ := strings.Cut(text, "status: {phase")
	return head + "status: " + status + "\n"
}

func waits(all []report.Waiting) (list []string) {
	for _, w := range all {
		until := "-"
		if !w.UntilTime.IsZero() {
			until = w.UntilTime.Format(time.TimeOnly)
		}
		list = append(list, fmt.Sprintf("%s@%s %v %s (%s)", w.Pod, w.Node, w.Pods, until, w.Setting))
	}
	return list
}

func TestPlanListsWhatWaits(t *testing.T) {
	const (
		unschedulable = "{phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, lastTransitionTime: '" + justBeforeNoon + "'}]}"
		bothOfWeb     = "[default/web-0 default/web-1]"
		forNode       = " 12:01:55 (the NodeReady trigger's after)"
	)
	low := func(more string) string {
		return installed(policyOf("balance", "LowNodeUtilization", "thresholds: {cpu: 5}, targetThresholds: {cpu: 10}"+more) + twoMinutes)
	}
	overloaded := nodeYAML("a", "", "") + podsYAML("web", "", "a", "a")
	tooLarge := strings.Replace(createdJustNow("big", `""`, unschedulable), "cpu: 300m", "cpu: 5", 1)
	for name, c := range map[string]struct {
		dump    string
		want    []string
		phrases []string
	}{
		"a new node that pods prefer": {
			awaitsSpot, []string{"@spot-1 " + bothOfWeb + forNode},
			[]string{"node spot-1 has been available for 5s, and counts as a destination only after 2m0s", "(in 1m55s)", "Plan: no eviction yet, 1 node waiting."},
		},
		"a node whose clock is ahead": {
			strings.ReplaceAll(awaitsSpot, justBeforeNoon, "2026-03-01T12:00:03Z"),
			[]string{"@spot-1 " + bothOfWeb + " 12:02:03 (the NodeReady trigger's after)"}, []string{"available for 0s"},
		},
		"a new node, and then a window": {
			installed(preferencePolicy+"safety: {windows: [{schedule: '0 22 * * *', duration: 1h}]}") + nodeYAML("a", "", "") + justTurned("spot-1", "spot: x", "True") + podsYAML("web", likesSpot, "a", "a"),
			[]string{"@spot-1 " + bothOfWeb + forNode}, nil,
		},
		"a new node that nothing prefers": {installed(preferencePolicy) + newSpotNode + podsYAML("db", "", "a"), nil, []string{"Plan: nothing to evict."}},
		"a new node that only a protected pod prefers": {
			installed(preferencePolicy) + newSpotNode + podsYAML("web", likesSpot+", volumes: [{name: v, emptyDir: {}}]", "a"), nil, nil,
		},
		"no receiver": {
			low("") + overloaded + nodeYAML("b", "", "") + podsYAML("db", "", "b"), []string{"@a " + bothOfWeb + " - (thresholds, or add a node)"},
			[]string{"node a is overloaded: ", "15%", "no available node is below 5% ", "Plan: no eviction yet, 1 node waiting."},
		},
		"no receiver that could run the pods": {
			low("") + overloaded + nodeYAML("b", "", "taints: [{key: gpu, effect: NoSchedule}]"), []string{"@a " + bothOfWeb + " - (thresholds, or add a node)"},
			[]string{"could run the pods that wait"},
		},
		"too few receivers": {
			low(", numberOfNodes: 1") + overloaded + nodeYAML("b", "", ""), []string{"@a " + bothOfWeb + " - (numberOfNodes or thresholds, or add a node)"},
			[]string{"at least 2 available nodes"},
		},
		"a receiver that is new": {low("") + overloaded + justTurned("b", "", "True"), []string{"@b [default/web-0]" + forNode}, nil},
		"a receiver":             {low("") + overloaded + nodeYAML("b", "", ""), nil, []string{"Plan: 1 eviction."}},
		"pendingFor": {
			installed(policyOf("balance", "MakeRoomForPendingPods", "")) + nodeYAML("a", "", "") + tooLarge, []string{"default/big-0@ [] 12:00:55 (pendingFor)"},
			[]string{"Pending for 5s", "Plan: no eviction yet, 1 pod waiting."},
		},
		"a partner without a node": {
			installed(policyOf("deschedule", "RemovePodsViolatingInterPodAffinity", "")) + nodeYAML("a", "", "") + tooLarge + podsYAML("web",
				"affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: big}}}]}}", "a"),
			[]string{"default/web-0@a [] 12:04:55 ()"}, []string{"has no node yet"},
		},
		"a pod that has just failed": {
			installed(policyOf("deschedule", "RemoveFailedPods", "")) + nodeYAML("a", "", "") + createdJustNow("job", "a", "{phase: Failed}"),
			[]string{"default/job-0@a [] 12:59:55 (minPodLifetimeSeconds)"}, []string{"it has failed and is 5s old"},
		},
		"a pod in a bad state": {
			installed(policyOf("deschedule", "PodLifeTime", "maxPodLifeTimeSeconds: 60, states: [Pending]")) + nodeYAML("a", "", "") + createdJustNow("web", "a", "{phase: Pending}"),
			[]string{"default/web-0@a [] 12:00:56 (maxPodLifeTimeSeconds)"}, nil,
		},
		"a pod that only ages": {
			installed(policyOf("deschedule", "PodLifeTime", "maxPodLifeTimeSeconds: 60, states: [Running]")) + nodeYAML("a", "", "") +
				createdJustNow("web", "a", "{phase: Running, conditions: [{type: Ready, status: 'True'}]}"),
			nil, []string{"Plan: nothing to evict."},
		},
		"a node that was just lost": {
			installed(policyOf("deschedule", "PodLifeTime", "states: [Unknown]")) + justTurned("a", "", "Unknown") + nodeYAML("b", "", "") + nodeYAML("c", "", "") + podsYAML("web", "", "a"),
			nil, []string{"✗ after: ", "(in 25s)", "Plan: no eviction yet, 1 pod held."},
		},
		"a young taint": {
			installed(taintsPolicy+"triggers: [{event: TaintChanged, after: 1m}]") + strings.Replace(oneToMove, "effect: NoSchedule", "effect: NoSchedule, timeAdded: '"+justBeforeNoon+"'", 1),
			nil, []string{"✗ after: ", "(in 55s)", "Plan: no eviction yet, 1 pod held."},
		},
		"a protection": {installed(taintsPolicy) + taintedPair + podsYAML("web", "volumes: [{name: v, emptyDir: {}}]", "a"), nil, []string{"Plan: no eviction, 1 pod held."}},
	} {
		t.Run(name, func(t *testing.T) {
			plan := askJSON[report.Plan](t, c.dump, "plan")
			equal(t, c.want, waits(plan.Waiting))
			equal(t, true, plan.AtRest && plan.Waiting != nil)
			says(t, ask(t, c.dump, "plan").stdout, c.phrases...)
		})
	}
}

func TestWhatWaitsIsNotYetInThePlan(t *testing.T) {
	plan := askJSON[report.Plan](t, awaitsSpot, "plan")
	equal(t, nil, moves(plan))
	for _, node := range plan.Nodes {
		equal(t, node.Before, node.After)
	}
	says(t, reseat(t, awaitsSpot, "plan", "-f", "-", "--at", "2026-03-01T12:01:55Z").stdout, "Plan: 2 evictions.", "!Waiting")
}

func TestANamespaceKeepsTheNodesThatItsPodsWaitFor(t *testing.T) {
	says(t, ask(t, awaitsSpot, "plan", "-n", "default").stdout, "1 node waiting")
	says(t, ask(t, awaitsSpot, "plan", "-n", "other").stdout, "nothing to evict", "!Waiting")
}

func TestExplainSaysWhatAPodWaitsFor(t *testing.T) {
	const reason = "node spot-1 has been available for 5s"
	for _, subject := range []string{"pod default/web-0", "replicaset/web -n default", "node a"} {
		says(t, ask(t, awaitsSpot, append([]string{"explain"}, strings.Fields(subject)...)...).stdout, "default/web-0 stays for now", reason, "(in 1m55s)")
	}
	says(t, ask(t, awaitsSpot, "explain", "node", "spot-1").stdout, "Waiting\n", reason, "default/web-0 and default/web-1")
	says(t, ask(t, awaitsSpot, "explain", "node", "plain").stdout, "!Waiting")
	says(t, ask(t, awaitsSpot, "explain", "pod", "default/db-0").stdout, "no strategy has a reason to evict it")

	e := askJSON[report.PodExplanation](t, awaitsSpot, "explain", "pod", "default/web-0")
	if e.Outcome != report.OutcomeStays || e.Waiting == nil || e.Waiting.Node != "spot-1" {
		t.Errorf("got %+v", e.PodOutcome)
	}
}
