package planner

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
)

const (
	// never is the number of moves that a shortage needs when no moves make it up.
	never = math.MaxInt
	// The bounds on one node's search: the sets of pods that are put to the filters, and the steps that lead to them.
	mostSubsets = 32
	mostSteps   = 4000
)

// fewestMoves is a lower bound: each dimension by itself, made up by its largest pods.
func (s *roomSearch) fewestMoves(pods []*cluster.Pod, shortage amounts) (fewest int) {
	sizes := make([]int64, len(pods))
	for i, lacking := range shortage {
		if lacking <= 0 {
			continue
		}
		for j, pod := range pods {
			sizes[j] = pod.Room().Get(s.dimensions[i])
		}
		slices.Sort(sizes)
		n := 0
		for ; lacking > 0 && n < len(sizes); n++ {
			lacking -= sizes[len(sizes)-1-n]
		}
		if lacking > 0 {
			return never
		}
		fewest = max(fewest, n)
	}
	return fewest
}

// enough reports whether some of these pods, and at most so many, might be all that is in the way.
func (s *roomSearch) enough(node *cluster.NodeInfo, pods []*cluster.Pod, most int) bool {
	return len(pods) > 0 && s.fewestMoves(pods, s.shortage(node)) <= most && s.placer.FitsWithout(s.pending, node, pods)
}

// subsets yields sets of the pods without which the Pending one fits: the fewest first, and among those the smallest.
// Each is in the order of its moves.
func (s *roomSearch) subsets(node *cluster.NodeInfo, pods []*cluster.Pod, most int) iter.Seq[[]*cluster.Pod] {
	return func(yield func([]*cluster.Pod) bool) {
		if !s.enough(node, pods, most) {
			return
		}
		shortage := s.shortage(node)
		e := &enumeration{}
		for _, pod := range pods {
			e.pods = append(e.pods, sized{pod, s.of(pod.Room())})
		}
		slices.SortFunc(e.pods, func(a, b sized) int {
			return cmp.Or(cmp.Compare(b.room.shareOf(shortage), a.room.shareOf(shortage)), cmp.Compare(b.Priority, a.Priority), largestFirst(a.Pod, b.Pod), b.Ref().Compare(a.Ref()))
		})
		stopped := false
		e.visit = func(chosen []*cluster.Pod) bool {
			stopped = s.placer.FitsWithout(s.pending, node, chosen) && !yield(slices.SortedStableFunc(slices.Values(chosen), largestFirst))
			return !stopped
		}
		complete := true
		for n := max(1, s.fewestMoves(pods, shortage)); complete && n <= min(most, len(pods)); n++ {
			complete = e.choose(0, n, shortage)
		}
		if s.placer.Work += e.steps; complete || stopped {
			return
		}
		if needed := s.reprieve(node, e.pods); len(needed) > 0 && len(needed) <= most {
			e.visit(needed)
		}
	}
}

// reprieve takes all pods away and puts back each that can stay, as preemption does. It finds what no sum shows, such as a port or a device.
func (s *roomSearch) reprieve(node *cluster.NodeInfo, pods []sized) (needed []*cluster.Pod) {
	for _, pod := range pods {
		needed = append(needed, pod.Pod)
	}
	for i := len(needed) - 1; i >= 0; i-- {
		if fewer := slices.Delete(slices.Clone(needed), i, i+1); s.placer.FitsWithout(s.pending, node, fewer) {
			needed = fewer
		}
	}
	return needed
}

// sized is a pod with the room that it frees.
type sized struct {
	*cluster.Pod
	room amounts
}

// enumeration goes through the sets of pods whose sums make up a shortage.
type enumeration struct {
	// pods is largest first.
	pods           []sized
	chosen         []*cluster.Pod
	visit          func([]*cluster.Pod) bool
	steps, subsets int
}

// choose adds n of the pods from an index on. It is false once visit, or a bound, has ended the enumeration.
func (e *enumeration) choose(from, n int, shortage amounts) bool {
	if n == 0 {
		if slices.Max(shortage) > 0 {
			return true
		}
		e.subsets++
		return e.subsets <= mostSubsets && e.visit(e.chosen)
	}
	largest := make(amounts, len(shortage))
	for i := len(e.pods) - 1; i >= from; i-- {
		reachable := len(e.pods)-i >= n
		for d, room := range e.pods[i].room {
			largest[d] = max(largest[d], room)
			reachable = reachable && shortage[d] <= room+int64(n-1)*largest[d]
		}
		if e.steps++; e.steps > mostSteps {
			return false
		}
		if !reachable {
			continue
		}
		rest := slices.Clone(shortage)
		rest.add(e.pods[i].room, -1)
		e.chosen = append(e.chosen, e.pods[i].Pod)
		more := e.choose(i+1, n-1, rest)
		if e.chosen = e.chosen[:len(e.chosen)-1]; !more {
			return false
		}
	}
	return true
}
