package triggers

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/strategies"
)

// deferredKey identifies an event that waits out its `after`. A repeat replaces it.
type deferredKey struct {
	event   cluster.Event
	subject cluster.Ref
	taint   corev1.Taint
	removed bool
	after   time.Duration
}

type deferredSignal struct {
	signal cluster.Signal
	to     []*policy.Strategy
}

// route delivers a signal to each strategy, now or when its `after` has passed.
func (d *Dispatcher) route(signal cluster.Signal, to []*policy.Strategy) {
	now := d.now()
	var due []*policy.Strategy
	for _, s := range to {
		after, enabled := d.rules.find(s, &signal)
		at := signal.Since.Add(after)
		if signal.Since.IsZero() && !d.options.UndatedIsOld {
			at = now.Add(after)
		}
		switch {
		case !enabled:
		case after > 0 && at.After(now):
			d.postpone(signal, s, after, at)
		default:
			due = append(due, s)
		}
	}
	d.deliver(&signal, due)
}

func (d *Dispatcher) postpone(signal cluster.Signal, s *policy.Strategy, after time.Duration, at time.Time) {
	key := deferredKey{event: signal.Event, subject: signal.Subject(), removed: signal.TaintRemoved, after: after}
	if signal.Taint != nil {
		key.taint = signal.Taint.Taint
	}
	entry := d.deferred[key]
	// A state starts its time anew. An event that has no state keeps the first deadline, or a busy pod would never be due.
	if entry == nil || !signal.Since.IsZero() {
		d.deferredTimes.Set(key, at)
	}
	if entry == nil {
		entry = &deferredSignal{signal: signal}
		d.deferred[key] = entry
	}
	// What the strategies last heard of is the state before the first event.
	signal.OldNode, signal.OldPod = entry.signal.OldNode, entry.signal.OldPod
	entry.signal = signal
	if !slices.Contains(entry.to, s) {
		entry.to = append(entry.to, s)
	}
}

func (d *Dispatcher) fireDeferred(key deferredKey) {
	entry := d.deferred[key]
	delete(d.deferred, key)
	signal := entry.signal
	if signal.Node != nil && signal.Event != cluster.NodeRemoved {
		if node := d.options.Cluster.Node(signal.Node.Name); node != nil {
			signal.Node = node.Node
		} else if signal.Pod == nil {
			return
		}
	}
	switch {
	case signal.Event == cluster.NodeReady:
		// One more node to send pods to changes what the strategies measure.
		d.recheckScores()
		d.route(signal, entry.to) // labels that came late may select a longer `after`
	case signal.Taint != nil && !signal.TaintRemoved && signal.Node.FindTaint(func(t *cluster.Taint) bool { return t.Taint == key.taint }) == nil:
		// The taint has passed.
	default:
		d.deliver(&signal, entry.to)
	}
}

func (d *Dispatcher) deliver(signal *cluster.Signal, to []*policy.Strategy) {
	if len(to) == 0 {
		return
	}
	var t *tally
	if headline(signal.Event) {
		t = d.tallyFor(signal.Event, signal.Subject().String())
		defer d.settle(t)
	}
	for _, s := range to {
		t.involve(s)
		d.reach(s, signal.Subject(), func() strategies.Reach { return affected(s, d.Scene(s), signal) }, signal.Event, t)
	}
}

// affected puts a pod's own target first, so that of two pods in conflict the newcomer goes.
func affected(s *policy.Strategy, scene *strategies.Scene, signal *cluster.Signal) strategies.Reach {
	reach := inOrder(s.Affected(scene, signal))
	if signal.Pod != nil && len(reach.Targets) > 1 {
		if own := s.TargetOf(signal.Pod); slices.Contains(reach.Targets, own) {
			reach.Targets = slices.Insert(remove(reach.Targets, own), 0, own)
		}
	}
	return reach
}

// inOrder sorts the targets. A strategy finds them through indexes whose order is that of arrival.
func inOrder(reach strategies.Reach) strategies.Reach {
	if len(reach.Targets) > 1 {
		reach.Targets = slices.SortedFunc(slices.Values(reach.Targets), func(a, b cluster.Target) int { return cluster.Ref(a).Compare(cluster.Ref(b)) })
	}
	return reach
}

// reach queues the targets that a strategy says a change concerns. If it cannot say, any may be.
func (d *Dispatcher) reach(s *policy.Strategy, changed cluster.Ref, ask func() strategies.Reach, event cluster.Event, t *tally) {
	reach := strategies.Reach{All: true}
	d.contain(s, cluster.Target(changed), func() { reach = ask() })
	if reach.All {
		d.enqueue(Key{Strategy: s}, event, t)
	}
	for _, target := range reach.Targets {
		d.enqueue(Key{s, target}, event, t)
	}
}

// enqueue passes an event's key through the rate limiter. A key with no target stands for all of them.
func (d *Dispatcher) enqueue(key Key, event cluster.Event, t *tally) {
	c := &cause{event: event, due: d.now()}
	if t != nil {
		t.outstanding++
		c.tallies = []*tally{t}
	}
	d.queue.addRateLimited(key, c)
}
