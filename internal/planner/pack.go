package planner

import (
	"cmp"
	"math"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// PackGoal asks for the fewest, or the cheapest, nodes in use.
type PackGoal struct {
	Candidates []Candidate
	// Destinations lists the nodes that may take pods. A candidate among them does so if it stays.
	Destinations []*cluster.NodeInfo
	FillTo       cluster.Percentages
	Prices       cluster.Prices
}

// Candidate is a node that may go, with the pods that would have to leave it.
type Candidate struct {
	*decision.Drain
	Quotas []*Quota
}

// Quota bounds how many of the candidates that share it go.
type Quota struct{ Most int }

// searchEffort bounds the tries at a better plan than the first. A small cluster's all fit in it, and a large one gets few.
const searchEffort = 20 * Slice

// Pack chooses the nodes that stay, and for each pod of the others a node among those. It returns the drains in the
// order of their turns. While done is false, call it again. goal is asked once.
//
// Of two plans it prefers the one that frees more, then the one that puts fewer replicas together, then the one with fewer moves.
func (p *Planner) Pack(goal func() PackGoal) (drains []*decision.Drain, done bool) {
	if p.packing == nil {
		if !p.judge.Open() {
			return nil, true
		}
		p.begin()
		p.packing = p.newPackSearch(goal())
	}
	if !p.run(p.packing) {
		return nil, false
	}
	return p.packing.best.drains, true
}

// candidate is a Candidate in a search.
type candidate struct {
	Candidate
	*bin
	items []*item
	// worth is what is gained when it goes.
	worth float64
}

// packing is the result of an attempt.
type packing struct {
	// going is by the index of the candidate.
	going          []bool
	worth          float64
	crowded, moves int
	drains         []*decision.Drain
}

func (a *packing) betterThan(b *packing) bool {
	if math.Abs(a.worth-b.worth) > 1e-9 {
		return a.worth > b.worth
	}
	return cmp.Or(cmp.Compare(a.crowded, b.crowded), cmp.Compare(a.moves, b.moves)) < 0
}

// packSearch makes one attempt after another, and keeps the best.
type packSearch struct {
	*layout
	// unjudged holds the candidates that the judge has yet to see. candidates holds the rest, the best to keep first.
	unjudged, candidates []*candidate
	// steered is set when Reseat chooses the node of any pod.
	steered bool
	// whatIf closes the nodes that go. It is nil between slices.
	whatIf *cluster.WhatIf

	attempt *attempt
	// starts gives the next attempt, or false when there is none left.
	starts func() (start, bool)
	best   *packing
	effort int
}

// start is how an attempt begins.
type start struct {
	going []bool
	style style
}

// style is one way to choose among the nodes that have room.
type style struct {
	fit   fit
	apart bool
}

var styles = []style{{evenest, true}, {tightest, true}, {leastAllocated, true}, {evenest, false}, {tightest, false}}

func (p *Planner) newPackSearch(goal PackGoal) *packSearch {
	c := p.placer.Cluster
	s := &packSearch{layout: p.newLayout(dimensionsOf(c, nil)), best: &packing{worth: -1}}
	for _, node := range goal.Destinations {
		s.binFor(node, goal.FillTo).open = true
	}
	var priced, sum float64
	for _, in := range goal.Candidates {
		node := c.Node(in.Node)
		next := &candidate{Candidate: in, bin: s.binFor(node, goal.FillTo), worth: math.NaN()}
		if price, known := goal.Prices.Of(node.Node); known && !in.Partial() {
			next.worth, priced, sum = price, priced+1, sum+price
		}
		s.unjudged = append(s.unjudged, next)
	}
	for _, next := range s.unjudged {
		if math.IsNaN(next.worth) {
			next.worth = cmp.Or(sum/max(1, priced), 1)
		}
		next.worth += 1e-6 // so that a node that costs nothing is still worth freeing
	}
	return s
}

func (s *packSearch) pause() {
	if s.whatIf != nil {
		s.whatIf.Undo()
		s.whatIf = nil
	}
}

func (s *packSearch) step() bool {
	began := s.placer.Work
	defer func() { s.effort += s.placer.Work - began }()
	switch {
	case len(s.unjudged) > 0:
		s.admit(s.unjudged[0])
		s.unjudged = s.unjudged[1:]
	case s.starts == nil:
		s.sortCandidates()
		s.starts = s.neighbourhood()
	case s.attempt == nil:
		next, ok := s.starts()
		if !ok {
			return false
		}
		s.attempt = s.newAttempt(next)
	case !s.attempt.step():
		if result := s.attempt.result(); result.betterThan(s.best) {
			s.best = result
			s.best.drains = s.attempt.drains()
		}
		s.attempt = nil
	}
	return true
}

// admit leaves a node whose pods are held as one that stays. A node that waits its turn is judged when that comes.
func (s *packSearch) admit(next *candidate) {
	c := s.placer.Cluster
	s.placer.Work += ratingEffort * len(next.Pods) / 2
	if c.Node(next.Node) == nil || slices.ContainsFunc(next.Pods, func(pod *cluster.Pod) bool { return c.Current(pod) == nil }) {
		return
	}
	if !next.Queued {
		if refusal := s.judge.Holds(next.Drain); refusal != nil {
			s.waits = append(s.waits, refusal.Wait)
			return
		}
	}
	for _, pod := range next.Pods {
		it := s.newItem(pod, next.bin)
		next.items, s.steered = append(next.items, it), s.steered || it.steered
	}
	s.candidates = append(s.candidates, next)
}

// sortCandidates puts first the nodes that give the most room for their price, and among equals those with the most pods.
func (s *packSearch) sortCandidates() {
	demand, supply := make(amounts, len(s.dimensions)), make(amounts, len(s.dimensions))
	for _, b := range s.bins {
		supply.add(b.size, 1)
	}
	supply[podCount] = 0 // every pod wants the same
	for _, next := range s.candidates {
		for _, it := range next.items {
			demand.add(it.want, 1)
			it.share = it.want.shareOf(supply)
		}
	}
	value := func(c *candidate) float64 {
		if len(c.items) == 0 {
			return math.Inf(-1) // an empty node takes no pods
		}
		room := math.Inf(1)
		for i, size := range c.size {
			if demand[i] > 0 && size > 0 {
				room = min(room, float64(size)/float64(demand[i]))
			}
		}
		// In steps of 5%, since nodes of one type differ a little.
		return math.Round(math.Log(room/c.worth) / 0.05)
	}
	values := map[*candidate]float64{}
	for _, next := range s.candidates {
		values[next] = value(next)
	}
	slices.SortFunc(s.candidates, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(len(b.items), len(a.items)), slices.Compare(a.free, b.free), cmp.Compare(b.name, a.name))
	})
}
