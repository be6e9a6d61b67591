package triggers

import (
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/timers"
)

// cause is why a key is queued.
type cause struct {
	event cluster.Event
	due   time.Time
	// waitingSince keeps a woken key's place in line.
	waitingSince time.Time
	tallies      []*tally
}

// headline reports whether the log sums up each event of this kind.
func headline(event cluster.Event) bool {
	return event == cluster.NodeReady || event == cluster.TaintChanged || event == cluster.PodUnknown
}

// merge adds a later cause of the same key. It returns the cause that stands for both.
func (c *cause) merge(later *cause) *cause {
	if c == nil {
		return later
	}
	if headline(later.event) && !headline(c.event) {
		c.event = later.event
	}
	c.waitingSince = timers.Earliest(c.waitingSince, later.waitingSince)
	for _, t := range later.tallies {
		if slices.Contains(c.tallies, t) {
			t.outstanding--
		} else {
			c.tallies = append(c.tallies, t)
		}
	}
	return c
}

type tallyKey struct {
	event  cluster.Event
	target string
}

// tally sums the work of one event over its keys. Repeats of the event join it until the first key is done.
type tally struct {
	decision.Evaluation
	outstanding int
}

func (d *Dispatcher) tallyFor(event cluster.Event, target string) *tally {
	key := tallyKey{event, target}
	if d.tallies[key] == nil {
		d.tallies[key] = &tally{Evaluation: decision.Evaluation{Trigger: event, Target: target}}
	}
	return d.tallies[key]
}

func (t *tally) involve(s *policy.Strategy) {
	if t != nil && !slices.Contains(t.Strategies, s.ID.Name) {
		t.Strategies = append(t.Strategies, s.ID.Name)
	}
}

func (t *tally) add(report Report) {
	if !report.Unfinished {
		t.Examined += report.Examined
	}
	t.Evicted += report.Evicted
	t.Held += report.Held
}

// release counts one of the tally's keys as done.
func (d *Dispatcher) release(t *tally) {
	t.outstanding--
	d.close(t)
	d.settle(t)
}

func (d *Dispatcher) close(t *tally) {
	if key := (tallyKey{t.Trigger, t.Target}); d.tallies[key] == t {
		delete(d.tallies, key)
	}
}

// settle reports a tally that has no key left.
func (d *Dispatcher) settle(t *tally) {
	if t.outstanding == 0 {
		d.close(t)
		d.options.Observer.Evaluated(t.Evaluation)
	}
}
