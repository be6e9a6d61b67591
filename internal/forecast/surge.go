package forecast

import (
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
)

// surge forecasts once: the old pod keeps its room until the replacement has a node.
func (f *forecast) surge(judge func(*placement.CycleState) (bool, *decision.Refusal)) *decision.Refusal {
	cycle := f.placer.PreFilter(f.Pod.Template)
	f.skewedLater = cycle.SkewedLater()
	switch fits, refusal := judge(cycle); {
	case !fits:
		// Not even under nodeFit: false. With no node to reserve, the pod would be in no sum for as long as it waits.
		return f.nothingFits(cycle)
	case refusal != nil || f.Kind == decision.OptionalMove:
		return refusal
	}
	return f.wouldRollBack(cycle)
}

// wouldRollBack refuses a surge whose replacement the scheduler may well put where it is of no use.
// An optional move has shown more than that already.
func (f *forecast) wouldRollBack(cycle *placement.CycleState) *decision.Refusal {
	own := f.cluster.Node(f.Pod.NodeName)
	mayReturn := f.Kind != decision.Removal && own != nil && cycle.Fits(own)
	if f.skewedLater == nil && !mayReturn {
		return nil
	}
	useless := func(node *cluster.NodeInfo) bool { return f.flaw(node) == skewing || (mayReturn && node == own) }
	ranking := cycle.Rank(cycle.Feasible())
	var reason string
	if best := ranking.Best(); !f.placer.Samples(ranking) {
		if i := slices.IndexFunc(best, useless); i >= 0 {
			reason = fmt.Sprintf("the scheduler could put its replacement on node %s, which %s", best[i].Name, f.describe(best[i]))
		}
	} else if chance := f.placer.Chance(ranking, func(node *cluster.NodeInfo) bool { return !useless(node) }); chance < likely {
		reason = fmt.Sprintf("the chance that the scheduler picks a node that keeps its spread is %.0f%%, under %.0f%%", 100*chance, 100*likely)
	}
	if reason == "" {
		return nil
	}
	refusal := &decision.Refusal{
		Reason: reason, Until: "the scheduler prefers a node where the move helps",
		Wait: decision.On(decision.AnyOf(decision.TopicScores, "")), RuledOut: f.ruledOut(cycle, ranking),
	}
	if f.Kind != decision.Removal {
		f.unlessSteered(refusal, cycle, cycle.Feasible())
	}
	return refusal
}

// SkewedLater names the topology key of a hard spread that a surge's replacement breaks once the old pod has gone, or nothing.
func (f *Forecaster) SkewedLater(replacement *cluster.Pod) string {
	node := f.placer.Cluster.Node(replacement.NodeName)
	whatIf := f.placer.Cluster.WhatIf()
	defer whatIf.Undo()
	whatIf.Evict(replacement)
	if skewed := f.placer.PreFilter(replacement.Template).SkewedLater(); skewed != nil && node != nil {
		return skewed(node.Node)
	}
	return ""
}
