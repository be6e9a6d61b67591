package guard

import (
	"cmp"
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// Memory is the part of the ledger that outlives the process. Each list has
// what matters least first, so that a store can cut it from the front.
type Memory struct {
	Evictions []Spent   `json:"evictions,omitempty"`
	Churn     []Churn   `json:"churn,omitempty"`
	Backoffs  []Backoff `json:"backoffs,omitempty"`
}

// Churn is a workload's recent optional moves.
type Churn struct {
	Workload cluster.Ref `json:"workload"`
	Moves    []time.Time `json:"moves"`
}

// Backoff is the penalty of a strategy and workload, of a whole strategy, or of a node.
type Backoff struct {
	decision.Strategy
	Workload cluster.Ref `json:"workload,omitzero"`
	Node     string      `json:"node,omitempty"`
	Penalty
}

// Memory returns a copy that shares nothing with the ledger.
func (l *Ledger) Memory(now time.Time) Memory {
	l.prune(now)
	m := Memory{Evictions: slices.Clone(l.spent)}
	for workload, moves := range l.optional {
		if len(moves) > 0 {
			m.Churn = append(m.Churn, Churn{workload, slices.Clone(moves)})
		}
	}
	for key, p := range l.backoffs {
		m.Backoffs = append(m.Backoffs, Backoff{Strategy: key.strategy, Workload: key.workload, Penalty: *p})
	}
	for s, p := range l.pauses {
		m.Backoffs = append(m.Backoffs, Backoff{Strategy: s, Penalty: *p})
	}
	for node, p := range l.holds {
		m.Backoffs = append(m.Backoffs, Backoff{Node: node, Penalty: *p})
	}
	slices.SortFunc(m.Churn, func(a, b Churn) int { return cmp.Or(len(a.Moves)-len(b.Moves), a.Moves[0].Compare(b.Moves[0])) })
	slices.SortFunc(m.Backoffs, func(a, b Backoff) int { return a.Until.Compare(b.Until) })
	return m
}

// Recall fills an empty, configured ledger.
func (l *Ledger) Recall(m Memory, now time.Time) {
	for _, s := range m.Evictions {
		if s.At.After(now) { // the last leader's clock was ahead
			s.At = now
		}
		l.spent = append(l.spent, s)
		l.bucket.AllowN(s.At, 1) // a restart must not earn a fresh burst
	}
	for _, churn := range m.Churn {
		l.optional[churn.Workload] = slices.SortedFunc(slices.Values(churn.Moves), time.Time.Compare)
	}
	for _, b := range m.Backoffs {
		switch {
		case b.Node != "":
			l.holds[b.Node] = &b.Penalty
		case l.safety.BackoffInitial == 0:
		case b.Workload == cluster.Ref{}:
			l.pauses[b.Strategy] = &b.Penalty
		default:
			l.backoffs[backoffKey{b.Strategy, b.Workload}] = &b.Penalty
		}
	}
}
