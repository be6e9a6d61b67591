package policy

import "testing"

func withRule(keys string) string { return withArgs("RemovePodsMatching", "{rules: [{"+keys+"}]}") }

func TestProblemsOfRules(t *testing.T) {
	const at = "line 6: error: profiles[0].pluginConfig[0].args.rules"
	runProblemCases(t,
		problemsOf("no rules", withArgs("RemovePodsMatching", "{}"), at+": is missing; list at least one rule"),
		problemsOf("no name", withRule("nodeExpression: 'true'"), at+"[0].name: is missing…"),
		problemsOf("a name twice", withRule("name: r, nodeExpression: 'true'}, {name: r, nodeExpression: 'false'"), at+"[1].name: an earlier rule has this name"),
		problemsOf("no expression", withRule("name: r"), at+"[0]: set nodeExpression, podExpression or both"),
		problemsOf("a move that cannot help", withRule("name: r, podExpression: 'true', action: Move"), at+"[0].nodeExpression: is missing; …set action: Remove"),
		problemsOf("an unknown action", withRule("name: r, podExpression: 'true', action: remove"), at+"[0].action: …did you mean Remove?"),
		problemsOf("a negative time", withRule("name: r, nodeExpression: 'true', for: -1s"), at+"[0].for: must not be negative"),
		problemsOf("a node's field on a pod", withRule("name: r, action: Remove, podExpression: has(object.spec.taints)"),
			at+"[0].podExpression: undefined field 'taints', at column …"),
		problemsOf("a mistake in a block", withArgs("RemovePodsMatching", `
      rules:
      - name: r
        nodeExpression: |
          has(object.spec.taints) &&
          object.spec.taint.size() > 1`),
			"line 11: error: …rules[0].nodeExpression: undefined field 'taint', at line 2, column 12 of the expression: .taint.size() > 1"),
		problemsOf("a mistake in a scope", header+"profiles: [{scope: {podExpression: object.name}}]",
			"line 2: error: profiles[0].scope.podExpression: undefined field 'name', at column 7 of the expression: .name"),
	)
}

func TestThePolicyListsEachExpressionThatIsInUseOnce(t *testing.T) {
	assertEqual(t, 0, len(mustLoad(t, minimal).Expressions))
	p, _ := Load([]byte(header + `profiles:
- scope: {podExpression: 1 < 2}
  pluginConfig: [{name: RemovePodsMatching, args: {rules: [{name: r, nodeExpression: 1 < 2, podExpression: 1 < 2}, {name: s, nodeExpression: 2 < 3}]}}]
  plugins: {deschedule: {enabled: [RemovePodsMatching]}}
- pluginConfig: [{name: RemovePodsMatching, args: {rules: [{name: disabled, nodeExpression: 3 < 4}]}}]`))
	var got []string
	for _, e := range p.Expressions {
		got = append(got, string(e.Kind)+" "+e.Text)
	}
	assertEqual(t, []string{"Node 1 < 2", "Node 2 < 3", "Pod 1 < 2"}, got)
}

func TestAKeyOfARuleCannotBeEmptyOrRepeated(t *testing.T) {
	rule := func(keys string) string {
		return withArgs("RemovePodsMatching", "{rules: [{name: r, action: Remove, nodeExpression: 'true', "+keys+"}]}")
	}
	runProblemCases(t,
		problemsOf("no expression", rule("podExpression: null"), "line 6: error: …podExpression: has no value…"),
		problemsOf("no time", rule("for: null"), "line 6: error: …for: has no value…"),
		problemsOf("twice", rule("nodeExpression: 'false'"), "line 6: error: …is set twice…"),
	)
}
