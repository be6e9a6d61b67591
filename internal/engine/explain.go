package engine

import (
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/guard"
	"github.com/reseat/reseat/internal/planner"
	"github.com/reseat/reseat/internal/policy"
)

// Answer is what one strategy and the guard say about one pod.
type Answer struct {
	Strategy decision.Strategy
	Mode     policy.Mode
	// Proposal is nil when the strategy leaves the pod alone.
	Proposal *decision.Proposal
	// Reason is why the strategy proposes the pod, or why not.
	Reason string
	// Verdict has every refusal. With no proposal, it has the protections that would apply.
	Verdict decision.Verdict
}

// Explain asks each strategy about a pod, on the path that Step takes, and changes nothing.
func (e *Engine) Explain(pod *cluster.Pod) []Answer {
	var answers []Answer
	for _, s := range e.policy.Strategies {
		e.contain(s, pod, func() { answers = append(answers, e.Answer(s, pod)) })
	}
	if p := e.proposalFor(e.requestedDrains, pod); p != nil {
		s, other := e.governing(e.requestedDrains, p)
		verdict := guard.Explain(e.state(), s, *p)
		if other != nil && len(verdict.Refusals) == 0 {
			verdict = decision.Verdict{Refusals: []decision.Refusal{*other}}
		}
		answers = append(answers, Answer{Strategy: s.ID, Mode: s.Mode, Proposal: p, Reason: p.Reason, Verdict: verdict})
	}
	return answers
}

// Answer is Explain for one strategy.
func (e *Engine) Answer(s *policy.Strategy, pod *cluster.Pod) Answer {
	answer := Answer{Strategy: s.ID, Mode: s.Mode}
	// Room is made for any Pending pod: the scope picks the pods that move for it.
	if refusal := guard.OutOfScope(e.state(), s, pod); refusal != nil && !pod.Leaving() && (pod.NodeName != "" || !s.MakesRoom()) {
		answer.Reason = refusal.Reason
		return answer
	}
	switch answer.Proposal = e.proposalFor(s, pod); {
	case answer.Proposal != nil:
		answer.Reason, answer.Verdict = answer.Proposal.Reason, guard.Explain(e.state(), s, *answer.Proposal)
	case pod.StandsIn():
		answer.Reason = "the pod is detached, and serves until its replacement is available"
	case pod.Leaving():
		answer.Reason = "the pod is already on its way out"
	default:
		answer.Reason, answer.Verdict.Refusals = s.Explain(e.scene(s, e.explainer(s)), pod), guard.Protections(e.state(), s, decision.Proposal{Kind: decision.RequiredMove, Pod: pod})
	}
	return answer
}

// proposalFor returns the strategy's proposal that would move a pod or make room for it, or nil.
func (e *Engine) proposalFor(s *policy.Strategy, pod *cluster.Pod) *decision.Proposal {
	targets, search := []cluster.Target{s.TargetOf(pod)}, e.explainer(s)
	if s.MakesRoom() && pod.NodeName != "" {
		targets = s.Targets(e.scene(s, search))
	}
	for _, target := range targets {
		var proposals []decision.Proposal
		for more := true; more; more = search.Searching() {
			scene := e.scene(s, search)
			if pod.NodeName == "" {
				scene.About = pod
			}
			proposals = s.Evaluate(scene, target).Proposals
		}
		if i := slices.IndexFunc(proposals, func(p decision.Proposal) bool {
			return p.Pod == pod || (p.Drain != nil && (p.Drain.For == pod || slices.Contains(p.Drain.Pods, pod)))
		}); i >= 0 {
			return &proposals[i]
		}
	}
	return nil
}

// explanations holds the plans that were made for one moment, since a node's explanation asks about each of its pods.
type explanations struct {
	at       time.Time
	planners map[*policy.Strategy]*planner.Planner
}

func (e *Engine) explainer(s *policy.Strategy) *planner.Planner {
	if !s.Plans() {
		return nil
	}
	if e.explained.planners == nil || !e.explained.at.Equal(e.now()) {
		e.explained = explanations{e.now(), map[*policy.Strategy]*planner.Planner{}}
	}
	if known := e.explained.planners[s]; known == nil || known.Outdated() {
		e.explained.planners[s] = e.newPlanner(s)
	}
	return e.explained.planners[s]
}

// Effort is a running count of the nodes that were tested.
func (e *Engine) Effort() int { return e.checks.Forecaster.Effort() }
