package release

import (
	"path"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// enumerations are the fields on whose values a script may branch.
var enumerations = []string{".version", ".kind", ".outcome", ".check", ".mode", ".state", ".level", ".severity"}

func describeJSON(t *testing.T, got facts, command, text string) {
	t.Helper()
	walk("", decode[any](t, text), func(field string, value any) {
		got.add("%s: $%s %s", command, field, jsonType(value))
		if slices.Contains(enumerations, path.Ext(field)) {
			got.add("%s: $%s may be %v", command, field, value)
		}
	})
}

func TestJSONFields(t *testing.T) {
	got := facts{}
	for _, input := range []struct {
		configMaps []*corev1.ConfigMap
		subjects   []string
		flags      string
	}{
		{
			[]*corev1.ConfigMap{policyConfigMap(policy("", taints, failedPods, duplicates))},
			[]string{"node a", "node b", "node c", "node d", "node e", "pod mailer-0", "pod cache-0", "pod huge-0", "pod failed", "pod small-0", "pod api-0", "pod api-1"},
			"",
		},
		{[]*corev1.ConfigMap{policyConfigMap(policy("", consolidation))}, []string{"node a", "node b", "node d", "pod small-0"}, ""},
		{
			[]*corev1.ConfigMap{policyConfigMap(policy("", taints, failedPods, duplicates)), releasedLedger(t)},
			[]string{"node a", "pod mailer-0", "pod moving-0"},
			"",
		},
		{
			[]*corev1.ConfigMap{policyConfigMap(policy("unheardOf: 1", taints, noNodeFit))},
			[]string{"node a", "node f", "node h", "pod huge-0", "pod mailer-0"},
			" -f testdata/more-nodes.yaml",
		},
	} {
		describeJSON(t, got, "plan", ask(t, "plan"+input.flags, input.configMaps...))
		for _, subject := range input.subjects {
			describeJSON(t, got, "explain "+strings.Fields(subject)[0], ask(t, "explain "+subject+input.flags, input.configMaps...))
		}
	}
	describeJSON(t, got, "validate", reseat(t, "validate", "-o", "json", tempFile(t, []byte(policy("unheardOf: 1", taints)))))
	wantPinned(t, "json.txt", got)
}
