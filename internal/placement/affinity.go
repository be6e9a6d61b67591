package placement

import (
	"slices"

	"github.com/reseat/reseat/internal/cluster"
)

// podAffinity is where other pods draw or repel the new one. Terminating pods still do.
type podAffinity struct {
	// needs holds the required affinity terms, and met the domains of the pods that satisfy all of them.
	needs []*cluster.Term
	met   []cluster.DomainCounts
	// first is set when no pod satisfies them but the new one would, which lets it start its group.
	first bool
	// avoids is by the new pod's anti-affinity, and shunned by that of others.
	avoids, shunned cluster.DomainCounts
	weights         cluster.DomainCounts
}

// hardAffinityWeight is how much another pod's required affinity draws a pod that it selects.
const hardAffinityWeight = 1

func countPodAffinity(c *cluster.Cluster, t *cluster.Template) podAffinity {
	var a podAffinity
	for i := range t.Terms {
		switch term := &t.Terms[i]; {
		case !term.Required():
			a.weights.AddAll(term.TopologyKey, c.CountSelected(term), signedWeight(term))
		case term.Anti:
			a.avoids.AddAll(term.TopologyKey, c.CountSelected(term), 1)
		default:
			a.needs = append(a.needs, term)
		}
	}
	for group, term := range c.TermsSelecting(t) {
		switch pods := c.CountGroup(group, term.TopologyKey); {
		case !term.Required():
			a.weights.AddAll(term.TopologyKey, pods, signedWeight(term))
		case term.Anti:
			a.shunned.AddAll(term.TopologyKey, pods, 1)
		default:
			a.weights.AddAll(term.TopologyKey, pods, hardAffinityWeight)
		}
	}
	if len(a.needs) == 0 {
		return a
	}
	meetsAll := func(other *cluster.Template) bool {
		return !slices.ContainsFunc(a.needs, func(term *cluster.Term) bool { return !c.TermSelects(term, other) })
	}
	partners := slices.DeleteFunc(slices.Collect(c.SelectedByTerm(a.needs[0])), func(pod *cluster.Pod) bool { return !meetsAll(pod.Template) })
	a.met, a.first = make([]cluster.DomainCounts, len(a.needs)), meetsAll(t)
	for i, term := range a.needs {
		for _, pod := range partners {
			if node := c.Node(pod.NodeName); node != nil && pod.HoldsRoom() {
				a.met[i].Add(term.TopologyKey, node.Node, 1)
			}
		}
		a.first = a.first && len(a.met[i]) == 0
	}
	return a
}

func signedWeight(term *cluster.Term) int64 {
	if term.Anti {
		return -term.Weight
	}
	return term.Weight
}

func (a *podAffinity) misfit(node *cluster.Node) misfit {
	for i, term := range a.needs {
		if !node.Labels.Has(term.TopologyKey) || (!a.first && a.met[i].At(node) == 0) {
			return affinityUnmet
		}
	}
	if a.avoids.At(node) > 0 {
		return antiAffinityUnmet
	}
	if a.shunned.At(node) > 0 {
		return shunned
	}
	return noMisfit
}

func (a *podAffinity) score(ranking Ranking) {
	if len(a.weights) == 0 {
		return
	}
	raw := make([]int64, len(ranking))
	for i := range ranking {
		raw[i] = a.weights.At(ranking[i].Node.Node)
	}
	least, most := slices.Min(raw), slices.Max(raw)
	for i := 0; i < len(raw) && most > least; i++ {
		ranking[i].Score += podAffinityWeight * int64(maxScore*(float64(raw[i]-least)/float64(most-least)))
	}
}

// Related reports whether a pod of the other template affects, from its whole
// domain, where a pod of t can go or would like to.
func Related(c *cluster.Cluster, t, other *cluster.Template) bool {
	selects := func(a, b *cluster.Template) bool {
		for i := range a.Terms {
			if c.TermSelects(&a.Terms[i], b) {
				return true
			}
		}
		return false
	}
	if selects(t, other) || selects(other, t) {
		return true
	}
	if t.Namespace != other.Namespace {
		return false
	}
	if len(t.Spread) > 0 {
		return slices.ContainsFunc(t.Spread, func(s cluster.Spread) bool { return s.Selects(other) })
	}
	// Default spreading counts an owner's pods or, where the owner has no selector, a Service's.
	return t.Workload == other.Workload || !t.SpreadByController()
}
