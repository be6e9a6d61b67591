package engine

import (
	"fmt"
	"time"

	"github.com/reseat/reseat/internal/cluster"
)

// owedFor is how long a replacement that never came counts as missing, where the owner cannot be read.
const owedFor = 24 * time.Hour

// overdue handles a move whose deadline has come.
func (e *Engine) overdue(m *move) {
	old := e.cluster.Current(m.Pod)
	switch {
	case m.state == unsure:
		e.reject(m, m.reply)
	case m.Background && !m.confirmed && old != nil && !old.Terminating && !old.Finished():
		e.abandonBackground(m, fmt.Sprintf("no migration began within %s", unconfirmedFor))
	case m.Background && old != nil && !old.Finished():
		// A migration may take as long as it needs.
	case m.replacement == nil:
		e.unreplaced(m, old)
	case !m.judged:
		// The slot stays taken, or each timeout would leave another maxInFlight pods Pending.
		m.judged = true
		e.unbook(m)
		e.futile(m, fmt.Sprintf("the replacement of %s found no node within %s", m.Pod.Key(), e.policy.Safety.ReplacementTimeout))
	}
}

// unreplaced handles an eviction whose replacement has not even been created.
func (e *Engine) unreplaced(m *move, old *cluster.Pod) {
	workload, timeout := m.Pod.Workload, e.policy.Safety.ReplacementTimeout
	readable, stayed := e.cluster.Owner(workload) != nil, old != nil && !old.Terminating
	// Counting only the pods that are left would let one go after another. A Job or a DaemonSet may rightly make no new one.
	owed := !readable && !stayed && workload.Kind != cluster.KindJob && workload.Kind != cluster.KindDaemonSet &&
		e.cluster.Workload(workload).Count((*cluster.Pod).Live) > 0 && e.now().Before(m.at.Add(owedFor))
	switch {
	case m.judged:
	case stayed:
		e.futile(m, fmt.Sprintf("the eviction of %s was accepted, but the pod is still there after %s", m.Pod.Key(), timeout))
	case old == nil && (readable || owed):
		m.judged = true
		e.futile(m, fmt.Sprintf("no replacement of %s was created within %s", m.Pod.Key(), timeout))
		e.conclude(m)
	}
	if owed {
		e.freeSlot(m)
		e.moves.deadlines.Set(m, m.at.Add(owedFor))
		return
	}
	e.end(m)
	e.cluster.SetEvicting(m.Pod, false)
}
