package move

import (
	"cmp"
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

const (
	// missesInARow suspend steering for suspension: Kubernetes does not promise to honour a nomination from outside.
	missesInARow = 3
	suspension   = 10 * time.Minute
	// suspensionTimer is the key of its end among the deadlines. No move or plan has it.
	suspensionTimer ID = 0
)

// SteeringSuspended is set for a while after repeated misses.
func (t *Tracker) SteeringSuspended() bool { return t.steeringSuspended }

// countMiss completes a report with the suspension that it causes, if any.
func (t *Tracker) countMiss(report *decision.Steering) {
	if t.misses++; report.Miss == "" {
		t.misses = 0
	}
	if t.misses >= missesInARow && !t.steeringSuspended {
		report.SuspendedUntil = t.clock.Now().Add(suspension)
		t.steeringSuspended = true
		t.deadlines.Set(suspensionTimer, report.SuspendedUntil)
	}
}

func (t *Tracker) resumeSteering() {
	t.steeringSuspended, t.misses = false, 0
	t.host.Do(Wake{Topic: decision.SteeringWorks})
}

// expect tells the webhook of a change in what a move waits for. That must come before the write that causes the new pod.
func (t *Tracker) expect(last, m *Move) {
	switch {
	case m.ExpectsGate() && !last.ExpectsGate():
		expectation := decision.Expectation{Move: m.ID, Namespace: m.Pod.Namespace, Controller: m.Pod.Controller(), Scheduler: m.Pod.Scheduler}
		if workload.For(m.Pod.Workload.Kind).Identity == workload.ByName {
			expectation.Name = m.Pod.Name
		}
		t.host.Do(Expect{Expectation: expectation})
	case last.ExpectsGate() && !m.ExpectsGate():
		t.host.Do(Forget{Move: m.ID})
	}
}

// gatedFor returns the oldest gated pod that could be a move's replacement and is no other's nominee, or nil.
func (t *Tracker) gatedFor(m *Move) *cluster.Pod {
	w := workload.Of(t.cluster, m.Pod.Workload)
	gated := slices.DeleteFunc(slices.Collect(w.Pods()), func(pod *cluster.Pod) bool {
		return !pod.Marks.Has(cluster.MarkSteerGate) || !pod.Live() || pod.Controller() != m.Pod.Controller() || !w.Replaces(pod, m.Pod) ||
			t.find(w.Ref, func(other *Move) bool { return other.nominated(pod) }) != nil
	})
	if len(gated) == 0 {
		return nil
	}
	return slices.MinFunc(gated, func(a, b *cluster.Pod) int {
		return cmp.Or(cmp.Compare(a.Created, b.Created), cmp.Compare(a.UID, b.UID))
	})
}

func (m *Move) nominated(pod *cluster.Pod) bool {
	return m.Steering.Nominee != nil && m.Steering.Nominee.UID == pod.UID
}
