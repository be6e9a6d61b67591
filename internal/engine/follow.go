package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/guard"
	"github.com/reseat/reseat/internal/workload"
)

func (e *Engine) noticeForMoves(change cluster.Change) {
	old, pod := change.Pods()
	either := cmp.Or(pod, old)
	if either == nil {
		e.moves.touch(change.Ref()) // an owner that scales down or goes
		return
	}
	if old == nil && pod.Live() {
		e.claim(pod)
	}
	if old != nil {
		e.moves.touch(old.Workload)
	}
	e.moves.touch(either.Workload)
	if pod != nil {
		e.adoptIfInBackground(pod)
	}
}

// claim takes a new pod as the replacement of the oldest eviction that it could be for.
func (e *Engine) claim(pod *cluster.Pod) {
	for _, m := range e.moves.byWorkload[pod.Workload] {
		if m.awaitsNode && m.replacement == nil && replaces(pod, m.Pod) {
			e.replaceWith(m, pod)
			return
		}
	}
}

func (e *Engine) replaceWith(m *move, pod *cluster.Pod) {
	if m.replacement = pod; m.reservation != nil {
		e.cluster.Assume(m.reservation, pod)
	}
}

func replaces(pod, old *cluster.Pod) bool {
	switch old.Workload.Kind {
	case cluster.KindStatefulSet:
		return pod.Name == old.Name
	case cluster.KindDaemonSet:
		return cmp.Or(pod.NodeName, pod.Detail.Nominated) == old.NodeName
	}
	return true
}

func (e *Engine) advanceMoves() {
	for len(e.moves.touched) > 0 {
		workload := e.moves.touched[0]
		e.moves.touched = e.moves.touched[1:]
		for _, m := range slices.Clone(e.moves.byWorkload[workload]) {
			e.advance(m)
		}
	}
}

// advance takes a move as far as the model now allows.
func (e *Engine) advance(m *move) {
	lost := e.refreshReplacement(m)
	if m.awaitsNode && m.replacement != nil && m.replacement.NodeName != "" {
		e.disturb(m.replacement.NodeName)
		e.stopAwaiting(m)
	}
	old := e.cluster.Current(m.Pod)
	if m.state == unsure && (old == nil || old.Terminating) {
		e.accept(m)
	}
	if m.state != accepted || (m.Background && e.stillInBackground(m, old)) {
		return
	}
	switch {
	case m.awaitsNode:
		if m.replacement == nil && e.needsNoReplacement(m) {
			e.end(m)
		}
	case m.replacement == nil:
		e.end(m)
	default:
		if !m.judged {
			e.judge(m)
		}
		if m.replacement.Ready || lost {
			e.conclude(m)
			e.end(m)
		}
	}
}

// refreshReplacement reports whether a replacement that had a node has ended.
// One that ends without a node is forgotten, since its owner makes another.
func (e *Engine) refreshReplacement(m *move) (lost bool) {
	if m.replacement == nil {
		return false
	}
	if current := e.cluster.Current(m.replacement); current != nil && current.Live() {
		m.replacement = current
		return false
	}
	if m.awaitsNode {
		if m.replacement = nil; m.judged { // its deadline has passed, and the slot must not be kept for ever
			e.moves.deadlines.Set(m, e.now().Add(e.policy.Safety.ReplacementTimeout))
		}
		return false
	}
	return true
}

// needsNoReplacement is true after a scale-down, or when the owner is gone.
func (e *Engine) needsNoReplacement(m *move) bool {
	w := workload.Of(e.cluster, m.Pod.Workload)
	return w.ScaledDown(m.Pod) || (w.Owner == nil && m.hadOwner && w.Watched())
}

// judge decides, once, whether the eviction helped.
func (e *Engine) judge(m *move) {
	m.judged, m.helped = true, true
	e.moves.deadlines.Stop(m)
	landed := m.replacement.NodeName
	if s, current := e.strategy(m.Strategy), e.cluster.Current(m.replacement); m.Kind == decision.OptionalMove && s != nil && current != nil {
		m.helped = e.guard.Helped(s, m.Pod.NodeName, current, m.Verdict.CostBefore)
	} else if m.Kind != decision.Removal {
		m.helped = landed != m.Pod.NodeName
	}
	switch {
	case m.Kind == decision.RequiredMove && !m.helped && !e.proposes(m.Strategy, m.replacement):
		// What made the node unfit has gone since, so there is nothing to learn.
	case landed == m.Pod.NodeName && !m.helped:
		e.futile(m, fmt.Sprintf("the replacement of %s came back to node %s, so something that Reseat cannot see draws it there", m.Pod.Key(), landed))
	case !m.helped:
		e.futile(m, fmt.Sprintf("the replacement of %s landed on node %s, which did not help", m.Pod.Key(), landed))
	case m.BadState:
		e.beginProbation(m)
	default:
		e.ledger.Useful(m.Strategy, m.Pod.Workload, e.now())
	}
}

func (e *Engine) proposes(id decision.Strategy, pod *cluster.Pod) bool {
	s := e.strategy(id)
	return s != nil && slices.ContainsFunc(s.Evaluate(e.dispatcher.Scene(s), s.TargetOf(pod)).Proposals, func(p decision.Proposal) bool {
		return p.Pod != nil && p.Pod.UID == pod.UID
	})
}

func (e *Engine) futile(m *move, reason string) {
	for _, backoff := range e.ledger.Futile(m.Strategy, m.Pod, reason, e.now()) {
		e.observer.BackedOff(backoff)
		if backoff.Workload == (cluster.Ref{}) {
			e.reviewDrains()
		}
	}
}

func (e *Engine) conclude(m *move) {
	outcome := decision.Outcome{
		Strategy: m.Strategy, Workload: m.Pod.Workload, Pod: m.Pod.Key(), From: m.Pod.NodeName,
		Helped: m.helped, UnreadyFor: e.now().Sub(m.at), DryRun: m.DryRun,
	}
	if r := m.replacement; r != nil {
		outcome.Replacement, outcome.Node, outcome.Ready = r.Key(), r.NodeName, r.Ready
		outcome.Predicted = slices.Contains(m.Verdict.Likely, r.NodeName)
	}
	e.observer.Replaced(outcome)
}

func (e *Engine) unbook(m *move) {
	if m.reservation != nil {
		e.cluster.Unreserve(m.reservation)
		m.reservation = nil
	}
}

func (e *Engine) freeSlot(m *move) {
	e.unbook(m)
	if m.holdsSlot {
		m.holdsSlot = false
		e.ledger.Version++
		e.moves.inFlight--
		e.dispatcher.Wake(guard.Limit(decision.CheckInFlight))
	}
}

func (e *Engine) stopAwaiting(m *move) {
	e.freeSlot(m)
	if m.awaitsNode {
		m.awaitsNode = false
		e.ledger.Version++
		e.dispatcher.Wake(decision.Topic(m.Pod.Workload))
	}
}

// end stops following a move.
func (e *Engine) end(m *move) {
	e.stopAwaiting(m)
	e.moves.remove(m)
	if m.Background {
		e.ledger.SetBackground(m.Pod, false, e.now())
		e.dispatcher.Wake(guard.Refunded)
	}
	if old := e.cluster.Current(m.Pod); old != nil && old.Terminating {
		e.cluster.SetEvicting(old, false)
	}
	e.drains.touched = true
}
