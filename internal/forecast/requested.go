package forecast

import (
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
)

// thwarted refuses an operator's move that cannot be steered, if the scheduler would not do what was asked.
// Nothing else keeps such a pod from its own node.
func (f *forecast) thwarted() *decision.Refusal {
	if !f.Strategy.ID.OnRequest() {
		return nil
	}
	whatIf := f.cluster.WhatIf()
	defer whatIf.Undo()
	cycle := f.whenCreated(whatIf)
	if refusal := f.unfitTarget(cycle); refusal != nil {
		return refusal
	}
	feasible := cycle.Feasible()
	ranking := cycle.Rank(feasible)
	best, certain := ranking.Best(), !f.placer.Samples(ranking) && !f.placer.OtherScheduler(f.Pod.Template)
	refusal := &decision.Refusal{Wait: decision.On(decision.AnyOf(decision.TopicScores, ""))}
	switch other := slices.IndexFunc(best, func(node *cluster.NodeInfo) bool { return node.Name != f.To }); {
	case f.To != "" && other >= 0:
		refusal.Reason, refusal.Until = fmt.Sprintf("the scheduler could put its replacement on node %s, and not on %s", best[other].Name, f.To), "the scheduler prefers that node"
	case f.To != "" && !certain:
		refusal.Reason, refusal.Until = "the scheduler's choice among the nodes that fit cannot be predicted", "no other node fits"
	case !slices.Contains(best, f.cluster.Node(f.Pod.NodeName)), 1-1/float64(len(best)) >= likely:
		return nil
	case len(feasible) == 1:
		refusal = f.nothingFits(cycle)
		refusal.Reason += ", so it would come back"
		return refusal
	case !certain:
		return nil
	default:
		refusal.Reason, refusal.Until = "the scheduler could put its replacement back on node "+f.Pod.NodeName, "the scheduler prefers another node"
	}
	f.unlessSteered(refusal, cycle, feasible)
	return refusal
}

// unfitTarget refuses a move to a node that will not do.
func (f *forecast) unfitTarget(cycle *placement.CycleState) *decision.Refusal {
	refusal := &decision.Refusal{Until: "that changes", Wait: decision.On(decision.AnyOf(decision.TopicScores, ""))}
	switch node := f.cluster.Node(f.To); {
	case f.To == "":
		return nil
	case node == nil:
		return &decision.Refusal{Reason: "there is no node " + f.To, Never: true}
	case f.To == f.Pod.NodeName:
		return &decision.Refusal{Reason: "it is on node " + f.To + " already", Never: true}
	case !cycle.Fits(node):
		refusal.Reason = fmt.Sprintf("node %s does not fit it: %s", node.Name, cycle.Why(node))
	case !f.good(node):
		refusal.Reason = fmt.Sprintf("node %s %s", node.Name, f.describe(node))
	default:
		return nil
	}
	return refusal
}
