package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
)

var maxInFlight = check{decision.CheckInFlight, start, eachPod, checkMaxInFlight}

func checkMaxInFlight(s *State, c *Candidate) status {
	inFlight, limit := s.Moves.InFlight(), s.Policy.Safety.MaxInFlight
	// A pod that has no node takes no slot: its eviction leaves no more pods Pending than before.
	if inFlight < limit || !c.Replaceable() || c.Pod.NodeName == "" {
		return status{}
	}
	return refuse(decision.Refusal{
		Setting: "safety.maxInFlight", Until: "a replacement has a node", Wait: decision.Wait{Line: decision.Limit(decision.CheckInFlight)},
		Reason: fmt.Sprintf("Reseat waits for %s to get a node, and maxInFlight is %d", decision.Count(inFlight, "replacement"), limit),
	})
}
