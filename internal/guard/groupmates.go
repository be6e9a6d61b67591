package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

var groupMates = check{decision.CheckProtection, everyStage, eachPod, checkGroupMates}

// checkGroupMates holds a pod for the sake of another that would restart with it.
func checkGroupMates(s *State, c *Candidate) status {
	for _, mate := range workload.RestartsWith(s.Cluster, c.Pod) {
		other := Candidate{Proposal: decision.Proposal{Kind: c.Kind, Pod: mate}, Strategy: c.Strategy}
		for _, k := range []*check{&inScope, &untouchable, &optedOut, &doNotDisrupt, &rollout} {
			if refusals := k.apply(s, &other).refusals; len(refusals) > 0 {
				refusals[0].Reason = fmt.Sprintf("its LeaderWorkerSet group would restart, and pod %s must stay: %s", mate.Key(), refusals[0].Reason)
				if refusals[0].OutOfScope { // this pod is the profile's own, so that is news
					refusals[0].OutOfScope, refusals[0].Routine = false, false
				}
				return refuse(refusals[0])
			}
		}
	}
	return status{}
}
