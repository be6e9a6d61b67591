package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
)

var parallelNodes = check{decision.CheckInFlight, admit, wholePlan, checkParallelNodes}

// checkParallelNodes has one consolidation under way at a time, since another might empty its destinations.
// Room for a Pending pod does not wait for that, and its strategy makes one at a time.
func checkParallelNodes(s *State, c *Candidate) status {
	first, moving := s.Moves.Consolidating()
	if first == "" || c.Drain.For != nil || (c.Drain.Queued && moving < c.Drain.Parallel) {
		return status{}
	}
	return refuse(decision.Refusal{
		Routine: true, Until: "its pods are Ready", Wait: decision.On(decision.AnyOf(decision.TopicMoves, "")),
		Reason: fmt.Sprintf("node %s is being consolidated first", first),
	})
}
