package forecast

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/workload"
)

// steer chooses the replacement's node, and reports whether there is one. Without one, the scheduler's own choice may still do.
func (f *forecast) steer() bool {
	if f.NoSteering != nil || f.Kind == decision.Removal {
		return false
	}
	whatIf := f.cluster.WhatIf()
	defer whatIf.Undo()
	cycle := f.whenCreated(whatIf)
	var candidates []*cluster.NodeInfo
	planned := f.cluster.Node(f.Destination)
	switch {
	case f.Kind == decision.RequiredMove: // it has no measure, so a sample is as good as all
		candidates = f.steerable(cycle, cycle.Sample(f.Pod.Name))
	case planned != nil && len(f.higher) == 0 && cycle.Fits(planned):
		candidates = f.steerable(cycle, []*cluster.NodeInfo{planned})
	}
	if len(candidates) == 0 {
		candidates = f.steerable(cycle, cycle.Feasible())
	}
	if len(candidates) == 0 {
		return false
	}
	if candidates = f.servingHigherRanks(candidates); slices.Contains(candidates, planned) {
		candidates = []*cluster.NodeInfo{planned}
	}
	if f.own != nil {
		candidates = lowest(candidates, f.own.cost)
	}
	if r := f.Receivers; r != nil && r.Usage != nil {
		candidates = lowest(candidates, r.Usage)
	}
	f.expect(cycle.Rank(candidates).Best()[:1])
	f.prediction.Steered = true
	return true
}

// whenCreated is the scheduler's view at the moment that the replacement is created.
func (f *forecast) whenCreated(whatIf *cluster.WhatIf) *placement.CycleState {
	if workload.For(f.Pod.Workload.Kind).Timing == workload.WhenGone {
		whatIf.Vacate(f.leaving)
	}
	cycle := f.placer.PreFilter(f.Pod.Template)
	if f.Surge {
		f.skewedLater = cycle.SkewedLater()
	}
	return cycle
}

// servingHigherRanks prefers the nodes that a strategy of higher rank wants the pod on, as that one would move it again.
func (f *forecast) servingHigherRanks(candidates []*cluster.NodeInfo) []*cluster.NodeInfo {
	for _, m := range f.higher {
		if slices.ContainsFunc(candidates, m.lowers) {
			candidates = slices.DeleteFunc(candidates, func(node *cluster.NodeInfo) bool { return !m.lowers(node) })
		}
	}
	return candidates
}

// steerable keeps the nodes that help, and that are no worse by what the pod's author has asked for.
func (f *forecast) steerable(cycle *placement.CycleState, feasible []*cluster.NodeInfo) []*cluster.NodeInfo {
	helping := slices.DeleteFunc(feasible, func(node *cluster.NodeInfo) bool {
		return !f.good(node) || (f.Receivers != nil && !f.Receivers.Include(node))
	})
	if len(helping) == 0 {
		return nil
	}
	var from *cluster.Node // a required move has no place to stay in
	if own := f.cluster.Node(f.Pod.NodeName); own != nil && f.Kind == decision.OptionalMove {
		from = own.Node
	}
	first, worse := helping[0], cycle.WorseThan(from)
	f.notSteered = fmt.Sprintf("node %s would help, but %s", first.Name, worse(first.Node))
	return slices.DeleteFunc(helping, func(node *cluster.NodeInfo) bool { return worse(node.Node) != "" })
}

// lowest keeps the nodes that tie for the lowest cost.
func lowest(nodes []*cluster.NodeInfo, cost decision.Cost) (best []*cluster.NodeInfo) {
	var least float64
	for _, node := range nodes {
		switch c := cost(node); {
		case len(best) == 0 || c < least-epsilon:
			best, least = append(best[:0], node), c
		case c <= least+epsilon:
			best = append(best, node)
		}
	}
	return best
}

// unlessSteered completes the refusal of a move that only the scheduler's choice is in the way of.
func (f *forecast) unlessSteered(refusal *decision.Refusal, cycle *placement.CycleState, feasible []*cluster.NodeInfo) {
	obstacle := f.NoSteering
	if obstacle == nil || (obstacle.Reason == "" && len(f.steerable(cycle, slices.Clone(feasible))) == 0) {
		obstacle = &decision.Refusal{Reason: cmp.Or(f.notSteered, "no node would help while the old pod is still there")}
	}
	if obstacle.Reason != "" {
		refusal.Reason += "; moves.steer cannot help, as " + obstacle.Reason
	}
	refusal.Setting = obstacle.Setting
}
