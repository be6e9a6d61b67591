package guard

import (
	"testing"

	"github.com/reseat/reseat/internal/decision"
)

func TestOnePlanANode(t *testing.T) {
	run(t, onePlanANode, decision.CheckInFlight, []row{
		{name: "another node has one", plan: true, moves: fakeMoves{consolidating: "b"}},
		{name: "it has one", plan: true, moves: fakeMoves{consolidating: "a"}, want: "node a is part of another plan", topic: decision.NodeTopic("a")},
	})
}
