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
	scope := &strategy.Scope
	outside := func(key, why string, topics ...decision.Topic) *decision.Refusal {
		return &decision.Refusal{
			Reason:  fmt.Sprintf("it is outside the scope of profile %s: %s", strategy.ID.Profile, why),
			Setting: "the profile's scope." + key, Never: true, Routine: true, Wait: decision.On(topics...),
		}
	}
	if scope.Nodes != nil {
		switch node := s.Cluster.Node(pod.NodeName); {
		case node == nil:
			return outside("nodeSelector", fmt.Sprintf("it is on no node that matches %q", scope.Nodes), decision.NodeTopic(pod.NodeName))
		case !scope.Nodes.Matches(node.Labels):
			return outside("nodeSelector", fmt.Sprintf("its node %s does not match %q", node.Name, scope.Nodes), decision.NodeTopic(node.Name))
		}
	}
	if scope.Namespaces != nil {
		topic := decision.Topic{Kind: cluster.KindNamespace, Name: pod.Namespace}
		switch ns := cluster.Find[*cluster.Namespace](s.Cluster, cluster.KindNamespace, "", pod.Namespace); {
		case ns == nil:
			refusal := outside("namespaceSelector", fmt.Sprintf("namespace %s cannot be read, so it may not match %q", pod.Namespace, scope.Namespaces), topic)
			refusal.Routine = false
			return refusal
		case !scope.Namespaces.Matches(ns.Labels):
			return outside("namespaceSelector", fmt.Sprintf("namespace %s does not match %q", pod.Namespace, scope.Namespaces), topic)
		}
	}
	if scope.Pods != nil && !scope.Pods.Matches(pod.Labels) {
		return outside("podSelector", fmt.Sprintf("its labels do not match %q", scope.Pods))
	}
	return nil
}
