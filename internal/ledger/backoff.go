package ledger

import (
	"fmt"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// FutileInARow is how many futile outcomes pause a whole strategy.
const FutileInARow = 5

type backoffKey struct {
	strategy decision.Strategy
	workload cluster.Ref
}

// Penalty is a wait that doubles each time it is earned.
type Penalty struct {
	Until  time.Time     `json:"until,omitzero"`
	Delay  time.Duration `json:"delayNanoseconds,omitempty"`
	Reason string        `json:"reason,omitempty"`
	// Revision is the pod template that a workload's back-off applies to, or the cluster's size for a node's.
	Revision string `json:"revision,omitempty"`
	// Strikes counts a strategy's futile outcomes since its last good one, or a node's consolidations given up at that size.
	Strikes int `json:"strikes,omitempty"`
}

func (p *Penalty) double(initial, most time.Duration, reason string, now time.Time) {
	p.Delay = max(initial, min(2*p.Delay, most))
	p.Until, p.Reason = now.Add(p.Delay), reason
}

// forgiven reports whether a penalty ended so long ago that the next starts afresh.
func (l *Ledger) forgiven(p *Penalty, now time.Time) bool {
	return now.Sub(p.Until) > max(l.safety.BackoffMax, p.Delay)
}

// Futile records an eviction that did not help, and returns the back-offs that begin.
func (l *Ledger) Futile(s decision.Strategy, pod *cluster.Pod, reason string, now time.Time) []decision.Backoff {
	if l.safety.BackoffInitial == 0 {
		return nil
	}
	key := backoffKey{s, pod.Workload}
	backoff := l.backoffs[key]
	if backoff == nil || backoff.Revision != pod.Revision {
		backoff = &Penalty{Revision: pod.Revision}
		l.backoffs[key] = backoff
	}
	if backoff.Until.After(now) {
		return nil // replicas that were evicted together are one lesson
	}
	backoff.double(l.safety.BackoffInitial, l.safety.BackoffMax, reason, now)
	begun := []decision.Backoff{{Strategy: s, Workload: pod.Workload, Reason: reason, Until: backoff.Until}}

	if l.pauses[s] == nil {
		l.pauses[s] = &Penalty{}
	}
	pause := l.pauses[s]
	if pause.Until.After(now) {
		return begun
	}
	if pause.Strikes++; pause.Strikes >= FutileInARow {
		pause.Strikes = 0
		pause.double(l.safety.BackoffInitial, l.safety.BackoffMax, reason, now)
		begun = append(begun, decision.Backoff{Strategy: s, Until: pause.Until, Reason: fmt.Sprintf("%d evictions in a row did not help; the last: %s", FutileInARow, reason)})
	}
	return begun
}

// Useful records an eviction that helped. That ends the doubling, but no wait that has begun.
func (l *Ledger) Useful(s decision.Strategy, workload cluster.Ref, now time.Time) {
	if backoff := l.backoffs[backoffKey{s, workload}]; backoff != nil && !backoff.Until.After(now) {
		delete(l.backoffs, backoffKey{s, workload})
	}
	if pause := l.pauses[s]; pause != nil && !pause.Until.After(now) {
		delete(l.pauses, s)
	}
}

// GiveUp keeps a node from being consolidated again at once, even with back-off switched off.
func (l *Ledger) GiveUp(node, reason string, c *cluster.Cluster, now time.Time) {
	if l.holds[node] == nil {
		l.holds[node] = &Penalty{}
	}
	hold := l.holds[node]
	if size := sizeOf(c); hold.Revision != size {
		hold.Revision, hold.Strikes = size, 0
	}
	hold.Strikes++
	initial := max(l.safety.BackoffInitial, l.safety.ReplacementTimeout)
	hold.double(initial, max(l.safety.BackoffMax, initial), reason, now)
}

// maxAttempts is how often a node's consolidation is given up before only a change in the cluster's size has it tried again.
const maxAttempts = 2

// sizeOf changes when the number of nodes or replicas changes, but not when pods move.
func sizeOf(c *cluster.Cluster) string {
	pods := 0
	for _, workload := range c.Workloads() {
		if owner := c.Owner(workload.Ref); owner != nil {
			pods += owner.Replicas
		} else {
			pods += workload.Count((*cluster.Pod).Live)
		}
	}
	return fmt.Sprintf("%d nodes and %d pods", len(c.Nodes()), pods)
}

// inForce returns a copy of a penalty whose wait has not ended.
func inForce(p *Penalty, now time.Time) (Penalty, bool) {
	if p == nil || !p.Until.After(now) {
		return Penalty{}, false
	}
	return *p, true
}

// GivenUp returns the wait after a node's last consolidation was given up, while that lasts.
func (l *Ledger) GivenUp(node string, now time.Time) (Penalty, bool) {
	return inForce(l.holds[node], now)
}

// Exhausted returns the penalty of a node that has had all its attempts at the cluster's present size.
func (l *Ledger) Exhausted(node string, c *cluster.Cluster) (Penalty, bool) {
	if hold := l.holds[node]; hold != nil && hold.Strikes >= maxAttempts && hold.Revision == sizeOf(c) {
		return *hold, true
	}
	return Penalty{}, false
}

// Paused returns the pause that futile outcomes have earned a strategy, while that lasts.
func (l *Ledger) Paused(s decision.Strategy, now time.Time) (Penalty, bool) {
	return inForce(l.pauses[s], now)
}

// BackedOff returns the back-off that keeps a strategy from a pod, while that lasts.
func (l *Ledger) BackedOff(s decision.Strategy, pod *cluster.Pod, now time.Time) (Penalty, bool) {
	backoff, ok := inForce(l.backoffs[backoffKey{s, pod.Workload}], now)
	return backoff, ok && backoff.Revision == pod.Revision
}
