package guard

import (
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/forecast"
)

var podPlacement = check{decision.CheckPlacement, start, eachPod, checkPodPlacement}

// checkPodPlacement predicts where the replacement will land, and refuses a move that would not help.
func checkPodPlacement(s *State, c *Candidate) status {
	pod := c.Pod
	switch {
	case pod.NodeBound() && c.Kind == decision.OptionalMove:
		return refuse(decision.Refusal{Never: true, Routine: true, Reason: "it belongs to its node and would come back"})
	case pod.NodeBound() || pod.Finished() || pod.NodeName == "":
		return status{}
	}
	expected, overdue := s.Moves.Unreplaced(pod.Workload)
	prediction, refusal := s.Forecaster.Predict(forecast.Request{Proposal: c.Proposal, Strategy: c.Strategy, Unreplaced: expected + overdue, Explain: c.Explain})
	answer := status{prediction: &prediction}
	if refusal != nil {
		answer.refuse(*refusal)
	}
	return answer
}
