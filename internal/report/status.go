package report

import (
	"cmp"
	"context"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/podmove"
)

// Status is the cluster's load and balance, and what Reseat is doing about it.
type Status struct {
	Basis
	Total   Usage   `json:"total"`
	Zones   []Zone  `json:"zones"`
	Pools   []Pool  `json:"pools"`
	Savings Savings `json:"savings"`
	// Gains is the plan's.
	Gains  Gains         `json:"gains"`
	Moving []Moving      `json:"moving"`
	Held   []HeldByCheck `json:"held"`
	// Evictions, Waiting and Pending count the plan's.
	Evictions int `json:"evictions"`
	Waiting   int `json:"waiting"`
	Pending   int `json:"pending"`

	plan *Plan
}

// Moving is a move that is under way, asked for or waiting for approval.
type Moving struct {
	Subject
	Destination string `json:"destination,omitempty"`
	Summary     string `json:"summary"`
}

// HeldByCheck counts the pods and consolidations that one check holds.
type HeldByCheck struct {
	Check decision.Check `json:"check"`
	Count int            `json:"count"`
	First Held           `json:"first"`
}

// Status groups the nodes by the label groupBy or, with none, by the usual labels of a pool.
func (a *Analysis) Status(ctx context.Context, groupBy string) (*Status, error) {
	today := a.today
	if err := checkGroupBy(today.Cluster, groupBy); err != nil {
		return nil, err
	}
	plan, err := a.Plan(ctx)
	if err != nil {
		return nil, err
	}
	for i := range plan.Held { // a list of all nodes for each pod is for plan and explain
		plan.Held[i].Refusal.RuledOut = nil
	}
	return &Status{
		Basis: plan.Basis, Total: today.usage(today.Cluster.Nodes()), Zones: today.zones(today.Cluster.Nodes()), Pools: today.pools(groupBy),
		Savings: today.savings(groupBy), Gains: plan.Gains, Moving: today.moving(), Held: heldByCheck(plan.Held),
		Evictions: len(plan.Evictions), Waiting: len(plan.Waiting), Pending: len(plan.Pending), plan: plan,
	}, nil
}

// Evicts reports whether the plan has an eviction.
func (s *Status) Evicts() bool { return s.Evictions > 0 }

// moving goes by the PodMoves. The ledger and the detached pods tell of the moves that have none.
func (in *Input) moving() []Moving {
	all, seen := []Moving{}, map[string]bool{}
	add := func(m Moving) {
		if !seen[m.Pod] {
			all, seen[m.Pod] = append(all, m), true
		}
	}
	for _, m := range podmove.Where(in.History, func(m *podmove.PodMove) bool { return !m.Status.Phase.Ended() }) {
		add(Moving{Subject{Pod: m.Namespace + "/" + m.Spec.Pod, Workload: m.Status.Workload, Node: m.Status.From}, cmp.Or(m.Status.To, m.Spec.To), Standing(m)})
	}
	if in.Saved != nil {
		for _, m := range in.Saved.InFlight {
			subject := Subject{Pod: m.Workload.Namespace + "/" + m.Pod, Workload: m.Workload.Kind.Name() + "/" + m.Workload.Name, Node: m.Node}
			add(Moving{subject, m.Destination, "evicted, and its replacement has no node yet"})
		}
	}
	for pod := range in.Cluster.Pods() {
		if pod.Marks.Has(cluster.MarkDetached) && !pod.Terminating {
			add(Moving{podSubject(pod), decision.ReadSurgeRecord(pod.Annotations).Destination, "detached, and serves until its replacement is available"})
		}
	}
	slices.SortFunc(all, func(a, b Moving) int { return cmp.Compare(a.Pod, b.Pod) })
	return all
}

func heldByCheck(held []Held) []HeldByCheck {
	checks := each(grouped(held, func(h Held) decision.Check { return h.Refusal.Check }), func(group []Held) HeldByCheck {
		return HeldByCheck{group[0].Refusal.Check, len(grouped(group, func(h Held) Subject { return h.Subject })), group[0]}
	})
	slices.SortFunc(checks, func(a, b HeldByCheck) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Check, b.Check)) })
	return checks
}
