package policy

import "testing"

func TestUnknownKeys(t *testing.T) {
	profile := func(extra string) string {
		return header + "profiles:\n- pluginConfig: [{name: RemoveDuplicates}]\n  plugins: {balance: {enabled: [RemoveDuplicates]}}\n  " + extra
	}
	runProblemCases(t,
		problemsOf("misspelt", minimal+"gracePeriodSecond: 1", "line 3: warning: gracePeriodSecond: unknown key, which has no effect; did you mean gracePeriodSeconds?"),
		problemsOf("wrong case", minimal+"NodeSelector: a", "line 3: warning: NodeSelector: …did you mean nodeSelector?"),
		problemsOf("like nothing", minimal+"tracing: {}", "line 3: warning: tracing: …the keys here are apiVersion, kind…"),
		problemsOf("arg at the top", minimal+"evictLocalStoragePods: true", "line 3: warning: …it belongs under args of DefaultEvictor"),
		problemsOf("cap in a profile", profile("maxNoOfPodsToEvictTotal: 1"), "line 5: warning: profiles[0].maxNoOfPodsToEvictTotal: …it belongs at the top level"),
		problemsOf("beside args", withArgs("RemoveFailedPods", "{}\n    namespaces: {}"), "line 7: warning: …it belongs under args of RemoveFailedPods"),
		problemsOf("unknown arg", withArgs("RemoveDuplicates", "{colour: red}"),
			`line 6: error: profiles[0].pluginConfig[0].args.colour: RemoveDuplicates has no arg "colour"; its args are namespaces and excludeOwnerKinds`),
		problemsOf("another plugin's arg", withArgs("RemoveDuplicates", "{nodeFit: true}"), "line 6: error: …it belongs under args of DefaultEvictor; its args are…"),
		problemsOf("part of an arg's name", withArgs("HighNodeUtilization", "{thresholds: {cpu: 1}, namespaces: {}}"), "line 6: error: …did you mean evictableNamespaces?"),
		problemsOf("deep in args", withArgs("RemoveDuplicates", "{namespaces: {exlude: [a]}}"), "line 6: error: …args.namespaces.exlude: unknown key; did you mean exclude?"),
		problemsOf("type keys in args", withArgs("RemoveDuplicates", "{apiVersion: descheduler/v1alpha2, kind: RemoveDuplicatesArgs}")),
		problemsOf("in an own block", minimal+"safety: {maxInflight: 1}", "line 3: error: safety.maxInflight: unknown key; did you mean maxInFlight?"),
		problemsOf("misspelt block", minimal+"safetty: {mode: DryRun}", "line 3: error: safetty: unknown key; did you mean safety?"),
		problemsOf("the chart's schedule", minimal+"schedule: '*/2 * * * *'", "line 3: warning: schedule: …"),
		problemsOf("misspelt mode", profile("mdoe: dryrun"), "line 5: error: profiles[0].mdoe: unknown key; did you mean mode?"),
		problemsOf("mode by another name", profile("state: Paused"), "line 5: error: profiles[0].state: unknown key…"),
		problemsOf("mode as a key", minimal+"dryRun: true", "line 3: error: dryRun: unknown key; set safety.mode, or a profile's mode, to DryRun"),
		problemsOf("mode at the top", minimal+"safety:\nmode: Paused", "line 4: error: mode: unknown key; it belongs under safety or under profiles[]"),
		problemsOf("block in a profile", profile("queue: {burst: 1}"), "line 5: error: profiles[0].queue: unknown key; it belongs at the top level"),
	)
}

func TestWrongTypesAreReportedOnce(t *testing.T) {
	runProblemCases(t,
		problemsOf("negative", minimal+"maxNoOfPodsToEvictTotal: -1", "line 3: error: maxNoOfPodsToEvictTotal: must not be negative"),
		problemsOf("fraction", minimal+"maxNoOfPodsToEvictTotal: 1.5", "line 3: error: …must be a whole number, not 1.5"),
		problemsOf("overflow", withArgs("RemovePodsHavingTooManyRestarts", "{podRestartThreshold: 3000000000}"), "line 6: error: …3000000000 is out of range"),
		problemsOf("quoted number", withArgs("RemovePodsHavingTooManyRestarts", `{podRestartThreshold: "5"}`), `line 6: error: …not the text "5"; write the number alone…`),
		problemsOf("percent sign", withArgs("LowNodeUtilization", "{thresholds: {cpu: 20}, targetThresholds: {cpu: 50%}}"), "line 6: error: …targetThresholds.cpu: must be a number…"),
		problemsOf("infinite", minimal+"safety: {evictionsPerSecond: .inf}", "line 3: error: …must be a number…"),
		problemsOf("empty threshold", withArgs("HighNodeUtilization", "{thresholds: {cpu: }}"), "line 6: warning: …has no value, which counts as 0"),
		problemsOf("quoted boolean", withArgs(defaultEvictor, `{nodeFit: "yes"}`), "line 6: error: …remove the quotes"),
		problemsOf("boolean for text", withArgs("PodLifeTime", "{conditions: [{status: True}]}"), "line 6: error: …status: must be text, not True; put it in quotes"),
		problemsOf("scalar for a list", withArgs("RemovePodsViolatingNodeAffinity", "{nodeAffinityType: required}"), "line 6: error: …put it in [brackets]"),
		problemsOf("map for a selector", minimal+"nodeSelector: {pool: spot}", "line 3: error: nodeSelector: must be text, not a map; write it as for kubectl -l…"),
		problemsOf("days", minimal+"safety: {churn: {per: 1d}}", "line 3: error: safety.churn.per: must be a duration…"),
		problemsOf("no unit", withArgs(defaultEvictor, "{minPodAge: 30}"), "line 6: error: …must be a duration…not 30"),
		problemsOf("list for args", withArgs("PodLifeTime", "[a]"), "line 6: error: …args: must be a map, not a list"),
	)
}

func TestEveryProblemOfAListIsReported(t *testing.T) {
	runProblemCases(t, problemsOf("types and keys", minimal+`triggers:
- {event: NodeReady, after: 0}
- {event: NodeReady, enabled: 1, tains: []}
- {event: TaintChanged, taints: [a, 2], after: soon}`,
		"line 5: error: triggers[1].enabled: must be true or false, not 1",
		"line 5: error: triggers[1].tains: unknown key; did you mean taints?",
		"line 6: error: triggers[2].taints[1]: must be text, not 2; put it in quotes",
		"line 6: error: triggers[2].after: must be a duration…"))
}

func TestNullKeepsTheDefault(t *testing.T) {
	policy := mustLoad(t, minimal+"safety: {maxUnavailable: , burst: ~, backoff: {max: null}}")
	assertEqual(t, mustLoad(t, minimal).Safety, policy.Safety)
}

func TestProblemsFoundByStrategies(t *testing.T) {
	runProblemCases(t,
		problemsOf("nearest value", withArgs("PodLifeTime", "\n      states:\n      - Running\n      - Unknwn"),
			`line 9: error: profiles[0].pluginConfig[0].args.states[1]: "Unknwn" is not valid; did you mean Unknown?`),
		problemsOf("no near value", withArgs("RemovePodsHavingTooManyRestarts", "{podRestartThreshold: 1, states: [Zombie]}"), "line 6: error: …use Running or CrashLoopBackOff"),
		problemsOf("missing arg", withArgs("HighNodeUtilization", ""), "line 6: error: …args.thresholds: is missing; give a percentage…"),
		problemsOf("key with dots", withArgs("HighNodeUtilization", "\n      thresholds:\n        example.com/gpu: 101"), `line 8: error: …thresholds["example.com/gpu"]: must be a percentage…`),
		problemsOf("empty list", withArgs("RemovePodsViolatingNodeTaints", "{includedTaints: []}"), "line 6: warning: …an empty list matches no taint…"),
		problemsOf("null is no empty list", withArgs("RemovePodsViolatingNodeTaints", "{includedTaints: null}")),
		problemsOf("label selector", withArgs("RemoveFailedPods", `
      labelSelector:
        matchLabels: {app: "a b"}
        matchExpressions:
        - {key: tier, operator: in, values: [a]}
        - {key: tier, operator: In}
        - {key: "-", operator: Exists, values: [a]}`),
			"line 8: error: …is not a label value…", "line 10: error: …did you mean In?", "line 11: error: …operator In needs at least one value",
			"line 12: error: …is not a label key…", "line 12: error: …operator Exists takes no values"),
		problemsOf("release 0.27", withArgs("RemovePodsViolatingTopologySpreadConstraint", "{includeSoftConstraints: true}")),
		problemsOf("release 0.32, low", withArgs("LowNodeUtilization", "{thresholds: {cpu: 1}, targetThresholds: {cpu: 2}, metricsUtilization: {metricsServer: false}}")),
		problemsOf("release 0.32, high", withArgs("HighNodeUtilization", "{thresholds: {cpu: 1}, metricsUtilization: {metricsServer: true}}"), "line 6: warning: …has no effect…"),
	)
}
