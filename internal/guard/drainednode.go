package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

var drainedNode = check{decision.CheckProtection, admit | start, eachPod, checkDrainedNode}

// checkDrainedNode leaves a node to the controller that is draining it.
func checkDrainedNode(s *State, c *Candidate) status {
	node := s.Cluster.Node(c.Pod.NodeName)
	if node == nil || c.DespiteDrain {
		return status{}
	}
	taint := node.FindTaint((*cluster.Taint).Drains)
	if taint == nil {
		return status{}
	}
	return refuse(c.protection(fmt.Sprintf("another controller is draining node %s (taint %s)", node.Name, taint.Key),
		"name the taint in RemovePodsViolatingNodeTaints' includedTaints", decision.NodeTopic(node.Name)))
}
