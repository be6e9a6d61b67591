package engine

import (
	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// An eviction in the background is one that another controller, such as
// KubeVirt, carries out by migrating the pod. Two annotations tell its state.

func migrating(pod *cluster.Pod) bool {
	return pod.Marks.Has(cluster.MarkRequestEvictOnly) && pod.Marks.Has(cluster.MarkEvictionInProgress)
}

func (e *Engine) adoptBackgroundEvictions() {
	if e.options.Background {
		for pod := range e.cluster.Pods() {
			e.adoptIfInBackground(pod)
		}
	}
}

// adoptIfInBackground follows a migration, whoever started it, so that it counts against the caps and is not asked for again.
func (e *Engine) adoptIfInBackground(pod *cluster.Pod) {
	if !e.options.Background || !migrating(pod) {
		return
	}
	if pod = e.cluster.Current(pod); pod == nil || !migrating(pod) || !pod.Live() || e.moves.of(pod) != nil {
		return
	}
	m := &move{state: accepted, at: e.now(), recalled: true, confirmed: true}
	m.Pod, m.Background = pod, true
	e.moves.add(m)
	e.ledger.SetBackground(pod, true, e.now())
	e.cluster.SetEvicting(pod, true)
}

// stillInBackground reports whether the old pod is yet to go. It ends a move whose migration was called off.
func (e *Engine) stillInBackground(m *move, old *cluster.Pod) bool {
	if old == nil || old.Finished() || old.Terminating {
		if m.awaitsNode && !m.judged {
			e.moves.deadlines.Set(m, e.now().Add(e.policy.Safety.ReplacementTimeout))
		}
		return false
	}
	if migrating(old) {
		m.confirmed = true
	} else if m.confirmed || !old.Marks.Has(cluster.MarkRequestEvictOnly) {
		e.abandonBackground(m, "the migration was called off")
	}
	return true
}

func (e *Engine) abandonBackground(m *move, why string) {
	e.reject(m, decision.Reply{Pod: m.Pod, Result: decision.Failed, Message: why})
}
