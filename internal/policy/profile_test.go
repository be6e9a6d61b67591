package policy

import "testing"

func TestOrderNamesAndModes(t *testing.T) {
	policy := mustLoad(t, header+`safety: {mode: DryRun}
profiles:
- &both
  name: a
  pluginConfig: [{name: RemoveDuplicates}, {name: RemoveFailedPods}]
  plugins: {balance: {enabled: [RemoveDuplicates]}, deschedule: {enabled: [RemoveFailedPods]}}
- {<<: *both, name: "a#2", mode: Enforce}
- {<<: *both, mode: Paused}
`)
	assertEqual(t, []string{
		"a/RemoveFailedPods DryRun", "a#2/RemoveFailedPods DryRun", "a#2#2/RemoveFailedPods Paused",
		"a/RemoveDuplicates DryRun", "a#2/RemoveDuplicates DryRun", "a#2#2/RemoveDuplicates Paused",
	}, enabledIn(policy))
}

func TestRepeatsRunOnceWithTheFirstArgs(t *testing.T) {
	policy, problems := Load([]byte(header + `profiles:
- pluginConfig:
  - {name: DefaultEvictor, args: {minReplicas: 2}}
  - {name: DefaultEvictor, args: {minReplicas: 3}}
  - {name: RemoveDuplicates}
  plugins: {balance: {enabled: [RemoveDuplicates, RemoveDuplicates]}}
`))
	assertEqual(t, 2, len(problems.Warnings()))
	assertEqual(t, []string{"/RemoveDuplicates Enforce"}, enabledIn(policy))
	assertEqual(t, 2, policy.Strategies[0].Evictor.MinReplicas)
}

func TestProblemsOfProfiles(t *testing.T) {
	profile := func(configs, plugins string) string {
		return header + "profiles:\n- pluginConfig: [{name: RemoveDuplicates}, " + configs + "]\n  plugins: {balance: {enabled: [RemoveDuplicates]}, " + plugins + "}"
	}
	runProblemCases(t,
		problemsOf("nothing", header, "line 1: warning: profiles: no strategy is enabled…"),
		problemsOf("misspelt plugin", profile("{name: PodLifetime}", "deschedule: {enabled: [NodeTaints]}"),
			"line 3: error: profiles[0].pluginConfig[1].name: …did you mean PodLifeTime?", "line 4: error: …did you mean RemovePodsViolatingNodeTaints?"),
		problemsOf("wrong point", profile("", "deschedule: {enabled: [LowNodeUtilization, DefaultEvictor]}"),
			"line 4: error: …LowNodeUtilization belongs under plugins.balance.enabled", "line 4: error: …DefaultEvictor belongs under plugins.filter.enabled"),
		problemsOf("strategy as filter", profile("", "filter: {enabled: [DefaultEvictor, PodLifeTime]}"), "line 4: error: …belongs under plugins.deschedule.enabled"),
		problemsOf("not configured", profile("", "deschedule: {enabled: [RemoveFailedPods]}"), "line 4: error: …add {name: RemoveFailedPods} there"),
		problemsOf("not enabled", profile("{name: RemoveFailedPods}", ""), "line 3: warning: …configured but not enabled; list it under plugins.deschedule.enabled"),
		problemsOf("checked although not enabled", profile("{name: PodLifeTime}", ""), "line 3: error: …is missing…", "line 3: warning: …not enabled…"),
		problemsOf("disabled", profile("", "filter: {disabled: [RemoveDuplicates, DefaultEvictor, PodLifeTime]}"),
			"line 4: warning: …RemoveDuplicates still runs…", "line 4: warning: …DefaultEvictor still runs…", "line 4: warning: …has no effect…"),
		problemsOf("sorting", profile("", "sort: {enabled: [Anything]}"), "line 4: warning: profiles[0].plugins.sort.enabled: has no effect…"),
		problemsOf("camel case point", profile("", "preEvictionFilter: {}"), "line 4: warning: …did you mean preevictionfilter?"),
		problemsOf("old body", header+"strategies: {RemoveDuplicates: {enabled: true}}", "line 2: error: strategies: is the descheduler/v1alpha1 form…"),
		problemsOf("old body beside profiles", minimal+"strategies: {}", "line 3: warning: strategies: has no effect…"),
		problemsOf("bad nodeSelector", minimal+"nodeSelector: a b", `line 3: error: nodeSelector: "a b" is not a label selector…`),
	)
}
