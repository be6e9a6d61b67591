package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

var inScope = check{decision.CheckProtection, admit | start, eachPod, checkScope}

// checkScope is routine: a pod that a profile was never meant for is not held by it.
func checkScope(s *State, c *Candidate) status {
	if refusal := OutOfScope(s, c.Strategy, c.Pod); refusal != nil {
		return refuse(*refusal)
	}
	return status{}
}

// OutOfScope is why a profile may not move a pod, or nil. It waits for the object whose labels decide.
func OutOfScope(s *State, strategy *policy.Strategy, pod *cluster.Pod) *decision.Refusal {
	scope, topic := &strategy.Scope, decision.NodeTopic(pod.NodeName)
	var why *policy.Exclusion
	switch node := s.Cluster.Node(pod.NodeName); {
	case scope.Nodes != nil && node == nil:
		why = &policy.Exclusion{Key: "nodeSelector", Reason: fmt.Sprintf("it is on no node that matches %q", scope.Nodes)}
	case scope.Nodes != nil && !scope.HasNode(node.Node):
		why = &policy.Exclusion{Key: "nodeSelector", Reason: fmt.Sprintf("its node %s does not match %q", node.Name, scope.Nodes)}
	default:
		if why, topic = scope.Excludes(s.Cluster, pod), (decision.Topic{Kind: cluster.KindNamespace, Name: pod.Namespace}); why == nil {
			return nil
		}
	}
	return &decision.Refusal{
		Reason:  fmt.Sprintf("it is outside the scope of profile %s: %s", strategy.ID.Profile, why.Reason),
		Setting: "the profile's scope." + why.Key, Never: true, Routine: !why.Undecided, OutOfScope: !why.Undecided, Wait: decision.On(topic),
	}
}
