package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
)

var nodeBackoff = check{decision.CheckBackoff, admit, wholePlan, checkNodeBackoff}

func checkNodeBackoff(s *State, c *Candidate) status {
	node := c.Drain.Node
	if hold, ok := s.Ledger.GivenUp(node, s.Now); ok {
		return refuse(decision.Refusal{
			Setting: "safety.backoff", Wait: decision.Wait{Time: hold.Until},
			Reason: fmt.Sprintf("the last plan for node %s was given up: %s", node, hold.Reason),
		})
	}
	if hold, ok := s.Ledger.Exhausted(node, s.Cluster); ok {
		return refuse(decision.Refusal{
			Until: "the number of nodes or replicas changes", Wait: decision.On(decision.AnyOf(decision.TopicScores, "")),
			Reason: fmt.Sprintf("a plan for node %s was given up %d times with the same %s: %s", node, hold.Strikes, hold.Revision, hold.Reason),
		})
	}
	return status{}
}
