package whatif

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

// cordon closes all nodes before the first eviction, as kubectl drain does.
func (p *play) cordon() {
	for _, name := range p.Drained {
		p.fake.Apply(p.Cluster.Node(name).With(func(n *cluster.Node) {
			if n.Unschedulable = true; n.CordonTaint() == nil {
				n.Taints = append(n.Taints, cluster.Taint{Taint: corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}})
			}
		}))
	}
}

// evict asks once for each pod on the drained nodes, and reports whether any went. Blocked then holds the rest.
func (p *play) evict() (evicted bool) {
	p.Blocked = nil
	budgets := map[cluster.Ref]*cluster.Budget{}
	for _, name := range p.Drained {
		for _, pod := range p.livePods(name) {
			// One that tolerates the cordon may have come back, and kubectl does not look again.
			if pod.NodeBound() || pod.Simulated {
				continue
			}
			if refusing := p.refusing(pod, budgets); len(refusing) > 0 {
				p.Blocked = append(p.Blocked, Blocked{pod, refusing})
				continue
			}
			p.stop(pod)
			evicted = true
		}
	}
	return evicted
}

// refusing answers as the Eviction API does. counted holds the budgets' status in this round, less what it has spent.
func (p *play) refusing(pod *cluster.Pod, counted map[cluster.Ref]*cluster.Budget) []*cluster.Budget {
	pdbs := p.Cluster.Budgets(pod.Template)
	if pod.Phase == corev1.PodPending || len(pdbs) == 0 {
		return nil
	}
	if len(pdbs) > 1 {
		return pdbs
	}
	pdb := counted[pdbs[0].Ref()]
	if pdb == nil {
		pdb = new(*p.fake.Recount(pdbs[0]))
		counted[pdb.Ref()] = pdb
	}
	switch {
	case !pod.Ready && (pdb.AlwaysAllowUnready || (pdb.CurrentHealthy >= pdb.DesiredHealthy && pdb.DesiredHealthy > 0)):
	case pdb.Allowed > 0:
		pdb.Allowed--
	default:
		return []*cluster.Budget{pdb}
	}
	return nil
}
