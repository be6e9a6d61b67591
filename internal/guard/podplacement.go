package guard

import (
	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/internal/cluster"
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
	case pod.NodeBound() && !pod.Finished() && ptr.Deref(c.Strategy.Evictor.NodeFit, false):
		return refuse(decision.Refusal{Never: true, Routine: true, Setting: "DefaultEvictor nodeFit", Reason: "it belongs to its node, so no other node fits it"})
	case pod.NodeBound() && c.Kind == decision.RequiredMove && stillWanted(s, pod):
		return refuse(decision.Refusal{
			Never: true, Wait: decision.On(decision.NodeTopic(pod.NodeName)), Reason: "its DaemonSet would create it again for the same node",
		})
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

// stillWanted reports whether a DaemonSet would make a pod for the node. It looks at labels and taints alone.
func stillWanted(s *State, pod *cluster.Pod) bool {
	node := s.Cluster.Node(pod.NodeName)
	return node != nil && pod.Admits(node.Node)
}
