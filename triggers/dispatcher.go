// Package triggers turns changes into work. It maps each change to the keys that
// it can affect, paces them through a rate-limited workqueue, and parks a key
// that has to wait until the thing that it waits for has changed.
//
// It calls no API and nothing in it ticks: one loop owns a Dispatcher, calls
// Next until there is nothing to do, and sleeps until Deadline or the next change.
package triggers

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/strategies"
)

// Key is one unit of work: a strategy of a profile, and a target.
type Key struct {
	Strategy *policy.Strategy
	Target   cluster.Target
}

// Work is a key that is due.
type Work struct {
	Key
	Trigger cluster.Event
	// Due is when the key should have been evaluated at the earliest.
	Due time.Time
	// Continues is set when the key's last evaluation was unfinished and this is its next slice.
	Continues bool

	cause *cause
	// paced is set for work that counts against the budget for rechecks.
	paced bool
}

// Report is what came of a Work.
type Report struct {
	Examined, Evicted, Held int
	Waits                   []decision.Wait
	// Effort is how many nodes were tested.
	Effort int
	// Unfinished asks for another slice, behind fresh events. Waits then holds only this slice's.
	Unfinished bool
}

// Options configure a Dispatcher.
type Options struct {
	Cluster *cluster.Cluster
	Policy  *policy.Policy
	// Runs says which of the policy's strategies get work.
	Runs     func(*policy.Strategy) bool
	Clock    clock.PassiveClock
	Observer decision.Observer
	// UndatedIsOld takes a state that has no timestamp as old enough.
	UndatedIsOld bool
	// Unpaced lifts the rate limits, for a clock that stands still.
	Unpaced bool
	// Name and Metrics give the workqueue client-go's standard metrics. A Dispatcher that has them needs a Stop.
	Name    string
	Metrics workqueue.MetricsProvider
}

// Dispatcher holds all the work that one policy has outstanding.
type Dispatcher struct {
	options Options
	scenes  map[*policy.Strategy]*strategies.Scene
	running []*policy.Strategy
	// subscribers holds the running strategies that declare each event.
	subscribers map[cluster.Event][]*policy.Strategy
	rules       rules
	gauges      []*gauge

	deferred      map[deferredKey]*deferredSignal
	deferredTimes timers.Heap[deferredKey]
	tallies       map[tallyKey]*tally

	queue  *queue
	sweeps []*sweep
	// unfinished holds the evaluations that have yielded, oldest first.
	unfinished []Work
	waiting    waiting
	rechecks   rechecks
}

// New returns a Dispatcher that has no work until Start.
func New(options Options) *Dispatcher {
	d := &Dispatcher{
		options:     options,
		scenes:      map[*policy.Strategy]*strategies.Scene{},
		subscribers: map[cluster.Event][]*policy.Strategy{},
		rules:       newRules(options.Policy.Triggers),
		deferred:    map[deferredKey]*deferredSignal{},
		tallies:     map[tallyKey]*tally{},
		queue:       newQueue(options),
		waiting:     newWaiting(),
		rechecks:    newRechecks(options.Unpaced),
	}
	for _, s := range options.Policy.ByRank() {
		d.scenes[s] = d.newScene(s)
		if !options.Runs(s) {
			continue
		}
		d.running = append(d.running, s)
		d.contain(s, cluster.Pool(), func() { d.subscribe(s) })
	}
	return d
}

func (d *Dispatcher) newScene(s *policy.Strategy) *strategies.Scene {
	p := d.options.Policy
	return &strategies.Scene{
		Cluster: d.options.Cluster, Nodes: p.NodeSelector, DefaultSpread: p.Scheduler.DefaultConstraints, Prices: p.Prices, FillTo: p.FillTo(s),
		After: func(event cluster.Event, node *cluster.Node, taint *cluster.Taint) time.Duration {
			after, _ := d.rules.find(s, &cluster.Signal{Event: event, Node: node, Taint: taint})
			return after
		},
	}
}

func (d *Dispatcher) subscribe(s *policy.Strategy) {
	for _, event := range s.Events() {
		d.subscribers[event] = append(d.subscribers[event], s)
	}
	if measured, ok := s.Strategy.(strategies.Gauge); ok {
		d.gauges = append(d.gauges, newGauge(s, measured, d.scenes[s]))
	}
}

// Stop shuts the workqueue down. The Dispatcher must not be used afterwards.
func (d *Dispatcher) Stop() { d.queue.stop() }

// contain makes a call into a strategy, and reports whether it returned.
func (d *Dispatcher) contain(s *policy.Strategy, about cluster.Target, call func()) bool {
	return decision.Contain(d.options.Observer, s.ID, about, call)
}

// Scene returns what a strategy may read, as of now.
func (d *Dispatcher) Scene(s *policy.Strategy) *strategies.Scene {
	scene := d.scenes[s]
	if scene == nil { // one that the policy does not list
		scene = d.newScene(s)
		d.scenes[s] = scene
	}
	scene.Now = d.now()
	return scene
}

// RestartUnknownClocks makes every unknown pod wait its `after` again.
func (d *Dispatcher) RestartUnknownClocks(from time.Time) {
	for _, scene := range d.scenes {
		scene.BrakeReleased = from
	}
}

func (d *Dispatcher) now() time.Time { return d.options.Clock.Now() }

// Start evaluates everything once. The event is Startup or PolicyChanged.
func (d *Dispatcher) Start(event cluster.Event) {
	if len(d.running) == 0 {
		return
	}
	for _, g := range d.gauges {
		d.readAll(g)
	}
	t := d.tallyFor(event, "cluster")
	for _, s := range d.running {
		t.involve(s)
		d.enqueue(Key{Strategy: s}, event, t)
	}
	d.settle(t)
	// A node that is not yet old enough to be sent to still has its event to come.
	for _, node := range d.options.Cluster.Nodes() {
		for _, s := range d.subscribers[cluster.NodeReady] {
			if node.Available() && d.Scene(s).OpensAt(node.Node).After(d.now()) {
				d.route(cluster.Signal{Event: cluster.NodeReady, Node: node.Node, OldNode: node.Node, Since: node.AvailableSince}, []*policy.Strategy{s})
			}
		}
	}
}

// Notice takes in a change that the model has already made.
func (d *Dispatcher) Notice(change cluster.Change) {
	d.readGauges(change)
	for _, signal := range d.options.Cluster.Signals(change) {
		d.options.Observer.Signalled(signal.Event)
		d.route(signal, d.subscribers[signal.Event])
	}
	if ref := change.Ref(); ref.Kind != cluster.KindPod && ref.Kind != cluster.KindNode {
		for _, s := range d.running {
			if ref.Kind == cluster.KindDeviceClass { // the resource that it backs changes which nodes could run a pod
				d.enqueue(Key{Strategy: s}, cluster.NodeChanged, nil)
			} else if dependent, ok := s.Strategy.(strategies.Dependent); ok {
				d.reach(s, ref, func() strategies.Reach { return inOrder(dependent.DependsOn(d.Scene(s), ref)) }, cluster.PodChanged, nil)
			}
		}
	}
	d.wakeFor(change)
	d.recheckGone(change)
}

// Queue has a key evaluated soon, whatever the policy's triggers say.
func (d *Dispatcher) Queue(key Key, event cluster.Event) {
	d.queue.add(key, &cause{event: event, due: d.now()})
}

// Next returns the most urgent work: keys whose turn has come and fresh events
// first, then what was unfinished, nodes that have room again, sweeps and rechecks.
func (d *Dispatcher) Next() (Work, bool) {
	d.fireTimers()
	for {
		work, ok := d.take()
		if !ok || work.Continues {
			return work, ok
		}
		if work.Target == (cluster.Target{}) {
			d.sweep(work.Strategy, work.cause)
			continue
		}
		if parked := d.waiting.unpark(work.Key); parked != nil {
			work.cause.waitingSince = timers.Earliest(work.cause.waitingSince, parked.waitingSince)
		}
		delete(d.rechecks.causes, work.Key)
		if i := slices.IndexFunc(d.unfinished, func(w Work) bool { return w.Key == work.Key }); i >= 0 {
			work.cause = work.cause.merge(d.unfinished[i].cause) // it starts over
			d.unfinished = slices.Delete(d.unfinished, i, i+1)
		}
		work.Trigger, work.Due = work.cause.event, work.cause.due
		return work, true
	}
}

func (d *Dispatcher) take() (Work, bool) {
	if key, c, ok := d.queue.take(); ok {
		return Work{Key: key, cause: c}, true
	}
	if p := d.waiting.nextInLine(); p != nil {
		return Work{Key: p.key, cause: p.woken(d.now())}, true
	}
	allowed := !d.rechecks.blockedUntil.After(d.now())
	if i := slices.IndexFunc(d.unfinished, func(w Work) bool { return allowed || !w.paced }); i >= 0 {
		work := d.unfinished[i]
		d.unfinished = slices.Delete(d.unfinished, i, i+1)
		return work, true
	}
	if allowed {
		if p := d.nextWithRoom(); p != nil {
			return Work{Key: p.key, cause: p.woken(d.now()), paced: true}, true
		}
	}
	if work, ok := d.nextOfSweep(); ok || !allowed {
		return work, ok
	}
	d.testShifts()
	return d.rechecks.take()
}

// Done ends a Work, and parks its key on what the report says it waits for.
func (d *Dispatcher) Done(work Work, report Report) {
	d.queue.done()
	now := d.now()
	if work.paced {
		d.rechecks.spend(now, report.Effort+report.Examined)
	}
	waitingSince := work.cause.waitingSince
	if report.Evicted > 0 || waitingSince.IsZero() {
		waitingSince = d.waiting.ticket(now) // a key that has had its turn goes to the back
	}
	// An unfinished key waits too, so that it misses no change while it has yielded.
	if len(report.Waits) > 0 {
		p := cmp.Or(d.waiting.parked[work.Key], &parked{key: work.Key, event: work.Trigger, waitingSince: waitingSince})
		d.waiting.park(p, report.Waits)
	}
	for _, t := range work.cause.tallies {
		if t.add(report); !report.Unfinished {
			d.release(t)
		}
	}
	if report.Unfinished {
		work.Continues = true
		d.unfinished = append(d.unfinished, work)
	}
}

func (d *Dispatcher) fireTimers() {
	now := d.now()
	for _, g := range d.gauges {
		if !g.rereadAt.IsZero() && !g.rereadAt.After(now) {
			d.readAll(g)
		}
	}
	d.fireWaits(now)
	for key, ok := d.deferredTimes.Due(now); ok; key, ok = d.deferredTimes.Due(now) {
		d.fireDeferred(key)
	}
	d.queue.fire(now)
}

// Deadline is when Next may have work again though nothing changes; zero for never.
func (d *Dispatcher) Deadline() time.Time {
	deadline := timers.Earliest(d.deferredTimes.Next(), d.queue.delayed.Next(), d.waiting.times.Next(), d.waiting.lineTimes.Next())
	for _, g := range d.gauges {
		deadline = timers.Earliest(deadline, g.rereadAt)
	}
	if d.rechecks.pending() || len(d.unfinished) > 0 {
		deadline = timers.Earliest(deadline, d.rechecks.blockedUntil)
	}
	return deadline
}

// Load counts outstanding work.
type Load struct {
	// Queued counts keys that will be evaluated without a further change; Waiting, parked ones.
	Queued, Waiting, Timers int
}

// Load returns the counts.
func (d *Dispatcher) Load() Load {
	load := Load{
		Queued:  len(d.queue.causes) + len(d.rechecks.causes) + len(d.rechecks.openings) + len(d.rechecks.shifts) + len(d.unfinished),
		Waiting: len(d.waiting.parked),
		Timers:  d.deferredTimes.Len() + d.queue.delayed.Len() + d.waiting.times.Len() + d.waiting.lineTimes.Len(),
	}
	for _, s := range d.sweeps {
		load.Queued += len(s.targets)
	}
	return load
}

// Awaited reports whether some key waits for a topic or stands in its line.
func (d *Dispatcher) Awaited(topic decision.Topic) bool {
	return d.waiting.lines[topic] != nil || len(d.waiting.byTopic[topic]) > 0
}
