package strategies

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reseat/reseat/internal/cluster"
)

// skew measures one spread constraint by the fewest moves that would satisfy it.
// Unlike largest minus smallest, that falls with every useful move.
type skew struct {
	*cluster.SpreadTally
	// sizes counts the domains that hold each number of pods.
	sizes          map[int]int
	domains, total int
	empty          []string
	// fromZero is set when minDomains is unmet, so that skew is measured from zero.
	fromZero bool
	receives func(*cluster.Node) bool
	// relieved holds the answers of relievedBy.
	relieved map[int]bool
	// text is what String returns, once that has been asked for.
	text string
}

// newSkew counts as the scheduler does, but leaves out an empty domain that could run neither the pod nor one of its peers.
func newSkew(s *Scene, t *cluster.Template, spread *cluster.Spread, siblings []cluster.Spread, peers ...*cluster.Template) *skew {
	k := &skew{
		SpreadTally: s.Cluster.Tally(t, spread, siblings, cluster.RemainingView),
		sizes:       map[int]int{},
		receives: func(node *cluster.Node) bool {
			return s.Open(node) && (t.CouldRun(node) || slices.ContainsFunc(peers, func(peer *cluster.Template) bool { return peer.CouldRun(node) }))
		},
	}
	for _, count := range k.Counts {
		k.sizes[count]++
		k.total += count
	}
	// Once there are more domains than pods, further ones change nothing.
	k.empty = k.Empty(k.total+2, k.receives)
	k.sizes[0] = len(k.empty)
	k.domains, k.fromZero = len(k.Counts)+k.sizes[0], k.TooFewDomains()
	return k
}

// moves is the fewest moves that bring every domain within maxSkew of the smallest.
func (k *skew) moves() int {
	if k.domains == 0 {
		return 0
	}
	highest := k.total / k.domains
	lowest := max(0, (k.total+k.domains-1)/k.domains-k.MaxSkew)
	if k.fromZero {
		lowest, highest = 0, 0
	}
	fewest := k.total
	for floor := lowest; floor <= highest; floor++ {
		over, under := 0, 0
		for size, domains := range k.sizes {
			over += domains * max(0, size-floor-k.MaxSkew)
			under += domains * max(0, floor-size)
		}
		fewest = min(fewest, max(over, under))
	}
	return fewest
}

// resize takes one domain from one size to another.
func (k *skew) resize(from, to int) {
	k.sizes[from]--
	k.sizes[to]++
	k.total += to - from
}

// relievedBy reports whether a move from a domain of that size to the smallest would help.
func (k *skew) relievedBy(size int) bool {
	relieved, known := k.relieved[size]
	if !known {
		if k.relieved == nil {
			k.relieved = map[int]bool{}
		}
		relieved = k.tryMoveFrom(size)
		k.relieved[size] = relieved
	}
	return relieved
}

func (k *skew) tryMoveFrom(size int) bool {
	smallest := size
	for other, domains := range k.sizes {
		if domains > 0 {
			smallest = min(smallest, other)
		}
	}
	if size-smallest < 2 {
		return false
	}
	before := k.moves()
	k.resize(size, size-1)
	k.resize(smallest, smallest+1)
	after := k.moves()
	k.resize(smallest+1, smallest)
	k.resize(size-1, size)
	return after < before
}

// withPodOn returns the moves that would be needed with one more pod on a node.
func (k *skew) withPodOn(s *Scene) func(*cluster.Node) int {
	const uncounted, newDomain = -1, -2
	known := map[int]int{}
	return func(node *cluster.Node) int {
		value := node.Labels[k.TopologyKey]
		size := k.Counts[value]
		if !k.Eligible(node) {
			size = uncounted
		} else if size == 0 && !k.receives(node) && !k.open(s, value) {
			size = newDomain
		}
		moves, ok := known[size]
		if ok {
			return moves
		}
		trial := *k
		trial.sizes = maps.Clone(k.sizes)
		switch size {
		case uncounted:
		case newDomain:
			trial.domains++
			trial.sizes[0]++
			trial.resize(0, 1)
		default:
			trial.resize(size, size+1)
		}
		known[size] = trial.moves()
		return known[size]
	}
}

// open reports whether some node of a domain could take the pod.
func (k *skew) open(s *Scene, value string) bool {
	for _, domain := range s.Cluster.Domains(k.TopologyKey) {
		if domain.Value == value {
			return slices.ContainsFunc(domain.Nodes, func(n *cluster.NodeInfo) bool { return k.Eligible(n.Node) && k.receives(n.Node) })
		}
	}
	return false
}

// String gives the counts, such as "the spread over topology.kubernetes.io/zone is a=4, b=0, and maxSkew is 1".
func (k *skew) String() string {
	if k.text != "" {
		return k.text
	}
	const shown = 6
	type domain struct {
		value string
		pods  int
	}
	largest := shortlist[domain]{limit: shown, compare: func(a, b domain) int {
		if a.pods != b.pods {
			return b.pods - a.pods
		}
		return strings.Compare(a.value, b.value)
	}}
	for value, pods := range k.Counts {
		largest.add(domain{value, pods})
	}
	var parts []string
	for _, d := range largest.sorted() {
		parts = append(parts, fmt.Sprintf("%s=%d", d.value, d.pods))
	}
	if largest.cut {
		parts = append(parts, fmt.Sprintf("%d more", len(k.Counts)-shown))
	}
	for _, value := range k.empty[:min(shown/2, len(k.empty))] {
		parts = append(parts, value+"=0")
	}
	if len(k.empty) > shown/2 {
		parts = append(parts, "more at 0")
	}
	k.text = fmt.Sprintf("the spread over %s is %s, and maxSkew is %d", k.TopologyKey, strings.Join(parts, ", "), k.MaxSkew)
	return k.text
}
