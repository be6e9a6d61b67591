package guard

import (
	"testing"

	"github.com/reseat/reseat/internal/decision"
)

func TestOneNodeAtATime(t *testing.T) {
	run(t, oneNodeAtATime, decision.CheckInFlight, []row{
		{name: "the first", plan: true},
		{name: "the second", plan: true, moves: fakeMoves{consolidating: "b"}, want: "node b is being consolidated first", topic: decision.AnyOf(decision.TopicMoves, "")},
		{name: "a single move", moves: fakeMoves{consolidating: "b"}},
	})
}
