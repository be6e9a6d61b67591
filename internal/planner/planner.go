// Package planner finds the moves that reach a whole goal: the fewest nodes in use, or room for a Pending pod.
// It does no I/O, reads no clock and leaves the model as it found it. What it plans, the guard judges again move by move.
//
// A search works on sums of its own, and holds no what-if between its steps. So it can stop for fresher work and go on later.
package planner

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
)

// Slice is how many node tests one evaluation makes before it yields to fresher work: a few milliseconds.
const Slice = 40_000

// Judge is the guard, as one strategy's planner needs it.
type Judge interface {
	// Open is false while no node at all may be emptied, as in a pause.
	Open() bool
	// Holds returns what keeps a drain's pods on their node, wherever they would go, or nil. No what-if may be open.
	Holds(*decision.Drain) *decision.Refusal
	// Misplaces returns why the replacements would not land where that helps, or nil. No what-if may be open.
	Misplaces(*decision.Drain) *decision.Refusal
	// Steers reports whether Reseat chooses the node of a pod's replacement. If not, the scheduler does.
	Steers(*cluster.Pod) bool
	// Rate returns a test of nodes for the replacement of a pod that has left in a what-if, or nil if the pod cannot move.
	Rate(*cluster.Pod) func(*cluster.NodeInfo) Rating
}

// Rating is how well a node suits a replacement.
type Rating uint8

// The ratings.
const (
	// Unfit fails a filter, or sets a strategy back.
	Unfit Rating = iota
	// Worse goes against the pod's own preferences.
	Worse
	Good
)

// Planner holds the searches of one evaluation, which may span several slices, and their results.
type Planner struct {
	placer *placement.Placer
	judge  Judge
	// version is the model's when the first search began, and searching is set while one is unfinished.
	version   uint64
	searching bool
	// limit is the placer's work at which this slice ends.
	limit int

	packing *packSearch
	waits   []decision.Wait
	rooms   map[types.UID]*roomSearch
}

// New returns a Planner that counts its work in the placer's.
func New(placer *placement.Placer, judge Judge) *Planner {
	p := &Planner{placer: placer, judge: judge}
	p.NextSlice()
	return p
}

// NextSlice comes before each call of the strategy. A search that the call does not take up is no longer under way.
func (p *Planner) NextSlice() { p.searching, p.limit = false, p.placer.Work+Slice }

// Searching reports whether a search has yielded before its end. A nil Planner has none.
func (p *Planner) Searching() bool { return p != nil && p.searching }

// Outdated reports whether the cluster has changed since a search began.
func (p *Planner) Outdated() bool {
	return p != nil && p.begun() && p.version != p.placer.Cluster.Version()
}

// Waits returns what the nodes that a packing had to keep wait for. An empty one is never proposed, so no verdict tells.
func (p *Planner) Waits() []decision.Wait {
	if p == nil {
		return nil
	}
	return p.waits
}

func (p *Planner) begun() bool { return p.packing != nil || len(p.rooms) > 0 }

func (p *Planner) begin() {
	if !p.begun() {
		p.version = p.placer.Cluster.Version()
	}
}

// search is work that can be put down after any step.
type search interface {
	// step reports whether there is more to do.
	step() bool
	// pause leaves the model as it was.
	pause()
}

// run takes a search on until the slice is used up, and reports whether it has ended.
func (p *Planner) run(s search) bool {
	defer s.pause()
	for p.searching = false; s.step(); {
		if p.placer.Work++; p.placer.Work >= p.limit {
			p.searching = true
			return false
		}
	}
	return true
}
