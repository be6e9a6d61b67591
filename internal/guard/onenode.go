package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
)

var oneNodeAtATime = check{decision.CheckInFlight, admit, wholePlan, checkOneNodeAtATime}

func checkOneNodeAtATime(s *State, _ *Candidate) status {
	other := s.Moves.Consolidating()
	if other == "" {
		return status{}
	}
	return refuse(decision.Refusal{
		Routine: true, Until: "its pods are Ready", Wait: decision.On(decision.AnyOf(decision.TopicMoves, "")),
		Reason: fmt.Sprintf("node %s is being consolidated first", other),
	})
}
