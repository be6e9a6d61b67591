package report

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/engine"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/simulate"
)

type podOfStrategy struct {
	pod      types.UID
	strategy decision.Strategy
}

// waitsForNewNodes goes on with the simulation as though each new node were old enough, and sees which of them matter.
// The strategies pass over such a node in silence. Moving the clock instead would bring in every rule about age.
func (r *run) waitsForNewNodes(ctx context.Context, in *Input, simulation *simulate.Simulation, p *policy.Policy) ([]wait, error) {
	found := newNodeWaits{now: in.Now, nodes: simulation.Engine.NewNodes(), index: map[nodeOfStrategy]int{}}
	if len(found.nodes) == 0 {
		return nil, nil
	}
	atRest := r.recorder
	r.after, r.recorder = r.after.Clone(), recorder{}
	simulation.Engine.SetPolicy(found.withoutAfter(p))
	for steps := in.mostSteps(); steps > 0 && simulation.Step(); steps-- {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	later := r.recorder
	r.recorder = atRest

	known, moving := map[podOfStrategy]bool{}, map[decision.Strategy]bool{}
	for _, e := range later.evictions {
		moving[e.Strategy] = true
		found.add(e.Strategy, e.Pod, e.Verdict.Destination)
	}
	for _, h := range atRest.holds {
		for _, pod := range h.pods() {
			known[podOfStrategy{pod.UID, h.Strategy}] = true
		}
	}
	// A strategy whose pods a check would then hold waits too. Once it has moved some, its refusals on the way may have lapsed.
	for _, h := range later.holds {
		if h.refusal.Routine || h.refusal.Never || moving[h.Strategy] {
			continue
		}
		for _, pod := range h.pods() {
			if key := (podOfStrategy{pod.UID, h.Strategy}); !known[key] {
				known[key] = true
				found.add(h.Strategy, pod, "")
			}
		}
	}
	return found.waits, later.failure
}

func (h *hold) pods() []*cluster.Pod {
	if h.Drain != nil {
		return h.Drain.Pods
	}
	return []*cluster.Pod{h.Pod}
}

type nodeOfStrategy struct {
	node     string
	strategy decision.Strategy
}

// newNodeWaits gathers one wait for each new node and strategy.
type newNodeWaits struct {
	now   time.Time
	nodes map[decision.Strategy][]engine.NewNode
	waits []wait
	index map[nodeOfStrategy]int
	// last holds the nodes that the previous pod waited for.
	last []engine.NewNode
}

// withoutAfter is the policy under which no node is too new.
func (n *newNodeWaits) withoutAfter(p *policy.Policy) *policy.Policy {
	var after time.Duration
	for _, nodes := range n.nodes {
		for _, node := range nodes {
			after = min(after, n.now.Sub(node.AvailableSince)) // the cluster's clock may be ahead
		}
	}
	changed := *p
	changed.Triggers = slices.Concat([]policy.Trigger{{Event: cluster.NodeReady, After: &after}}, p.Triggers)
	return &changed
}

func (n *newNodeWaits) add(strategy decision.Strategy, pod *cluster.Pod, destination string) {
	n.last = n.awaited(strategy, pod, destination)
	for _, node := range n.last {
		key := nodeOfStrategy{node.Name, strategy}
		i, seen := n.index[key]
		if !seen {
			i, n.index[key] = len(n.waits), len(n.waits)
			n.waits = append(n.waits, wait{decision.Waiting{
				Node: node.Name, Until: node.OpensAt, Setting: "the NodeReady trigger's after",
				Reason: fmt.Sprintf("node %s has been available for %s, and counts as a destination only after %s",
					node.Name, max(0, n.now.Sub(node.AvailableSince)).Truncate(time.Second), node.OpensAt.Sub(node.AvailableSince)),
			}, strategy})
		}
		n.waits[i].Pods = append(n.waits[i].Pods, pod)
	}
}

// awaited picks the new nodes that a move depends on: its destination, the node that room is made on, or any that could run the pod.
// A move that has none follows from the one before it.
func (n *newNodeWaits) awaited(strategy decision.Strategy, pod *cluster.Pod, destination string) []engine.NewNode {
	for _, matters := range []func(engine.NewNode) bool{
		func(node engine.NewNode) bool { return node.Name == destination },
		func(node engine.NewNode) bool { return destination != "" && node.Name == pod.NodeName },
		func(node engine.NewNode) bool { return node.Name != pod.NodeName && pod.CouldRun(node.Node) },
	} {
		if nodes := slices.DeleteFunc(slices.Clone(n.nodes[strategy]), func(node engine.NewNode) bool { return !matters(node) }); len(nodes) > 0 {
			return nodes
		}
	}
	if n.last == nil {
		return n.nodes[strategy]
	}
	return n.last
}
