package strategies

import (
	"reflect"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
)

// need is one pod affinity term, and where its partners are.
type need struct {
	*cluster.Term
	// together holds the terms that a partner must all match. As in the scheduler, that is every required term for a required one.
	together []*cluster.Term
	near     cluster.DomainCounts
}

func (n *need) accepts(s *Scene, t *cluster.Template) bool {
	return !slices.ContainsFunc(n.together, func(term *cluster.Term) bool { return !s.Cluster.TermSelects(term, t) })
}

// partners finds the needs of templates, counting only some pods as partners.
type partners struct {
	scene    *Scene
	enforces func(*cluster.Term) bool
	counts   func(*cluster.Pod) bool
	// known spares counting again for each pod of a StatefulSet, whose labels give each a template of its own.
	known []knownNeeds
}

type knownNeeds struct {
	template *cluster.Template
	needs    []need
}

func (p *partners) needsOf(t *cluster.Template) []need {
	for _, k := range p.known {
		if k.template == t || reflect.DeepEqual(k.template.Terms, t.Terms) {
			return k.needs
		}
	}
	var needs []need
	var required []*cluster.Term
	for i := range t.Terms {
		if term := &t.Terms[i]; p.enforces(term) {
			if needs = append(needs, need{Term: term, together: []*cluster.Term{term}}); term.Required() {
				required = append(required, term)
			}
		}
	}
	for i := range needs {
		n := &needs[i]
		if n.Required() {
			n.together = required
		}
		for pod := range p.scene.Cluster.SelectedByTerm(n.Term) {
			if node := p.scene.Cluster.Node(pod.NodeName); node != nil && p.counts(pod) && n.accepts(p.scene, pod.Template) {
				n.near.Add(n.TopologyKey, node.Node, 1)
			}
		}
	}
	p.known = append(p.known, knownNeeds{t, needs})
	return needs
}

// meets reports whether the pod would have a partner, other than itself, if it were on the node.
func (p *partners) meets(n *need, pod *cluster.Pod, node *cluster.Node) bool {
	near := n.near.At(node)
	if near == 1 && p.counts(pod) && n.accepts(p.scene, pod.Template) && sameDomain(p.scene, n.TopologyKey, node, pod) {
		return false
	}
	return near > 0
}

// requiredWeight outweighs any sum of preferred terms, so that no preference is met at the price of a rule.
const requiredWeight = 1 << 24

func (n *need) weight() int64 {
	if n.Required() {
		return requiredWeight
	}
	return n.Weight
}

// unmet weighs the needs that the pod would have no partner for on the node.
func (p *partners) unmet(needs []need, pod *cluster.Pod, node *cluster.Node) (weight int64) {
	for i := range needs {
		if !p.meets(&needs[i], pod, node) {
			weight += needs[i].weight()
		}
	}
	return weight
}
