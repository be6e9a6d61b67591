package guard

import (
	"testing"

	"github.com/reseat/reseat/internal/decision"
)

func TestParallelNodes(t *testing.T) {
	queued := func(parallel int) func(*env) {
		return func(e *env) { e.proposal.Drain.Queued, e.proposal.Drain.Parallel = true, parallel }
	}
	busy := fakeMoves{consolidating: "b"}
	run(t, parallelNodes, decision.CheckInFlight, []row{
		{name: "the first", plan: true},
		{name: "the second", plan: true, moves: busy, want: "node b is being consolidated first", topic: decision.AnyOf(decision.TopicMoves, "")},
		{name: "no turn is free", plan: true, moves: busy, given: queued(1), want: "node b is being consolidated first"},
		{name: "a turn is free", plan: true, moves: busy, given: queued(2)},
		{name: "room for a Pending pod", plan: true, moves: busy, given: func(e *env) { e.proposal.Drain.For = e.pod("web-2") }},
		{name: "a single move", moves: busy},
	})
}
