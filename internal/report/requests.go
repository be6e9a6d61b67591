package report

import (
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/simulate"
)

// Requests is what an operator would ask for.
type Requests struct {
	Moves []*podmove.PodMove
	// Nodes are to be drained, as Drain says.
	Nodes []string
	Drain cluster.DrainRequest
}

// progressRecorder keeps the last state of each pod's move.
type progressRecorder struct {
	recorder
	moves map[types.NamespacedName]*podmove.PodMove
}

func (r *progressRecorder) Progressed(p decision.Progress) {
	if p.Pod == nil || p.Pod.Simulated {
		return
	}
	m := podmove.Of(&p)
	// A simulation takes no time, so only the verdict can tell of downtime, and its pods have no real names.
	if m.Namespace, m.Name, m.Status.Replacement = p.Pod.Namespace, p.Pod.Name, ""; p.Verdict.Downtime {
		m.Status.Downtime = nil
	} else if p.Move != 0 {
		m.Status.Downtime = &metav1.Duration{}
	}
	r.moves[m.Key()] = m
}

// Foresee returns the PodMoves that the requests would end as. No other strategy runs, and every pause and mode holds.
func Foresee(ctx context.Context, in *Input, requests Requests) ([]*podmove.PodMove, error) {
	r := &progressRecorder{moves: map[types.NamespacedName]*podmove.PodMove{}}
	options := in.options(r)
	options.Cluster, options.Runs = in.Cluster.Clone(), func(s *policy.Strategy) bool { return s.ID.OnRequest() }
	for _, name := range requests.Nodes {
		node := options.Cluster.Node(name)
		if node == nil {
			return nil, missingNode(in, name)
		}
		options.Cluster.Apply(node.With(func(n *cluster.Node) { n.Unschedulable, n.Drain = true, requests.Drain }), time.Time{})
	}
	simulation := simulate.New(options, in.Policy, in.Paused, in.Saved, simulate.Behaviour{})
	asked := map[types.NamespacedName]bool{}
	for _, m := range requests.Moves {
		compact := m.Compact()
		compact.Name, asked[types.NamespacedName{Namespace: m.Namespace, Name: m.Spec.Pod}] = m.Spec.Pod, true
		simulation.Engine.PodMoveChanged(decision.PodMoveChange{Put: compact})
	}
	simulation.Engine.PodMoveChanged(decision.PodMoveChange{Listed: true})
	for steps := stepsPerObject * (1 + len(in.Cluster.Nodes()) + in.Cluster.PodCount()); steps > 0 && simulation.Step(); steps-- {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return podmove.Where(slices.Collect(maps.Values(r.moves)), func(m *podmove.PodMove) bool {
		return asked[m.Key()] || slices.Contains(requests.Nodes, m.Status.From)
	}), r.failure
}
