package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
)

var (
	workloadBackoff = check{decision.CheckBackoff, admit | start, eachPod, checkWorkloadBackoff}
	pendingBackoff  = check{decision.CheckBackoff, admit, wholePlan, checkPendingBackoff}
)

// checkPendingBackoff is about the pod that room would be made for.
func checkPendingBackoff(s *State, c *Candidate) status {
	if c.Drain.For == nil {
		return status{}
	}
	return checkWorkloadBackoff(s, &Candidate{Proposal: decision.Proposal{Pod: c.Drain.For}, Strategy: c.Strategy})
}

func checkWorkloadBackoff(s *State, c *Candidate) status {
	backoff, ok := s.Ledger.BackedOff(c.Strategy.ID, c.Pod, s.Now)
	if !ok {
		return status{}
	}
	return refuse(decision.Refusal{
		Setting: "safety.backoff, or change the pod template", Wait: decision.Wait{Time: backoff.Until},
		Reason: fmt.Sprintf("its workload backs off for %s, because its last eviction did not help: %s", backoff.Delay, backoff.Reason),
	})
}
