package triggers

import (
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/policy"
)

// sweep is bulk work: all of one strategy's targets, handed out one by one whenever nothing fresh is queued.
type sweep struct {
	strategy *policy.Strategy
	cause    *cause
	started  bool
	targets  []cluster.Target
}

// sweep joins one that has not started. One that has may have passed what changed, so another follows it.
func (d *Dispatcher) sweep(s *policy.Strategy, c *cause) {
	for _, waiting := range d.sweeps {
		if waiting.strategy == s && !waiting.started {
			waiting.cause = waiting.cause.merge(c)
			return
		}
	}
	d.sweeps = append(d.sweeps, &sweep{strategy: s, cause: c})
}

func (d *Dispatcher) nextOfSweep() (Work, bool) {
	for len(d.sweeps) > 0 {
		s := d.sweeps[0]
		if !s.started {
			s.started = true
			d.contain(s.strategy, cluster.Pool(), func() { s.targets = s.strategy.Targets(d.Scene(s.strategy)) })
			for _, t := range s.cause.tallies {
				t.outstanding += len(s.targets)
				d.release(t)
			}
		}
		if len(s.targets) > 0 {
			c := *s.cause
			c.tallies = slices.Clip(c.tallies) // a merge must not write into the sweep's
			work := Work{Key: Key{s.strategy, s.targets[0]}, cause: &c}
			s.targets = s.targets[1:]
			return work, true
		}
		d.sweeps[0] = nil
		d.sweeps = d.sweeps[1:]
	}
	return Work{}, false
}
