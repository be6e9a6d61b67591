package engine

import (
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/guard"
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
		e.contain(s, pod, func() { answers = append(answers, e.answer(s, pod)) })
	}
	return answers
}

func (e *Engine) answer(s *policy.Strategy, pod *cluster.Pod) Answer {
	answer := Answer{Strategy: s.ID, Mode: s.Mode, Proposal: e.proposalFor(s, pod)}
	switch {
	case answer.Proposal != nil:
		answer.Reason, answer.Verdict = answer.Proposal.Reason, guard.Explain(e.state(), s, *answer.Proposal)
	case pod.StandsIn():
		answer.Reason = "the pod is detached, and serves until its replacement is available"
	case pod.Leaving():
		answer.Reason = "the pod is already on its way out"
	default:
		answer.Reason, answer.Verdict.Refusals = s.Explain(e.dispatcher.Scene(s), pod), guard.Protections(e.state(), s, pod)
	}
	return answer
}

// proposalFor returns the strategy's proposal that would move a pod, or nil.
func (e *Engine) proposalFor(s *policy.Strategy, pod *cluster.Pod) *decision.Proposal {
	proposals := s.Evaluate(e.dispatcher.Scene(s), s.TargetOf(pod)).Proposals
	i := slices.IndexFunc(proposals, func(p decision.Proposal) bool {
		return p.Pod == pod || (p.Drain != nil && slices.Contains(p.Drain.Pods, pod))
	})
	if i < 0 {
		return nil
	}
	return &proposals[i]
}
