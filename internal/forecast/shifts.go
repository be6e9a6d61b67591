package forecast

import (
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
)

// narrowWaitOfRanking is narrowWait for a refusal that stands while one node that would not do outscores all that would.
func (f *forecast) narrowWaitOfRanking(refusal *decision.Refusal, best []*cluster.NodeInfo) {
	watched, ok := f.fewGainers()
	if !ok {
		return
	}
	if i := slices.IndexFunc(best, func(node *cluster.NodeInfo) bool { return !f.own.lowers(node) }); i >= 0 {
		watched = append(watched, best[i])
	}
	// Scores are relative to the nodes that fit, so one more of those may reorder the others.
	for _, node := range f.cluster.Nodes() {
		if !placement.MayFit(f.Pod.Template, node) && f.Pod.CouldRun(node.Node) {
			if watched = append(watched, node); len(watched) > 2*few {
				return
			}
		}
	}
	f.narrowWait(refusal, watched)
}

// narrowWait lets a refusal that waits for the scores sleep through the pods that cannot lift it. Those that can are related to
// the pod, or are on its own node, on a watched one, on one that they leave without room, or on one that would now lower the measure.
func (f *forecast) narrowWait(refusal *decision.Refusal, watched []*cluster.NodeInfo) {
	if !f.readsOnlyNearby() {
		return
	}
	c, t, own := f.cluster, f.Pod.Template, f.cluster.Node(f.Pod.NodeName)
	var byRequests *measure // any other would keep its counts alive, and only a related pod changes it
	if f.own.locality == decision.RequestsOnNode {
		byRequests = f.own
	}
	refusal.Wait.Shifts = []decision.ShiftTest{func(other *cluster.Template, node *cluster.NodeInfo) bool {
		if other.Workload == t.Workload || placement.Related(c, t, other) || spreadsWith(other, t) {
			return true
		}
		return node != nil && (node == own || slices.Contains(watched, node) ||
			(!placement.MayFit(t, node) && t.CouldRun(node.Node)) || byRequests.lowers(node))
	}}
}

func spreadsWith(carrier, t *cluster.Template) bool {
	if carrier.Namespace != t.Namespace {
		return false
	}
	for i := range carrier.Spread {
		if carrier.Spread[i].Selects(t) {
			return true
		}
	}
	return false
}

// readsOnlyNearby reports whether the filters and measures of one node read only its own pods and those that placement.Related knows of.
func (f *forecast) readsOnlyNearby() bool {
	t := f.Pod.Template
	if f.own == nil || f.own.locality == decision.AnyPod || f.own.locality == decision.PodsOnNode || !placement.CanRemember(t) {
		return false
	}
	if slices.ContainsFunc(slices.Concat(f.others, f.outranked), func(m *measure) bool { return m.locality == decision.AnyPod }) {
		return false
	}
	// The rules of another workload or revision may count pods that the pod's own do not.
	foreign := func(g *cluster.Group) bool { return g.Workload != t.Workload || g.Revision != t.Revision }
	for group := range f.cluster.TermsSelecting(t) {
		if foreign(group) {
			return false
		}
	}
	return !slices.ContainsFunc(slices.Collect(f.cluster.Spreading(t)), func(g *cluster.Group) bool { return spreadsWith(g.Template, t) && foreign(g) })
}
