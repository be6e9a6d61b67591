package request

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/strategies"
)

// Drains is the strategy that moves every pod off the nodes that operators have asked to drain.
type Drains struct{ unprompted }

// Targets implements strategies.Strategy, as the methods below do.
func (Drains) Targets(s *strategies.Scene) (targets []cluster.Target) {
	for _, node := range s.Cluster.Nodes() {
		if node.Draining() {
			targets = append(targets, cluster.NodeTarget(node.Name))
		}
	}
	return targets
}

// TargetOf is the pod's node.
func (Drains) TargetOf(pod *cluster.Pod) cluster.Target { return cluster.NodeTarget(pod.NodeName) }

// Explain has one answer.
func (Drains) Explain(*strategies.Scene, *cluster.Pod) string { return "its node is not being drained" }

// Concerns names the node whose drain a change bears on, or nothing.
func (Drains) Concerns(c *cluster.Cluster, change cluster.Change) string {
	if old, node := change.Nodes(); old.Draining() || node.Draining() {
		return change.Ref().Name
	}
	if _, pod := change.Pods(); pod != nil && pod.Movable() {
		if node := c.Node(pod.NodeName); node != nil && node.Draining() {
			return node.Name
		}
	}
	return ""
}

// Evaluate proposes the largest pod first, while there is most room for it.
func (Drains) Evaluate(s *strategies.Scene, target cluster.Target) (result strategies.Result) {
	node := s.Cluster.Node(target.Name)
	if node == nil || !node.Draining() {
		return result
	}
	for _, pod := range node.Pods {
		if pod.Movable() && !pod.NodeBound() {
			result.Proposals = append(result.Proposals, decision.Proposal{
				Kind: decision.RequiredMove, Pod: pod, LosesLocalData: node.Drain.LosesLocalData, Reason: fmt.Sprintf("node %s is being drained", node.Name),
			})
		}
	}
	slices.SortFunc(result.Proposals, func(a, b decision.Proposal) int {
		x, y := a.Pod, b.Pod
		return cmp.Or(cmp.Compare(y.Requests.CPU, x.Requests.CPU), cmp.Compare(y.Requests.Memory, x.Requests.Memory), x.Ref().Compare(y.Ref()))
	})
	result.Examined = len(result.Proposals)
	return result
}
