package move

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// progress describes a move that has just entered its phase.
func (t *Tracker) progress(last, m *Move) ReportProgress {
	now := t.clock.Now()
	report := ReportProgress{Progress: decision.Progress{
		Case: m.Case, Move: m.ID, Phase: m.Phase, At: now, Message: m.Cause, Verdict: m.Verdict, Due: m.Due, Started: m.Started, Replacement: m.Replacement,
	}}
	report.Untouched = m.untouched() || (m.Phase == Failed && last.untouched() && m.Result == Undecided)
	report.Stays = m.Phase == Failed && m.Result != Futile && t.live(m.Pod) != nil
	if m.Phase == Verifying { // it has helped, unless the bad state returns
		report.Phase = Succeeded
	}
	if r := m.Replacement; report.Phase == Succeeded && r != nil && !r.Ready && !t.completed(r) {
		report.Phase, report.Message = Failed, "its replacement "+r.Name+" ended before it was Ready"
	}
	if !report.Phase.Ended() {
		return report
	}
	if report.Helped = new(report.Phase == Succeeded); last.Phase == Verifying {
		return report
	}
	switch back := m.Replacement != nil && m.Replacement.Ready; {
	case !m.Verdict.Downtime:
		report.Downtime = new(time.Duration(0))
	case back && !m.Inherited: // another process may have seen it Ready long ago
		report.Downtime = new(now.Sub(m.Started))
	}
	return report
}

func (t *Tracker) completed(pod *cluster.Pod) bool {
	pod = t.cluster.Current(pod)
	return pod != nil && pod.Phase == corev1.PodSucceeded
}

// untouched reports whether the pod may still be as it was.
func (m *Move) untouched() bool {
	accepted := m.Reply.Result == decision.Accepted
	return !m.Inherited && (m.Phase == Detaching || (!m.Detached() && (m.Phase == Evicting || (m.Phase == Confirming && !accepted))))
}

// PodMoves lists the PodMoves of the moves that have not ended.
func (t *Tracker) PodMoves() (cases []decision.Case) {
	for _, m := range t.moves {
		if m.PodMove != "" {
			cases = append(cases, m.Case)
		}
	}
	return cases
}

// PacedUntil is until when a workload's moves, or with the zero Ref all that hold a slot, are young enough to explain a wait.
// It is zero if none is.
func (t *Tracker) PacedUntil(workload cluster.Ref) (until time.Time) {
	const patience = time.Minute
	consider := func(m *Move) {
		if end := m.Started.Add(min(patience, t.settings.Timeout)); m.UnderWay() && end.After(t.clock.Now()) && end.After(until) {
			until = end
		}
	}
	if workload == (cluster.Ref{}) {
		for _, m := range t.moves {
			if m.HoldsSlot() {
				consider(m)
			}
		}
	} else if w := t.workloads[workload]; w != nil {
		for _, m := range w.moves {
			consider(m)
		}
	}
	return until
}
