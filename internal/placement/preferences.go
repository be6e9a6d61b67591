package placement

import (
	"fmt"
	"math"

	"github.com/reseat/reseat/internal/cluster"
)

// WorseThan returns a test that says how a node is worse for the new pod than another, by the pod's own soft rules, or
// nothing. Default spreading and resource scores are the scheduler's, and do not count. With no other node, only taints do.
func (cycle *CycleState) WorseThan(from *cluster.Node) func(*cluster.Node) string {
	c, t := cycle.placer.Cluster, cycle.template
	var weights cluster.DomainCounts
	var spreads []spreadLimit
	if from != nil {
		weights, spreads = preferredNeighbours(c, t), softSpreads(c, t, from)
	}
	return func(node *cluster.Node) string {
		switch {
		case softTaints(t, node) > 0:
			return "it has a PreferNoSchedule taint that the pod does not tolerate"
		case from == nil:
		case t.Preference(node) < t.Preference(from):
			return "the pod's preferred node affinity is better met where it is"
		case weights.At(node) < weights.At(from):
			return "the pod's preferred pod affinity or anti-affinity is better met where it is"
		}
		if broken := firstBroken(spreads, node); broken != nil {
			return fmt.Sprintf("the pod's own spread over %s would be worse", broken.TopologyKey)
		}
		return ""
	}
}

// preferredNeighbours sums the pod's own preferred terms over the settled view, which the old pod has left.
func preferredNeighbours(c *cluster.Cluster, t *cluster.Template) (weights cluster.DomainCounts) {
	for i := range t.Terms {
		term := &t.Terms[i]
		if term.Required() {
			continue
		}
		for pod := range c.SelectedByTerm(term) {
			if node := c.Node(pod.NodeName); node != nil && pod.Settled() {
				weights.Add(term.TopologyKey, node.Node, signedWeight(term))
			}
		}
	}
	return weights
}

// softSpreads allows a domain that keeps the constraint, or is no more crowded than the one that the pod leaves.
func softSpreads(c *cluster.Cluster, t *cluster.Template, from *cluster.Node) (spreads []spreadLimit) {
	for i := range t.Spread {
		constraint := &t.Spread[i]
		if value, labelled := from.Labels[constraint.TopologyKey]; !constraint.Hard && labelled {
			tally := c.Tally(t, constraint, t.Spread, cluster.SettledView)
			spreads = append(spreads, spreadLimit{tally, max(tally.Counts[value], smallestDomain(tally)+constraint.MaxSkew-1)})
		}
	}
	return spreads
}

// smallestDomain is the count that skew is measured from.
func smallestDomain(tally *cluster.SpreadTally) int {
	if len(tally.Counts) == 0 || tally.TooFewDomains() || len(tally.Empty(1, nil)) > 0 {
		return 0
	}
	smallest := math.MaxInt
	for _, count := range tally.Counts {
		smallest = min(smallest, count)
	}
	return smallest
}
