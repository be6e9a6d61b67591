package cli

import (
	"path/filepath"
	"testing"

	"github.com/reseat/reseat/internal/report"
	"github.com/reseat/reseat/test/cluster"
)

// rulePolicy reads a condition's reason, which a list cuts out unless an expression is about nodes.
const rulePolicy = `apiVersion: descheduler/v1alpha2
triggers: [{event: NodeReady, after: 0s}]
moves: {steer: true}
profiles:
- name: p
  pluginConfig:
  - name: RemovePodsMatching
    args: {rules: [{name: hung, for: 1h, nodeExpression: 'object.status.conditions.exists(c, c.?reason == optional.of("DockerHung"))'}]}
  plugins: {deschedule: {enabled: [RemovePodsMatching]}}
`

func TestAPlanEvaluatesRules(t *testing.T) {
	ctx := begin(t, rulePolicy, cluster.Node{Name: "a"}, cluster.Node{Name: "b"})
	must(t, env.Place(ctx, "web", []string{"a", "b"}))
	_, err := env.Client.CoreV1().Nodes().PatchStatus(ctx, "a", []byte(`{"status": {"conditions": [{"type": "KernelDeadlock", "status": "True", "reason": "DockerHung"}]}}`))
	must(t, err)

	live, err := ask[report.Plan](ctx, env.Kubeconfig, "", "plan")
	must(t, err)
	dump, err := env.Kubectl(ctx, "get", dumpKinds, "--all-namespaces", "-o", "json")
	must(t, err)
	dumped, err := ask[report.Plan](ctx, filepath.Join(t.TempDir(), "absent"), dump, "plan", "-f", "-")
	must(t, err)
	for _, plan := range []report.Plan{live, dumped} {
		if e := plan.Evictions; len(e) != 1 || e[0].Node != "a" || e[0].Destination != "b" || e[0].Reason != `rule "hung" matches node a` {
			t.Errorf("from %s, the evictions are %+v", plan.Cluster.Source, e)
		}
	}
}
