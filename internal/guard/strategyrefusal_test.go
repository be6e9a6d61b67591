package guard

import (
	"testing"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

func TestStrategyRefusal(t *testing.T) {
	refused := func(e *env) { e.proposal.Refusal = "its volume is still attached" }
	run(t, podRefusedByStrategy, decision.CheckProtection, []row{
		{name: "pod"},
		{name: "refused pod", given: refused, want: "its volume is still attached", never: true, topic: decision.AnyOf(cluster.KindClaim, "default")},
	})
	run(t, nodeRefusedByStrategy, decision.CheckProtection, []row{
		{name: "node", plan: true},
		{name: "refused node", plan: true, given: refused, want: "its volume is still attached", never: true},
	})
}
