package strategies

import (
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// The Total methods give one target's share of a strategy's measure, for its gauge. They are here side by side,
// so that their units can be compared with the table in docs/observability.md.

// Total is the weight of the preferences that are not met.
func (n *nodeAffinity) Total(s *Scene, target cluster.Target) float64 {
	return totalOver(s, target, n.Cost)
}

// Total counts each untolerated taint once for each pod.
func (n *nodeTaints) Total(s *Scene, target cluster.Target) float64 {
	return totalOver(s, target, func(_ *Scene, pod *cluster.Pod) decision.Cost {
		if !n.covers(pod.Template) {
			return nil
		}
		return func(node *cluster.NodeInfo) float64 { return float64(n.violations(pod, node.Node)) }
	})
}

// Total counts the pods that tolerate a taint by key, and are on no node that has it.
func (t *toleratedNodes) Total(s *Scene, target cluster.Target) float64 {
	return totalOver(s, target, t.Cost)
}

// totalOver sums the costs of a target's pods where they are.
func totalOver(s *Scene, target cluster.Target, cost func(*Scene, *cluster.Pod) decision.Cost) (total float64) {
	pods := slices.Values(s.Cluster.PodsOn(target.Name))
	if target.Kind != cluster.KindNode {
		pods = s.Cluster.Workload(cluster.Ref(target)).Pods()
	}
	for pod := range pods {
		if node := s.Cluster.Node(pod.NodeName); node != nil && pod.Settled() && !pod.NodeBound() {
			if priced := cost(s, pod); priced != nil {
				total += priced(node)
			}
		}
	}
	return total
}

// Total counts the pods that share a domain with one that their anti-affinity selects.
func (a *antiAffinity) Total(s *Scene, target cluster.Target) float64 {
	return float64(len(a.Evaluate(s, target).Proposals))
}

// Total counts the pods that some other node would bring nearer to their partners.
func (a *podAffinity) Total(s *Scene, target cluster.Target) float64 {
	return float64(len(a.Evaluate(s, target).Proposals))
}

// Total counts the replicas beyond each node's even share.
func (d *duplicates) Total(s *Scene, target cluster.Target) (total float64) {
	var counted []*cluster.Template
	for _, group := range s.Cluster.Workload(cluster.Ref(target)).Groups {
		if !d.considers(group.Template) || slices.ContainsFunc(counted, func(t *cluster.Template) bool { return areTwins(t, group.Template) }) {
			continue
		}
		counted = append(counted, group.Template)
		set := twinsOf(s, group.Template)
		if limit := set.shareOf(s, group.Template).limit; limit > 0 {
			for _, here := range set.perNode {
				total += float64(max(0, here-limit))
			}
		}
	}
	return total
}

// Total is the fewest moves that would satisfy a workload's constraints.
func (p *spread) Total(s *Scene, target cluster.Target) (total float64) {
	var counted []*cluster.Template
	for _, group := range s.Cluster.Workload(cluster.Ref(target)).Groups {
		if !p.considers(s, group.Template) || slices.ContainsFunc(counted, func(t *cluster.Template) bool { return spreadAlike(s, t, group.Template) }) {
			continue
		}
		counted = append(counted, group.Template)
		for _, k := range p.skews(s, group.Template, group.Template) {
			total += float64(k.moves())
		}
	}
	return total
}

// Total counts the nodes in use.
func (h *highUtilization) Total(s *Scene, _ cluster.Target) (total float64) {
	for _, node := range s.Cluster.Nodes() {
		total += float64(rank(s.Nodes.Matches(node.Labels) && h.inUse(node)))
	}
	return total
}

// Total counts the Pending pods that want room.
func (m *makeRoom) Total(s *Scene, target cluster.Target) float64 {
	return float64(len(m.pending(s, slices.Collect(s.Cluster.Workload(cluster.Ref(target)).Pods()))))
}

// TotalTargets is the pool, since the targets depend on every node.
func (l *lowUtilization) TotalTargets() []cluster.Target { return []cluster.Target{cluster.Pool()} }

// Total sums the percentage points by which nodes are over their targets.
func (l *lowUtilization) Total(s *Scene, _ cluster.Target) (total float64) {
	m := newMeter(s, l.source)
	_, high := l.bounds(s, m)
	for _, node := range s.Cluster.Nodes() {
		if counted(s, m, node) {
			for _, name := range l.resources {
				total += max(0, m.node(node, name)-high[name])
			}
		}
	}
	return total
}
