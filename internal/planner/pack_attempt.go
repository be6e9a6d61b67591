package planner

import (
	"cmp"
	"slices"

	"github.com/reseat/reseat/internal/decision"
)

// attempt places the pods of the nodes that go. Where one finds no node, another node stays.
type attempt struct {
	*packSearch
	todo []*item
	// kept is set once a node that was to go has had to stay, and keptFor is the pod that the last was kept for.
	kept    bool
	keptFor *item
	// spares holds the nodes that stay and have yet to be tried for emptying, at the end.
	spares []*candidate
}

func (s *packSearch) newAttempt(from start) *attempt {
	s.fit, s.apart = from.style.fit, from.style.apart
	s.pause()
	for i, next := range s.candidates {
		next.going = from.going[i]
	}
	a := &attempt{packSearch: s}
	a.restart()
	return a
}

// restart takes the pods largest first or, where the scheduler places them, in the order in which it will see them.
func (a *attempt) restart() {
	a.kept, a.keptFor, a.todo = false, nil, nil
	for _, next := range a.candidates {
		for _, it := range next.items {
			a.unassign(it)
		}
	}
	for _, next := range a.inTurn() {
		a.todo = append(a.todo, next.items...)
	}
	if a.placer.Work += len(a.candidates) + len(a.todo); a.steered {
		slices.SortStableFunc(a.todo, byShare)
		a.spares = slices.Clone(a.candidates)
	}
}

func byShare(x, y *item) int {
	return cmp.Or(cmp.Compare(y.share, x.share), largestFirst(x.pod, y.pod))
}

// inTurn lists the nodes that go. With steering, the first are those that take the fewest moves. The scheduler
// fills nodes evenly, so without it they are those with the largest pods.
func (a *attempt) inTurn() []*candidate {
	going := slices.DeleteFunc(slices.Clone(a.candidates), func(c *candidate) bool { return !c.going })
	slices.SortFunc(going, func(x, y *candidate) int {
		order := 0
		if !a.steered && len(x.items) > 0 && len(y.items) > 0 {
			order = largestFirst(x.items[0].pod, y.items[0].pod)
		}
		return cmp.Or(order, cmp.Compare(len(x.items), len(y.items)), cmp.Compare(x.name, y.name))
	})
	return going
}

func (a *attempt) step() bool {
	if a.whatIf == nil {
		a.whatIf = a.placer.Cluster.WhatIf()
		for _, next := range a.candidates {
			a.setGoing(next, next.going)
		}
	}
	switch {
	case len(a.todo) > 0:
		it := a.todo[0]
		if !it.from.going {
			a.todo = a.todo[1:]
		} else if why := a.place(it); why == placed {
			a.todo = a.todo[1:]
		} else {
			a.keepFor(it, why)
		}
	case a.kept && !a.steered:
		a.restart() // the scheduler would have used those nodes from the start
	case a.kept && len(a.spares) > 0:
		last := len(a.spares) - 1
		a.tryEmptying(a.spares[last])
		a.spares = a.spares[:last]
	default:
		return false
	}
	return true
}

func (a *attempt) setGoing(c *candidate, going bool) {
	key := ""
	if c.going = going; going {
		key = c.Taint()
	}
	if node := a.placer.Cluster.Node(c.name); node != nil && node.Closing() != key {
		a.whatIf.Close(node, key, false)
	}
}

// keepFor has the best node stay that has room for the pod. If that is not enough, the pod's own does.
func (a *attempt) keepFor(it *item, why failure) {
	helps := func(c *candidate) bool {
		node := a.placer.Cluster.Node(c.name)
		return c.going && c.open && c.free.covers(it.want) && node != nil && it.pod.Admits(node.Node)
	}
	another := why == noRoom && a.keptFor != it
	keep := a.candidates[slices.IndexFunc(a.candidates, func(c *candidate) bool { return c.bin == it.from || (another && helps(c)) })]
	a.setGoing(keep, false)
	for _, own := range keep.items {
		a.unassign(own)
	}
	a.kept, a.keptFor = true, it
	a.placer.Work += len(a.candidates) / sumsPerTest
}

// tryEmptying has a node go after all, if its own pods and those that were planned for it fit elsewhere.
func (a *attempt) tryEmptying(c *candidate) {
	if c.going || len(c.items) == 0 {
		return
	}
	going := a.goingNow()
	going[slices.Index(a.candidates, c)] = true
	if a.placer.Work += len(a.bins); !a.allows(going) {
		return
	}
	arrivals := slices.Clone(c.arrivals)
	crowded := make([]bool, len(arrivals))
	for i, it := range arrivals {
		crowded[i] = it.crowds
		a.unassign(it)
	}
	displaced := slices.SortedStableFunc(slices.Values(slices.Concat(c.items, arrivals)), byShare)
	a.setGoing(c, true)
	if !slices.ContainsFunc(displaced, func(it *item) bool { return a.place(it) != placed }) {
		return
	}
	a.setGoing(c, false)
	for _, it := range displaced {
		a.unassign(it)
	}
	for i, it := range arrivals {
		a.assign(it, c.bin, crowded[i])
	}
}

func (a *attempt) goingNow() []bool {
	going := make([]bool, len(a.candidates))
	for i, next := range a.candidates {
		going[i] = next.going
	}
	return going
}

func (a *attempt) result() *packing {
	result := &packing{going: a.goingNow(), moves: len(a.moved)}
	for _, next := range a.candidates {
		if next.going {
			result.worth += next.worth
		}
	}
	for _, it := range a.moved {
		if it.crowds {
			result.crowded++
		}
	}
	return result
}

func (a *attempt) drains() (drains []*decision.Drain) {
	for _, next := range a.inTurn() {
		drain := *next.Drain
		drain.Destinations = destinationsOf(next.items)
		drains = append(drains, &drain)
	}
	return drains
}
