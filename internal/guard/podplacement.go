package guard

import (
	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/forecast"
	"github.com/reseat/reseat/internal/workload"
)

var podPlacement = check{decision.CheckPlacement, start, eachPod, checkPodPlacement}

// checkPodPlacement predicts where the replacement will land, and refuses a move that would not help.
func checkPodPlacement(s *State, c *Candidate) status {
	pod := c.Pod
	switch {
	case pod.NodeBound() && c.Kind == decision.OptionalMove:
		return refuse(decision.Refusal{Never: true, Routine: true, Reason: "it is a DaemonSet or static pod, and would come back to the same node"})
	case pod.NodeBound() && !pod.Finished() && ptr.Deref(c.Strategy.Evictor.NodeFit, false):
		return refuse(decision.Refusal{Never: true, Routine: true, Setting: "DefaultEvictor nodeFit", Reason: "it is a DaemonSet or static pod, so no other node fits it"})
	case pod.NodeBound() && c.Kind == decision.RequiredMove && workload.Of(s.Cluster, pod.Workload).WantsPodOn(pod):
		return refuse(decision.Refusal{
			Never: true, Wait: decision.On(decision.NodeTopic(pod.NodeName)), Reason: "its DaemonSet would create it again for the same node",
		})
	case pod.NodeBound() || pod.Finished() || pod.NodeName == "":
		return status{}
	}
	expected, overdue := s.Moves.Unreplaced(pod.Workload)
	prediction, refusal := s.Forecaster.Predict(forecast.Request{
		Proposal: c.Proposal, Strategy: c.Strategy, Unreplaced: expected + overdue, Surge: c.method.surges(), NoSteering: noSteering(s, c.Strategy, pod), Explain: c.Explain,
	})
	answer := status{prediction: &prediction}
	if refusal != nil && c.method.surges() {
		c.method.obstacle = new(*refusal)
		c.method.obstacle.Check, c.method.obstacle.Reason = decision.CheckPlacement, "while the pod still runs, "+refusal.Reason
	}
	if refusal != nil {
		answer.refuse(*refusal)
	}
	return answer
}
