package survey

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	f "github.com/reseat/reseat/internal/fixture"
)

const rulePolicy = `{apiVersion: descheduler/v1alpha2, profiles: [{name: p, plugins: {deschedule: {enabled: [RemovePodsMatching]}}, pluginConfig: [
  {name: RemovePodsMatching, args: {rules: [{name: r, action: Remove, for: 1h, podExpression: 'object.metadata.annotations["old"] == "yes"'}]}}]}]}`

func TestADumpIsEvaluatedWhereverThePolicyIs(t *testing.T) {
	node := f.Node("a")
	node.Kind = "Node"
	items := []any{node}
	for _, pod := range []*corev1.Pod{f.Pod("old", "a", f.Annotated("old", "yes")), f.Pod("bare", "a"), f.Pod("bare-too", "a")} {
		pod.Kind = "Pod"
		items = append(items, pod)
	}
	list, err := json.Marshal(append(items, configMap("r/reseat-policy", rulePolicy)))
	equal(t, nil, err)
	folder, scratch := t.TempDir(), t.TempDir()
	dumpFile, policyFile, absent := filepath.Join(folder, "dump.json"), filepath.Join(folder, "policy.yaml"), filepath.Join(folder, "absent")
	equal(t, nil, os.WriteFile(dumpFile, list, 0o600))
	equal(t, nil, os.WriteFile(policyFile, []byte(rulePolicy), 0o600))

	for name, test := range map[string]struct{ path, policyFile, tmp, failure string }{
		"in a file's dump":           {dumpFile, "", absent, ""},
		"in a piped dump":            {"-", "", scratch, ""},
		"beside a piped dump":        {"-", policyFile, absent, ""},
		"with no room to copy it to": {"-", "", absent, "save it to a file"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("TMPDIR", test.tmp)
			in, err := Dumps(t.Context(), []string{test.path}, strings.NewReader(string(list)), Request{PolicyFile: test.policyFile})
			if err != nil || test.failure != "" {
				if err == nil || test.failure == "" || !strings.Contains(err.Error(), test.failure) {
					t.Fatalf("got %v, want %q", err, test.failure)
				}
				return
			}
			matches, _ := in.Policy.Expressions[0].Matches(in.Cluster.Pod(f.Namespace, "old"))
			equal(t, true, matches)
			equal(t, 1, len(in.Warnings))
			says(t, in.Warnings, `fails on "default/Pod/bare" with "no such key: annotations"`)
			left, _ := os.ReadDir(scratch)
			equal(t, 0, len(left))
		})
	}
}
