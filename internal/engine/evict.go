package engine

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/guard"
)

const (
	// unsureFor is how long the watch gets to show whether a request without an answer took effect.
	unsureFor = 5 * time.Second
	// unconfirmedFor is how long an eviction in the background may go without its in-progress annotation.
	unconfirmedFor = 10 * time.Minute
)

// evict spends the tokens, reserves the room and sends the request.
func (e *Engine) evict(eviction decision.Eviction, due time.Time) {
	pod, destination, now := eviction.Pod, eviction.Verdict.Destination, e.now()
	e.options.Actor.Evict(decision.Request{
		Pod: pod, Strategy: eviction.Strategy, Reason: eviction.Reason, Destination: destination, GracePeriodSeconds: e.policy.GracePeriodSeconds,
	})
	e.ledger.Spend(&eviction.Case, now)
	m := &move{
		Eviction: eviction, state: requested, at: now, due: due,
		budgets: e.cluster.Budgets(pod.Template), hadOwner: e.cluster.Owner(pod.Workload) != nil,
	}
	m.awaitsNode = guard.Replaceable(&eviction.Proposal)
	m.holdsSlot = m.awaitsNode && pod.NodeName != ""
	if earlier := e.moves.awaiting(pod); earlier != nil { // this eviction takes over the wait for a node
		m.holdsSlot = earlier.holdsSlot
		e.end(earlier)
	}
	e.moves.add(m)
	e.disturb(pod.NodeName)
	e.cluster.SetEvicting(pod, true)
	if m.awaitsNode && destination != "" {
		e.disturb(destination)
		m.reservation = e.cluster.Reserve(pod, destination)
	}
}

// disturb voids the usage samples that a node has had so far.
func (e *Engine) disturb(name string) {
	if node := e.cluster.Node(name); node != nil {
		node.Disturbed = e.now()
	}
}

// Reply takes in the answer to a write.
func (e *Engine) Reply(reply decision.Reply) {
	if reply.Pod == nil {
		e.taintAnswered(reply)
	} else if m := e.moves.of(reply.Pod); m != nil && m.state == requested {
		e.evictionAnswered(m, reply)
	}
	e.Notice(nil)
}

func (e *Engine) evictionAnswered(m *move, reply decision.Reply) {
	m.Latency = e.now().Sub(m.due)
	switch {
	case reply.Result == decision.Accepted:
		e.accept(m)
	case reply.Result == decision.Evacuating && e.options.Background && m.Pod.Marks.Has(cluster.MarkRequestEvictOnly):
		m.Background = true
		e.ledger.SetBackground(m.Pod, true, e.now())
		e.accept(m)
		e.moves.deadlines.Set(m, e.now().Add(unconfirmedFor))
	case reply.Result == decision.Unsure:
		m.state, m.reply = unsure, reply
		e.moves.deadlines.Set(m, e.now().Add(unsureFor))
		e.moves.touch(m.Pod.Workload)
	default:
		e.reject(m, reply)
	}
}

func (e *Engine) accept(m *move) {
	m.state = accepted
	e.ledger.Accepted(m.Pod.Workload, e.now())
	e.extendDrain(m.Pod.NodeName, e.now())
	if !m.recalled {
		e.observer.Evicted(m.Eviction)
	}
	e.moves.deadlines.Set(m, m.at.Add(e.policy.Safety.ReplacementTimeout))
	e.moves.touch(m.Pod.Workload)
}

// reject takes an eviction back. The pod returns to the settled view, unless it is gone.
func (e *Engine) reject(m *move, reply decision.Reply) {
	e.end(m)
	e.ledger.Refund(&m.Case, m.at)
	e.dispatcher.Wake(guard.Refunded)
	if !m.recalled {
		e.observer.EvictionFailed(m.Case, reply)
	}
	if reply.Result == decision.Gone {
		return // the watch will say so; until then the pod must not be proposed again
	}
	e.cluster.SetEvicting(m.Pod, false)
	if !m.recalled {
		e.ledger.Rejected(reply, m.budgets, e.now())
	}
	if s := e.strategy(m.Strategy); s != nil && e.options.Runs(s) {
		e.dispatcher.Queue(keyOf(s, m.Pod), m.Trigger)
	}
}
