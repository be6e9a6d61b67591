package planner

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/workload"
)

const (
	// sumsPerTest is how many comparisons of sums take as long as one test of the filters, and ratingEffort how many such tests it takes to prepare them.
	sumsPerTest  = 4
	ratingEffort = 100
)

// layout is where a search has put the pods so far. Sums choose a node, and the judge has the last word on it.
type layout struct {
	*Planner
	dimensions
	bins   []*bin
	byName map[string]*bin
	// moved holds the items that have a destination.
	moved map[types.UID]*item
	// fit chooses among the nodes for a pod that is steered. apart puts a node with none of its replicas first.
	fit   fit
	apart bool

	options []option
}

// option is a node that has room for a pod.
type option struct {
	*bin
	replicas int
	score    float64
}

func (p *Planner) newLayout(d dimensions) *layout {
	return &layout{Planner: p, dimensions: d, byName: map[string]*bin{}, moved: map[types.UID]*item{}, fit: tightest, apart: true}
}

// binFor adds a node that is not yet there, as one that takes no pods.
func (l *layout) binFor(node *cluster.NodeInfo, fillTo cluster.Percentages) *bin {
	if l.byName[node.Name] == nil {
		l.byName[node.Name] = newBin(l.dimensions, node, fillTo)
		l.bins = append(l.bins, l.byName[node.Name])
	}
	return l.byName[node.Name]
}

func (l *layout) newItem(pod *cluster.Pod, from *bin) *item {
	return &item{pod: pod, want: l.of(&pod.Requests), steered: l.judge.Steers(pod), from: from}
}

func (l *layout) assign(it *item, to *bin, crowds bool) {
	it.to, it.crowds, to.arrivals, l.moved[it.pod.UID] = to, crowds, append(to.arrivals, it), it
	to.free.add(it.want, -1)
}

func (l *layout) unassign(it *item) {
	if to := it.to; to != nil {
		to.free.add(it.want, 1)
		it.to, to.arrivals = nil, slices.DeleteFunc(to.arrivals, func(other *item) bool { return other == it })
		delete(l.moved, it.pod.UID)
	}
}

// failure is why a pod got no node.
type failure uint8

const (
	placed failure = iota
	// noRoom would be mended by another node, and ruledOut may not be.
	noRoom
	ruledOut
)

// place gives an item the best node that the judge accepts. Its own node must be closed in a what-if.
func (l *layout) place(it *item) failure {
	c := l.placer.Cluster
	pod := c.Current(it.pod)
	if pod == nil || !pod.Movable() {
		return placed // it has left by itself
	}
	replicas := l.replicasOf(pod)
	if l.rank(it, replicas); len(l.options) == 0 {
		return noRoom
	}
	whatIf := c.WhatIf()
	defer whatIf.Undo()
	supposed := l.supposeNeighbours(whatIf, pod)
	if it.steered && workload.For(pod.Workload.Kind).Timing != workload.WhenGone {
		whatIf.Evict(pod) // a nomination is tried at once, while the old pod still repels
	} else {
		whatIf.Vacate(pod)
	}
	l.placer.Work += ratingEffort + len(supposed)
	rate := l.judge.Rate(pod)
	var worse *bin
	for i := 0; rate != nil && i < len(l.options); i++ {
		if i == 1 { // mostly the first will do
			slices.SortFunc(l.options[1:], l.compare)
		}
		switch to := l.options[i].bin; l.rating(to, pod, supposed, rate) {
		case Good:
			l.assign(it, to, replicas[to] > 0)
			return placed
		case Worse:
			worse = cmp.Or(worse, to)
		}
	}
	if worse == nil {
		return ruledOut
	}
	l.assign(it, worse, true)
	return placed
}

// replicasOf counts the pod's other replicas on each node, as the layout has them.
func (l *layout) replicasOf(pod *cluster.Pod) (counts map[*bin]int) {
	for replica := range l.placer.Cluster.Workload(pod.Workload).Pods() {
		if l.placer.Work++; replica == pod || !replica.Settled() {
			continue
		}
		at := l.byName[replica.NodeName]
		if it := l.moved[replica.UID]; it != nil {
			at = it.to
		}
		if counts == nil {
			counts = map[*bin]int{}
		}
		counts[at]++
	}
	return counts
}

// rank fills options with the nodes that have room, the best one first.
func (l *layout) rank(it *item, replicas map[*bin]int) {
	score := l.fit
	switch {
	case it.steered:
	case l.placer.Config.MostAllocated:
		score = mostAllocated
	default:
		score = leastAllocated
	}
	l.placer.Work += len(l.bins) / sumsPerTest
	l.options = l.options[:0]
	for _, b := range l.bins {
		if !b.open || b.going || !b.free.covers(it.want) {
			continue
		}
		next := option{bin: b, score: score(b, it.want)}
		if replicas != nil && (l.apart || !it.steered) { // the scheduler spreads replicas by default
			next.replicas = replicas[b]
		}
		if l.options = append(l.options, next); l.compare(next, l.options[0]) < 0 {
			l.options[0], l.options[len(l.options)-1] = next, l.options[0]
		}
	}
}

func (*layout) compare(a, b option) int {
	switch {
	case a.replicas != b.replicas:
		return a.replicas - b.replicas
	case a.score != b.score:
		return cmp.Compare(a.score, b.score)
	}
	return cmp.Compare(a.name, b.name)
}

// supposeNeighbours makes the planned moves of the pods that draw or repel this one, and returns them.
func (l *layout) supposeNeighbours(whatIf *cluster.WhatIf, pod *cluster.Pod) (supposed map[*item]bool) {
	for _, neighbour := range placement.Neighbours(l.placer.Cluster, pod.Template) {
		if it := l.moved[neighbour.UID]; it != nil && !supposed[it] {
			if supposed == nil {
				supposed = map[*item]bool{}
			}
			supposed[it] = true
			whatIf.Vacate(neighbour)
			whatIf.Reserve(neighbour, it.to.name)
		}
	}
	return supposed
}

// rating asks the judge about a node that has all its planned arrivals, for their ports, volumes, devices and load.
func (l *layout) rating(b *bin, pod *cluster.Pod, supposed map[*item]bool, rate func(*cluster.NodeInfo) Rating) Rating {
	node := l.placer.Cluster.Node(b.name)
	if l.placer.Work++; node == nil || !pod.Admits(node.Node) {
		return Unfit
	}
	whatIf := l.placer.Cluster.WhatIf()
	defer whatIf.Undo()
	for _, it := range b.arrivals {
		if !supposed[it] {
			whatIf.Reserve(it.pod, b.name)
		}
	}
	l.placer.Work += 8 * len(b.arrivals)
	return rate(node)
}

func destinationsOf(items []*item) map[types.UID]string {
	destinations := make(map[types.UID]string, len(items))
	for _, it := range items {
		if it.to != nil {
			destinations[it.pod.UID] = it.to.name
		}
	}
	return destinations
}
