package cluster

import (
	"slices"
	"strings"
)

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

// AddAll adds n for each pod that is counted in a domain of a label.
func (d *DomainCounts) AddAll(key string, pods map[string]int, n int64) {
	if len(pods) == 0 {
		return
	}
	i := slices.IndexFunc(*d, func(counts keyCounts) bool { return counts.key == key })
	if i < 0 {
		i, *d = len(*d), append(*d, keyCounts{key, make(map[string]int64, len(pods))})
	}
	for value, count := range pods {
		(*d)[i].byValue[value] += n * int64(count)
	}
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
	view     View
}

// View says whether a detached pod, and a node that is being emptied, count in a spread.
type View uint8

// The views.
const (
	// SettledView counts its replacement alone.
	SettledView View = iota
	// SchedulerView counts both, as far as the detached pod's labels still match.
	SchedulerView
	// RemainingView is SettledView without the nodes that are being consolidated.
	RemainingView
)

// tallyKey tells one template's tallies apart.
type tallyKey struct {
	template *Template
	// constraint is without its selector and owner. A default one's follow from the template, and own tells the others apart.
	constraint Spread
	own        *Spread
	keys       string
	view       View
}

// Tally counts one of a template's constraints, or of its DefaultSpread. Only nodes that have the labels of all the siblings of equal hardness count.
func (c *Cluster) Tally(t *Template, spread *Spread, siblings []Spread, view View) *SpreadTally {
	tally := &SpreadTally{Spread: spread, cluster: c, template: t, view: view}
	for i := range siblings {
		if siblings[i].Hard == spread.Hard {
			tally.keys = append(tally.keys, siblings[i].TopologyKey)
		}
	}
	key := tallyKey{template: t, constraint: *spread, keys: strings.Join(tally.keys, " "), view: view}
	if key.constraint.Selector, key.constraint.Owner = nil, nil; len(t.Spread) > 0 {
		key.own = spread
	}
	candidates := c.Selected(t.Namespace, spread.Selector)
	if spread.Owner != nil {
		candidates = c.Workload(t.Workload).Pods()
	}
	selected := ByTemplate(func(other *Template) bool {
		return other.Namespace == t.Namespace && (spread.Owner == nil || other.Workload == t.Workload) && spread.Selects(other)
	})
	tally.Counts = c.Count(key, candidates, func(pod *Pod) (string, bool) {
		if present := pod.Settled() || (view == SchedulerView && pod.StandsIn()); !present || !selected(pod) {
			return "", false
		}
		node := c.Node(pod.NodeName)
		if node == nil || !tally.Eligible(node.Node) {
			return "", false
		}
		return node.Labels[spread.TopologyKey], true
	})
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

// Keys lists those labels.
func (t *SpreadTally) Keys() []string { return t.keys }

// Eligible reports whether the node and its pods count.
func (t *SpreadTally) Eligible(node *Node) bool {
	return t.Labelled(node) && t.includes(t.template.Rules, node) && (t.view != RemainingView || !node.Consolidating())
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
