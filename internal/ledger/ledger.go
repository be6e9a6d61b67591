// Package ledger is what Reseat remembers of past evictions: what counts against the caps, the rate and churn, and
// the back-offs. A snapshot of it, in one ConfigMap, lets a restart or a new leader carry on where the last left off.
package ledger

import (
	"maps"
	"math"
	"slices"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

// Ledger belongs to the deciding goroutine, and outlives a policy.
type Ledger struct {
	safety policy.Safety
	// window is the time over which the caps count.
	window time.Duration
	bucket *rate.Limiter

	// spent is oldest first, and so is each workload's list in optional.
	spent    []Spent
	optional map[cluster.Ref][]time.Time

	backoffs map[backoffKey]*Penalty
	pauses   map[decision.Strategy]*Penalty
	// holds is keyed by the node whose consolidation was given up.
	holds   map[string]*Penalty
	retries map[cluster.Ref]*Retry

	prunedAt time.Time
}

// Spent is an eviction that counts against the caps.
type Spent struct {
	decision.Strategy
	At        time.Time `json:"at"`
	UID       types.UID `json:"uid"`
	Namespace string    `json:"namespace"`
	Node      string    `json:"node"`
	// lasting keeps an eviction in the background, or a surge, counting for as long as it runs.
	lasting bool
}

// New returns an empty ledger whose caps count over the window.
func New(window time.Duration) *Ledger {
	return &Ledger{
		window:   window,
		optional: map[cluster.Ref][]time.Time{},
		backoffs: map[backoffKey]*Penalty{},
		pauses:   map[decision.Strategy]*Penalty{},
		holds:    map[string]*Penalty{},
		retries:  map[cluster.Ref]*Retry{},
	}
}

// Configure applies a policy's settings. Tokens that were spent stay spent.
func (l *Ledger) Configure(safety policy.Safety, now time.Time) {
	l.safety = safety
	limit := rate.Limit(safety.EvictionsPerSecond)
	if l.bucket == nil {
		l.bucket = rate.NewLimiter(limit, safety.Burst)
	}
	l.bucket.SetLimitAt(now, limit)
	l.bucket.SetBurstAt(now, safety.Burst)
	if safety.BackoffInitial == 0 {
		clear(l.backoffs)
		clear(l.pauses)
	}
}

// Spend records an eviction that has passed every check.
func (l *Ledger) Spend(c *decision.Case, now time.Time) {
	l.bucket.ReserveN(now, 1)
	l.count(c.Strategy, c.Pod, now)
	if c.Kind == decision.OptionalMove {
		l.optional[c.Pod.Workload] = append(l.optional[c.Pod.Workload], now)
	}
}

// Redate moves the eviction that a surge has counted as to now, when it is asked for. That takes a token too.
func (l *Ledger) Redate(c *decision.Case, now time.Time) {
	l.bucket.ReserveN(now, 1)
	if i := l.lastSpent(c.Pod); i >= 0 {
		l.spent = slices.Delete(l.spent, i, i+1)
	}
	l.count(c.Strategy, c.Pod, now)
	l.SetBackground(c.Pod, true, now)
}

func (l *Ledger) count(s decision.Strategy, pod *cluster.Pod, now time.Time) {
	l.prune(now)
	l.spent = append(l.spent, Spent{Strategy: s, At: now, UID: pod.UID, Namespace: pod.Namespace, Node: pod.NodeName})
}

// lastSpent is the index of a pod's latest eviction, or -1. A pod whose migration was given up can have several.
func (l *Ledger) lastSpent(pod *cluster.Pod) int {
	i := len(l.spent) - 1
	for i >= 0 && l.spent[i].UID != pod.UID {
		i--
	}
	return i
}

// Refund takes back an eviction that did not happen. Its token stays spent, since the request was made.
func (l *Ledger) Refund(c *decision.Case, at time.Time) {
	if i := l.lastSpent(c.Pod); i >= 0 {
		l.spent = slices.Delete(l.spent, i, i+1)
	}
	moves := l.optional[c.Pod.Workload]
	if i := slices.IndexFunc(moves, at.Equal); i >= 0 && c.Kind == decision.OptionalMove {
		l.optional[c.Pod.Workload] = slices.Delete(moves, i, i+1)
	}
}

// SetBackground makes a pod count against the caps beyond the window, whoever started its eviction, or ends that.
func (l *Ledger) SetBackground(pod *cluster.Pod, running bool, now time.Time) {
	i := l.lastSpent(pod)
	if i < 0 && running {
		l.count(decision.Strategy{}, pod, now)
		i = len(l.spent) - 1
	}
	if i >= 0 {
		l.spent[i].lasting = running
	}
}

// Window is the time over which the caps count.
func (l *Ledger) Window() time.Duration { return l.window }

// SpentInWindow counts the evictions that match. It also returns when the first of them stops counting.
func (l *Ledger) SpentInWindow(now time.Time, counts func(*Spent) bool) (used int, frees time.Time) {
	for i := range l.spent {
		s := &l.spent[i]
		if ends := s.At.Add(l.window); (s.lasting || ends.After(now)) && counts(s) {
			if used++; frees.IsZero() && !s.lasting {
				frees = ends
			}
		}
	}
	return used, frees
}

// OptionalMovesSince returns the times of a workload's optional moves, oldest first.
func (l *Ledger) OptionalMovesSince(workload cluster.Ref, since time.Time) []time.Time {
	moves := l.optional[workload]
	for len(moves) > 0 && !moves[0].After(since) {
		moves = moves[1:]
	}
	return moves
}

// UntilToken is how long the rate holds the next eviction.
func (l *Ledger) UntilToken(now time.Time) time.Duration {
	missing := 1 - l.bucket.TokensAt(now)
	if missing <= 0 {
		return 0
	}
	return time.Duration(math.Ceil(missing / float64(l.bucket.Limit()) * float64(time.Second)))
}

// prune forgets what no check can ask about any more, at most once a minute.
func (l *Ledger) prune(now time.Time) {
	if now.Sub(l.prunedAt) < time.Minute {
		return
	}
	l.prunedAt = now
	l.spent = slices.DeleteFunc(l.spent, func(s Spent) bool { return !s.lasting && !s.At.Add(l.window).After(now) })
	for workload := range l.optional {
		if l.optional[workload] = l.OptionalMovesSince(workload, now.Add(-l.safety.ChurnPer)); len(l.optional[workload]) == 0 {
			delete(l.optional, workload)
		}
	}
	maps.DeleteFunc(l.backoffs, func(_ backoffKey, p *Penalty) bool { return l.forgiven(p, now) })
	maps.DeleteFunc(l.holds, func(_ string, p *Penalty) bool {
		const month = 30 * 24 * time.Hour // by when the node may well be gone
		return l.forgiven(p, now) && (p.Strikes < maxAttempts || now.Sub(p.Until) > month)
	})
	maps.DeleteFunc(l.retries, func(_ cluster.Ref, r *Retry) bool { return now.Sub(r.until) > maxRetryDelay })
}
