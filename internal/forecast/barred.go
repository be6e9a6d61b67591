package forecast

import (
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/strategies"
)

// barring is a strategy whose rules would move a pod off some nodes again.
type barring interface {
	Bars(*strategies.Scene, *cluster.Pod) func(*cluster.Node) (rule string)
}

// bars holds a test of nodes for each strategy with a Move rule that may match one pod.
type bars []func(*cluster.Node) (rule string)

// barsFor leaves out a strategy that only pretends to act, unless the asking one does too.
func (f *Forecaster) barsFor(asking *policy.Strategy, pod *cluster.Pod) (all bars) {
	for _, s := range f.policy.Strategies {
		ruled, ok := s.Strategy.(barring)
		if !ok || (s.Mode == policy.DryRun && asking.Mode != policy.DryRun) {
			continue
		}
		if why := s.Scope.Excludes(f.placer.Cluster, pod); (why != nil && !why.Undecided) || !s.Evictor.LabelSelector.Matches(pod.Labels) {
			continue
		}
		if bar := ruled.Bars(f.scene(s), pod); bar != nil {
			all = append(all, func(node *cluster.Node) string {
				if !s.Scope.HasNode(node) {
					return ""
				}
				return bar(node)
			})
		}
	}
	return all
}

// rule names a Move rule that would match the pod on the node, or nothing.
func (b bars) rule(node *cluster.NodeInfo) string {
	for _, bar := range b {
		if rule := bar(node.Node); rule != "" {
			return rule
		}
	}
	return ""
}

func (b bars) covers(node *cluster.NodeInfo) bool { return b.rule(node) != "" }

// BarredBy names a Move rule that would match the pod on the node, or nothing.
func (f *Forecaster) BarredBy(asking *policy.Strategy, pod *cluster.Pod, node *cluster.NodeInfo) string {
	return f.barsFor(asking, pod).rule(node)
}

// landsOnBarred refuses a required move whose replacement the scheduler may well put where a Move rule matches it.
// The scheduler does not know the rules, and is drawn to the node that they have emptied.
func (f *forecast) landsOnBarred(cycle *placement.CycleState) *decision.Refusal {
	if f.Kind != decision.RequiredMove || len(f.bars) == 0 ||
		!slices.ContainsFunc(f.cluster.Nodes(), func(node *cluster.NodeInfo) bool { return f.bars.covers(node) && cycle.Fits(node) }) {
		return nil
	}
	feasible := cycle.Feasible()
	if !slices.ContainsFunc(feasible, f.good) {
		// Not even under nodeFit: false, since the replacement would not stay Pending for an autoscaler to see.
		refusal := f.nothingFits(cycle)
		refusal.Until = "a node that no Move rule matches has room"
		refusal.Wait.Topics = append(refusal.Wait.Topics, decision.AnyOf(decision.TopicScores, ""))
		return refusal
	}
	ranking := cycle.Rank(feasible)
	var reason string
	switch best := ranking.Best(); {
	case f.placer.OtherScheduler(f.Pod.Template):
	case f.placer.Samples(ranking):
		if chance := f.placer.Chance(ranking, func(node *cluster.NodeInfo) bool { return !f.bars.covers(node) }); chance < likely {
			reason = fmt.Sprintf("the chance that the scheduler picks a node where no Move rule matches is %.0f%%, under %.0f%%", 100*chance, 100*likely)
		}
	default:
		if i := slices.IndexFunc(best, f.bars.covers); i >= 0 {
			reason = fmt.Sprintf("the scheduler could put its replacement on node %s, where rule %q would match it", best[i].Name, f.bars.rule(best[i]))
		}
	}
	if reason == "" {
		return nil
	}
	refusal := &decision.Refusal{
		Reason: reason, Until: "the scheduler prefers another node, or that one is cordoned",
		Wait: decision.On(decision.AnyOf(decision.TopicScores, "")), RuledOut: f.ruledOut(cycle, ranking),
	}
	f.unlessSteered(refusal, cycle, feasible)
	return refusal
}
