package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
)

var onePlanANode = check{decision.CheckInFlight, admit, wholePlan, checkOnePlanANode}

// checkOnePlanANode covers the time in which a node has a plan, but does not show its taint yet.
func checkOnePlanANode(s *State, c *Candidate) status {
	if planned, queued := s.Moves.Planned(c.Drain.Node); !planned || (queued && c.Drain.Queued) {
		return status{}
	}
	return refuse(decision.Refusal{
		Routine: true, Until: "that plan has ended", Wait: decision.On(decision.AnyOf(decision.TopicMoves, ""), decision.NodeTopic(c.Drain.Node)),
		Reason: fmt.Sprintf("node %s is part of another plan", c.Drain.Node),
	})
}
