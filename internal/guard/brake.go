package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
)

var brake = check{decision.CheckBrake, everyStage, wholePlan, checkBrake}

// brakeMinimum keeps one or two failed nodes from stopping a small cluster.
const brakeMinimum = 3

// Braked reports whether so many nodes are down that evictions could only make it worse.
func (s *State) Braked() bool {
	notReady, inService := s.Cluster.Outage()
	return notReady >= brakeMinimum && notReady > scaled(s.Policy.Safety.MaxUnreadyNodes, inService, false)
}

func checkBrake(s *State, _ *Candidate) status {
	if !s.Braked() {
		return status{}
	}
	notReady, inService := s.Cluster.Outage()
	return refuse(decision.Refusal{
		Setting: "safety.maxUnreadyNodes", Until: "enough nodes are Ready again",
		Reason: fmt.Sprintf("the outage brake is on: %d of %d nodes are unready and hold pods, more than %s",
			notReady, inService, s.Policy.Safety.MaxUnreadyNodes.String()),
		Wait: decision.Wait{Line: decision.Limit(decision.CheckBrake)},
	})
}
