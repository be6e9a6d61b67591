package policy

import "testing"

func TestAdvice(t *testing.T) {
	// The triggers start on line 8.
	failedPods := withArgs("RemoveFailedPods", "") + "triggers:\n"
	const allButOneOff = "- {event: PodPlaced, enabled: false}\n- {event: NodeChanged, enabled: false}\n- {event: NodeReady, enabled: false}\n"
	// Here they start on line 4.
	duplicates := minimal + "triggers:\n"
	runProblemCases(t,
		problemsOf("opposites", header+`profiles:
- {pluginConfig: [{name: RemoveDuplicates}], plugins: {balance: {enabled: [RemoveDuplicates]}}}
- {pluginConfig: [{name: HighNodeUtilization, args: {thresholds: {cpu: 9}}}], plugins: {balance: {enabled: [HighNodeUtilization]}}}`,
			"line 4: warning: …pulls against RemoveDuplicates; the guard settles it…"),
		problemsOf("cap of zero", minimal+"maxNoOfPodsToEvictPerNode: 0", "line 3: warning: …forbids every eviction…"),
		problemsOf("negative grace", minimal+"gracePeriodSeconds: -1", "line 3: warning: gracePeriodSeconds: is negative…"),
		problemsOf("idle window", minimal+"safety: {windows: [{schedule: '@daily', duration: 1h, strategies: [PodLifeTime]}]}", "line 3: warning: …no profile enables PodLifeTime"),
		problemsOf("nobody listens", duplicates+"- {event: PodUnknown}", "line 4: warning: triggers[0]: reaches no strategy…"),
		problemsOf("not enabled", duplicates+"- {event: NodeReady, strategies: [RemoveDuplicates, PodLifeTime]}", "line 4: warning: triggers[0].strategies[1]: …which no profile enables"),
		problemsOf("not declared", duplicates+"- {event: PodUnknown, strategies: [RemoveDuplicates]}", "line 4: warning: …does not react to PodUnknown"),
		problemsOf("after on a disabled entry", duplicates+"- {event: NodeReady, enabled: false, after: 1s}", "line 4: warning: triggers[0].after: has no effect…"),
		problemsOf("wide first", duplicates+"- {event: NodeReady}\n- {event: NodeReady, nodeSelector: a=b}", "line 5: warning: triggers[1]: never applies…line 4…"),
		problemsOf("narrow first", duplicates+"- {event: NodeReady, nodeSelector: a=b}\n- {event: NodeReady}"),
		problemsOf("wider selector first", duplicates+"- {event: NodeReady, nodeSelector: a=b}\n- {event: NodeReady, nodeSelector: 'c,a=b'}", "line 5: warning: …never applies…"),
		problemsOf("other selector first", duplicates+"- {event: NodeReady, nodeSelector: a=b}\n- {event: NodeReady, nodeSelector: a=c}"),
		problemsOf("wider taints first", duplicates+"- {event: TaintChanged, taints: ['a/*', b]}\n- {event: TaintChanged, taints: [a/x, b=c]}", "line 5: warning: …never applies…"),
		problemsOf("other taints first", duplicates+"- {event: TaintChanged, taints: ['a/*']}\n- {event: TaintChanged, taints: [a/x, b]}"),
		problemsOf("no events left", failedPods+allButOneOff+"- {event: PodChanged, enabled: false}", "line 3: warning: …disables every event of RemoveFailedPods…"),
		problemsOf("one event left", failedPods+allButOneOff),
		problemsOf("off for some nodes", failedPods+allButOneOff+"- {event: PodChanged, enabled: false, nodeSelector: a}"),
		problemsOf("on for some nodes", failedPods+allButOneOff+"- {event: PodChanged, nodeSelector: a}\n- {event: PodChanged, enabled: false}"),
	)
}

func TestConsolidates(t *testing.T) {
	assertEqual(t, false, mustLoad(t, minimal).Strategies[0].consolidates())
	assertEqual(t, true, mustLoad(t, withArgs("HighNodeUtilization", "{thresholds: {cpu: 9}}")).Strategies[0].consolidates())
}
