package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
)

var settling = check{decision.CheckChurn, admit, wholePlan, checkSettling}

// checkSettling keeps a pod that one plan has just moved from being moved again by the next.
func checkSettling(s *State, c *Candidate) status {
	node := s.Cluster.Node(c.Drain.Node)
	if node == nil || c.Drain.For != nil || !decision.Settling(node, s.Now) {
		return status{}
	}
	return refuse(decision.Refusal{
		Reason: fmt.Sprintf("node %s has just received pods from another node, and they would move twice", node.Name),
		Wait:   decision.Wait{Time: node.Received.Add(decision.SettlesFor)},
	})
}
