package strategies

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// byNode gives a strategy one target for each node.
type byNode struct{}

func (byNode) TargetOf(pod *cluster.Pod) cluster.Target { return cluster.NodeTarget(pod.NodeName) }

func (byNode) Targets(s *Scene) []cluster.Target {
	targets := make([]cluster.Target, 0, len(s.Cluster.Nodes())+1)
	for _, node := range s.Cluster.Nodes() {
		targets = append(targets, cluster.NodeTarget(node.Name))
	}
	return targets
}

// byWorkload gives a strategy one target for each workload.
type byWorkload struct{}

func (byWorkload) TargetOf(pod *cluster.Pod) cluster.Target { return cluster.Target(pod.Workload) }

func workloadsWhere(s *Scene, matters func(*cluster.Group) bool) []cluster.Target {
	var targets []cluster.Target
	for _, workload := range s.Cluster.Workloads() {
		if slices.ContainsFunc(workload.Groups, matters) {
			targets = append(targets, cluster.Target(workload.Ref))
		}
	}
	return targets
}

func onNode(name string) Reach { return Reach{Targets: []cluster.Target{cluster.NodeTarget(name)}} }

func (r *Reach) add(target cluster.Target) {
	if !slices.Contains(r.Targets, target) {
		r.Targets = append(r.Targets, target)
	}
}

// judgeNode asks judge about each movable pod in scope on a working node.
// Required moves come first, then the pods that are least missed.
func judgeNode(s *Scene, name string, in scope, judge func(*cluster.Pod, *cluster.NodeInfo) *decision.Proposal) Result {
	var result Result
	node := s.working(name)
	if node == nil {
		return result
	}
	for _, pod := range node.Pods {
		if !pod.Movable() || !in.covers(pod.Template) {
			continue
		}
		result.Examined++
		if proposal := judge(pod, node); proposal != nil {
			result.Proposals = append(result.Proposals, *proposal)
		}
	}
	slices.SortFunc(result.Proposals, requiredFirst)
	return result
}

func requiredFirst(a, b decision.Proposal) int {
	return cmp.Or(cmp.Compare(rank(a.Kind == decision.OptionalMove), rank(b.Kind == decision.OptionalMove)), leastMissed(a.Pod, b.Pod))
}

// leastMissed is upstream's priority order, made total so that a plan is repeatable.
func leastMissed(a, b *cluster.Pod) int {
	qos := func(p *cluster.Pod) int {
		return rank(p.QoS == corev1.PodQOSBurstable) + 2*rank(p.QoS == corev1.PodQOSGuaranteed)
	}
	return cmp.Or(
		cmp.Compare(a.Priority, b.Priority),
		cmp.Compare(qos(a), qos(b)),
		cmp.Compare(rank(a.Marks.Has(cluster.MarkPreferNoEviction)), rank(b.Marks.Has(cluster.MarkPreferNoEviction))),
		cmp.Compare(rank(a.Ready), rank(b.Ready)),
		byName(a, b),
	)
}

func byName(a, b *cluster.Pod) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// rank is 1 for true, which sorts last.
func rank(b bool) int {
	if b {
		return 1
	}
	return 0
}

// groupsOf returns the groups of a target that is a workload.
func groupsOf(s *Scene, target cluster.Target) []*cluster.Group {
	if w := s.Cluster.Workload(cluster.Ref(target)); w != nil {
		return w.Groups
	}
	return nil
}
