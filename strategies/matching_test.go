package strategies_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	f "github.com/reseat/reseat/internal/fixture"
)

func TestRemovePodsMatching(t *testing.T) {
	const (
		onA  = `nodeExpression: 'object.metadata.name == "a"'`
		gold = `podExpression: 'object.metadata.labels["tier"] == "gold"'`
	)
	rule := func(keys string) string { return "{rules: [{name: r, " + keys + "}]}" }
	isGold := f.Label("tier", "gold")
	pods := []*corev1.Pod{
		f.Pod("gold", "a", isGold, f.Priority(1)), f.Pod("plain", "a"), f.Pod("done", "a", isGold, f.Phase(corev1.PodSucceeded)),
		f.Pod("elsewhere", "spare", isGold), f.Pod("pending", "", isGold, f.Unschedulable),
	}
	ready, notReady := on(f.Node("a"), pods...), on(f.Node("a", f.Condition(corev1.ConditionFalse)), pods...)
	check(t, "RemovePodsMatching", []row{
		{"a node's running pods, the least missed first", rule(onA), ready, "plain gold"},
		{"both expressions must match, and one that fails does not", rule(onA + ", " + gold), ready, "gold"},
		{"an undated match is old enough", rule(onA + ", for: 24h"), ready, "plain gold"},
		{"Move needs a Ready node", rule(onA), notReady, ""},
		{"Remove does not", rule(onA + ", action: Remove"), notReady, "done plain gold"},
		{"Remove by the pod alone", rule(gold + ", action: Remove"), ready, "done gold elsewhere pending"},
		{"two rules propose a pod once", "{rules: [{name: r, " + onA + "}, {name: s, " + onA + ", " + gold + "}]}", ready, "plain gold"},
		{"namespaces", "{namespaces: {exclude: [default]}, rules: [{name: r, " + onA + "}]}", ready, ""},
	})
}
