package guard

import (
	"testing"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestDrainedNode(t *testing.T) {
	tainted := func(node, taint string) fixture.Objects { return fixture.Nodes(node, fixture.Tainted(taint)) }
	run(t, drainedNode, decision.CheckProtection, []row{
		{name: "another taint", objects: tainted("a", "gpu")},
		{name: "another node", objects: tainted("b", "karpenter.sh/disrupted")},
		{name: "its node is gone", app: fixture.App("web", "gone")},
		{name: "Karpenter", objects: tainted("a", "karpenter.sh/disrupted"),
			want: "another controller is draining node a (taint karpenter.sh/disrupted)", never: true, topic: decision.NodeTopic("a")},
		{name: "Cluster Autoscaler, despite the annotation", pods: waiver, objects: tainted("a", "ToBeDeletedByClusterAutoscaler"),
			want: "taint ToBeDeletedByClusterAutoscaler", never: true},
		{name: "the policy names the taint", objects: tainted("a", "karpenter.sh/disrupted"), given: func(e *env) { e.proposal.DespiteDrain = true }},
	})
}
