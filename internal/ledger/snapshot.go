package ledger

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// Snapshot is the part of the ledger that outlives the process. Each list has
// what matters least first, so that a store can cut it from the front.
type Snapshot struct {
	Evictions []Spent   `json:"evictions,omitempty"`
	Churn     []Churn   `json:"churn,omitempty"`
	Backoffs  []Backoff `json:"backoffs,omitempty"`
	InFlight  []Move    `json:"inFlight,omitempty"`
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

// Move is an eviction whose replacement has no node yet.
type Move struct {
	decision.Strategy
	At          time.Time     `json:"at"`
	Kind        decision.Kind `json:"kind"`
	Workload    cluster.Ref   `json:"workload"`
	Revision    string        `json:"revision"`
	Pod         string        `json:"pod"`
	UID         types.UID     `json:"uid"`
	Node        string        `json:"node"`
	Destination string        `json:"destination,omitempty"`
	CostBefore  float64       `json:"costBefore,omitempty"`
	BadState    bool          `json:"badState,omitempty"`
	// Judged is set once the eviction has counted as futile.
	Judged bool `json:"judged,omitempty"`
	// NoSlot is set when the eviction does not count against maxInFlight.
	NoSlot bool `json:"noSlot,omitempty"`
	// Background is set when the pod's operator carries the eviction out.
	Background bool `json:"background,omitempty"`
	// Steered is set when the replacement is to be sent to Destination.
	Steered bool `json:"steered,omitempty"`
	// Downtime is set when the pod was its workload's only available replica.
	Downtime bool `json:"downtime,omitempty"`
	// PodMove is the move's, and To the node that an operator asked for.
	PodMove string `json:"podMove,omitempty"`
	To      string `json:"to,omitempty"`
}

// Snapshot returns a copy that shares nothing with the ledger. Its order is total, so equal states give equal snapshots.
func (l *Ledger) Snapshot(inFlight []Move, now time.Time) *Snapshot {
	l.prune(now)
	s := &Snapshot{Evictions: append([]Spent(nil), l.spent...), InFlight: inFlight}
	for workload, moves := range l.optional {
		if len(moves) > 0 {
			s.Churn = append(s.Churn, Churn{workload, slices.Clone(moves)})
		}
	}
	for key, p := range l.backoffs {
		s.Backoffs = append(s.Backoffs, Backoff{Strategy: key.strategy, Workload: key.workload, Penalty: *p})
	}
	for strategy, p := range l.pauses {
		s.Backoffs = append(s.Backoffs, Backoff{Strategy: strategy, Penalty: *p})
	}
	for node, p := range l.holds {
		s.Backoffs = append(s.Backoffs, Backoff{Node: node, Penalty: *p})
	}
	slices.SortFunc(s.Churn, func(a, b Churn) int {
		return cmp.Or(len(a.Moves)-len(b.Moves), a.Moves[0].Compare(b.Moves[0]), a.Workload.Compare(b.Workload))
	})
	slices.SortFunc(s.Backoffs, func(a, b Backoff) int {
		return cmp.Or(a.Until.Compare(b.Until), a.Workload.Compare(b.Workload), cmp.Compare(a.Node, b.Node),
			cmp.Compare(a.Profile, b.Profile), cmp.Compare(a.Name, b.Name))
	})
	slices.SortFunc(s.InFlight, func(a, b Move) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.UID, b.UID)) })
	return s
}

// Restore fills an empty, configured ledger, and returns the moves in flight.
// qualify supplies the API group of a workload that was saved without one.
func (l *Ledger) Restore(s *Snapshot, qualify func(cluster.Ref) cluster.Ref, now time.Time) []Move {
	for _, spent := range s.Evictions {
		if spent.At.After(now) { // the last leader's clock was ahead
			spent.At = now
		}
		l.spent = append(l.spent, spent)
		l.bucket.AllowN(spent.At, 1) // a restart must not earn a fresh burst
	}
	for _, churn := range s.Churn {
		l.optional[qualify(churn.Workload)] = slices.SortedFunc(slices.Values(churn.Moves), time.Time.Compare)
	}
	for _, b := range s.Backoffs {
		switch {
		case b.Node != "":
			l.holds[b.Node] = &b.Penalty
		case l.safety.BackoffInitial == 0:
		case b.Workload == cluster.Ref{}:
			l.pauses[b.Strategy] = &b.Penalty
		default:
			l.backoffs[backoffKey{b.Strategy, qualify(b.Workload)}] = &b.Penalty
		}
	}
	inFlight := slices.Clone(s.InFlight)
	for i := range inFlight {
		inFlight[i].Workload = qualify(inFlight[i].Workload)
	}
	return inFlight
}
