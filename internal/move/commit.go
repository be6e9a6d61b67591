package move

import (
	"slices"

	"github.com/reseat/reseat/internal/decision"
)

// commit stores a move's next value. Everything else that depends on a move is derived here, and nowhere else.
func (t *Tracker) commit(m *Move, next Move, actions []Action) {
	last := *m
	*m = next
	t.deadlines.Set(m.ID, m.Deadline)
	t.mark(&last, m)
	t.reserve(m)
	if last.wantsReplacement() && !m.wantsReplacement() && placed(m.Replacement) && m.Reply.Result != decision.Gone {
		t.workloads[m.Pod.Workload].forget(m.Replacement)
		t.disturb(m.Replacement.NodeName)
		if node, p := t.cluster.Node(m.Replacement.NodeName), t.plans[m.Pod.NodeName]; node != nil && p != nil && p.Strategy == m.Strategy && node.Name != p.Node {
			node.Received = t.clock.Now()
		}
	}
	if m.Ended() {
		t.remove(m)
	}
	t.expect(&last, m)
	t.do(actions)
	t.do(t.consequences(&last, m))
	// With no strategy it is someone else's migration. One that was being verified has been reported as a success.
	if last.Phase != m.Phase && m.Strategy.Name != "" && (last.Phase != Verifying || m.Phase == Failed) {
		t.host.Do(t.progress(&last, m))
	}

	if last.Phase != m.Phase {
		t.reviewPlan(m.Pod.NodeName)
	}
	if slices.ContainsFunc(actions, func(a Action) bool { _, evicted := a.(ReportEviction); return evicted }) {
		t.Progress(m.Pod.NodeName, t.clock.Now())
	}
}

// mark sets a new mark on the old pod before it takes the last away, so that the pod is never back in the settled view between.
func (t *Tracker) mark(last, m *Move) {
	if m.oldPodServes() && !last.oldPodServes() {
		t.cluster.SetSurging(m.Pod, true)
	}
	if m.oldPodEvicted() != last.oldPodEvicted() {
		t.cluster.SetEvicting(m.Pod, m.oldPodEvicted())
	}
	if last.oldPodServes() && !m.oldPodServes() {
		t.cluster.SetSurging(m.Pod, false)
	}
}

// consequences keeps the count of slots, and returns what must hear of the change.
func (t *Tracker) consequences(last, m *Move) (actions []Action) {
	if m.HoldsSlot() && !last.HoldsSlot() {
		t.inFlight++
	} else if last.HoldsSlot() && !m.HoldsSlot() {
		t.inFlight--
		actions = append(actions, Wake{Topic: decision.Limit(decision.CheckInFlight)})
	}
	if last.AwaitsNode() && (!m.AwaitsNode() || (m.Phase == Missing && last.Phase != Missing)) {
		actions = append(actions, Wake{Topic: decision.Topic(m.Pod.Workload)})
	}
	if last.Background() != m.Background() || last.Detached() != m.Detached() {
		actions = append(actions, KeepCounting{Pod: m.Pod, Running: m.Background() || m.Detached()})
	}
	if m.Detached() {
		t.detached[m.ID] = m
	} else {
		delete(t.detached, m.ID)
	}
	return actions
}

func (t *Tracker) reserve(m *Move) {
	reservation := t.reservations[m.ID]
	if !m.ReservesRoom() {
		if reservation != nil {
			t.cluster.Unreserve(reservation)
			delete(t.reservations, m.ID)
		}
		return
	}
	if reservation == nil {
		reservation = t.cluster.Reserve(m.Pod, m.Verdict.Destination)
		t.reservations[m.ID] = reservation
	}
	t.cluster.Assume(reservation, m.Replacement)
}

func (t *Tracker) remove(m *Move) {
	delete(t.moves, m.ID)
	w := t.workloads[m.Pod.Workload]
	if w.moves = slices.DeleteFunc(w.moves, func(other *Move) bool { return other == m }); len(w.moves) == 0 {
		delete(t.workloads, m.Pod.Workload)
	}
}

// disturb voids the usage samples that a node has had so far.
func (t *Tracker) disturb(name string) {
	if node := t.cluster.Node(name); node != nil {
		node.Disturbed = t.clock.Now()
	}
}
