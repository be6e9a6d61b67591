package guard

import (
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/forecast"
	"github.com/reseat/reseat/internal/planner"
	"github.com/reseat/reseat/internal/policy"
)

// Planning is the guard as one strategy's planner asks it, check by check. It implements planner.Judge.
type Planning struct {
	// State gives the state as of now.
	State    func() *State
	Strategy *policy.Strategy
}

// These are the checks of admission by what they are about: any plan at all, a node's pods, and their destinations.
var (
	anyPlanChecks = []check{paused, brake, strategyBackoff}
	holdingChecks = append(slices.DeleteFunc(slices.Clone(checks), func(k check) bool { return k.subject != eachPod }), nodeBackoff)
	placingChecks = []check{nodePlacement}
)

func (p Planning) refusal(drain *decision.Drain, checks []check) *decision.Refusal {
	c := Candidate{Proposal: decision.Proposal{Kind: decision.OptionalMove, Drain: drain}, Strategy: p.Strategy}
	if refusals := judge(p.State(), c, checks).Refusals; len(refusals) > 0 {
		return &refusals[0]
	}
	return nil
}

// Open implements planner.Judge, as the methods below do.
func (p Planning) Open() bool {
	inTime := p.Strategy.Mode == policy.Approve || p.refusal(&decision.Drain{}, []check{window}) == nil // a plan is approved ahead of its window
	return inTime && p.refusal(&decision.Drain{}, anyPlanChecks) == nil
}

// Holds runs every check of a pod.
func (p Planning) Holds(drain *decision.Drain) *decision.Refusal {
	return p.refusal(drain, holdingChecks)
}

// Misplaces forecasts each move in turn, after the checks that a surge which finds no room falls back on.
func (p Planning) Misplaces(drain *decision.Drain) *decision.Refusal {
	return p.refusal(drain, slices.Concat(holdingChecks, placingChecks))
}

// Steers goes by the policy, the webhook and the pod's owner.
func (p Planning) Steers(pod *cluster.Pod) bool { return noSteering(p.State(), p.Strategy, pod) == nil }

// Rate goes by the filters and by every strategy's measure.
func (p Planning) Rate(pod *cluster.Pod) func(*cluster.NodeInfo) planner.Rating {
	return p.State().Forecaster.Rate(forecast.Request{Proposal: decision.Proposal{Kind: decision.OptionalMove, Pod: pod}, Strategy: p.Strategy})
}
