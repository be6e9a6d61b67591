package triggers

import (
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/placement"
)

const (
	// recheckBudget is how many node tests a second rechecks may use, which is a few
	// percent of a core. A busy cluster changes some score all the time.
	recheckBudget = 1_000_000
	// recheckOverhead is what any evaluation counts as, in node tests.
	recheckOverhead = 1000
)

// rechecks is the work that a change has made worth another look.
type rechecks struct {
	keys   []Key
	causes map[Key]*cause
	// openings holds the nodes that may have room for a waiting template.
	openings []*opening
	// shifts holds the pods' changes that the narrow waits have yet to be tested against.
	shifts []shift

	budget       *rate.Limiter
	blockedUntil time.Time
}

// opening offers one node to the waiting keys, one at a time, for as long as their templates fit it.
type opening struct {
	node    string
	started bool
	rooms   []*room
	// keys is what is left of the keys that wait for template.
	template *cluster.Template
	keys     []*parked
}

func newRechecks(unpaced bool) rechecks {
	r := rechecks{causes: map[Key]*cause{}, budget: rate.NewLimiter(recheckBudget, recheckBudget)}
	if unpaced {
		r.budget.SetLimit(rate.Inf)
	}
	return r
}

func (r *rechecks) add(key Key, c *cause) {
	if r.causes[key] == nil {
		r.keys, r.causes[key] = append(r.keys, key), c
	}
}

func (r *rechecks) take() (Work, bool) {
	for len(r.keys) > 0 {
		key := r.keys[0]
		r.keys = r.keys[1:]
		if c := r.causes[key]; c != nil { // else it has been evaluated since
			return Work{Key: key, cause: c, paced: true}, true
		}
	}
	return Work{}, false
}

func (r *rechecks) pending() bool { return len(r.causes)+len(r.openings)+len(r.shifts) > 0 }

func (r *rechecks) spend(now time.Time, effort int) {
	r.blockedUntil = now.Add(r.budget.ReserveN(now, min(effort+recheckOverhead, recheckBudget)).DelayFrom(now))
}

func (r *rechecks) open(node string, templates int) {
	if templates > 0 && !slices.ContainsFunc(r.openings, func(o *opening) bool { return o.node == node && !o.started }) {
		r.openings = append(r.openings, &opening{node: node})
	}
}

// nextWithRoom returns a waiting key whose template fits a node that has changed.
func (d *Dispatcher) nextWithRoom() *parked {
	for r := &d.rechecks; len(r.openings) > 0; r.openings = r.openings[1:] {
		if p := d.offer(r.openings[0]); p != nil {
			return p
		}
		r.openings[0] = nil
	}
	return nil
}

func (d *Dispatcher) offer(o *opening) *parked {
	node := d.options.Cluster.Node(o.node)
	if node == nil {
		return nil
	}
	if !o.started {
		o.started = true
		for _, r := range d.waiting.rooms {
			if placement.MayFit(r.template, node) {
				o.rooms = append(o.rooms, r)
			}
		}
	}
	for {
		for len(o.keys) > 0 && placement.MayFit(o.template, node) {
			p := o.keys[0]
			if o.keys = o.keys[1:]; d.waiting.parked[p.key] == p {
				return p
			}
		}
		if len(o.rooms) == 0 {
			return nil
		}
		o.template, o.keys, o.rooms = o.rooms[0].template, slices.Clone(o.rooms[0].keys), o.rooms[1:]
	}
}
