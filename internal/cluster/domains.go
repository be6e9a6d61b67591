package cluster

// DomainCounts sums a number for each value of a few topology labels. The zero value is empty.
type DomainCounts []keyCounts

type keyCounts struct {
	key     string
	byValue map[string]int64
}

// Add adds n to the node's domain of a label. A node without the label has none.
func (d *DomainCounts) Add(key string, node *Node, n int64) {
	value, ok := node.Labels[key]
	if !ok {
		return
	}
	for _, counts := range *d {
		if counts.key == key {
			counts.byValue[value] += n
			return
		}
	}
	*d = append(*d, keyCounts{key, map[string]int64{value: n}})
}

// At sums the numbers of all the domains that the node is in.
func (d DomainCounts) At(node *Node) int64 {
	var sum int64
	for _, counts := range d {
		if value, ok := node.Labels[counts.key]; ok {
			sum += counts.byValue[value]
		}
	}
	return sum
}

// SpreadTally is one spread constraint, counted as the scheduler counts it.
type SpreadTally struct {
	*Spread
	// Counts holds the domains that have pods.
	Counts map[string]int

	cluster  *Cluster
	template *Template
	keys     []string
	skip     func(*Node) bool
}

// View says whether a detached pod counts in a spread.
type View uint8

// The views.
const (
	// SettledView counts its replacement alone.
	SettledView View = iota
	// SchedulerView counts both, as far as the detached pod's labels still match.
	SchedulerView
)

// Tally counts one of a template's constraints. Only nodes that have the labels
// of all the siblings of equal hardness count, and none that skip rejects.
func (c *Cluster) Tally(t *Template, spread *Spread, siblings []Spread, view View, skip func(*Node) bool) *SpreadTally {
	tally := &SpreadTally{Spread: spread, Counts: map[string]int{}, cluster: c, template: t, skip: skip}
	for i := range siblings {
		if siblings[i].Hard == spread.Hard {
			tally.keys = append(tally.keys, siblings[i].TopologyKey)
		}
	}
	for pod := range c.counted(t, spread, view) {
		if node := c.Node(pod.NodeName); node != nil && tally.Eligible(node.Node) {
			tally.Counts[node.Labels[spread.TopologyKey]]++
		}
	}
	return tally
}

// Labelled reports whether the node has every label that the count needs.
func (t *SpreadTally) Labelled(node *Node) bool {
	for _, key := range t.keys {
		if !node.Labels.Has(key) {
			return false
		}
	}
	return true
}

// Eligible reports whether the node and its pods count.
func (t *SpreadTally) Eligible(node *Node) bool {
	return t.Labelled(node) && t.includes(t.template.Rules, node) && (t.skip == nil || !t.skip(node))
}

// Empty lists, up to limit, the domains that have no pod and an eligible node that also passes usable.
func (t *SpreadTally) Empty(limit int, usable func(*Node) bool) []string {
	var empty []string
	for _, domain := range t.cluster.Domains(t.TopologyKey) {
		if len(empty) >= limit {
			break
		}
		if t.Counts[domain.Value] > 0 {
			continue
		}
		for _, node := range domain.Nodes {
			if t.Eligible(node.Node) && (usable == nil || usable(node.Node)) {
				empty = append(empty, domain.Value)
				break
			}
		}
	}
	return empty
}

// TooFewDomains reports whether minDomains is unmet, which makes the smallest count zero.
func (t *SpreadTally) TooFewDomains() bool {
	missing := t.MinDomains - len(t.Counts)
	return missing > 0 && len(t.Empty(missing, nil)) < missing
}
