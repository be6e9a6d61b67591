package engine

import (
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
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
		answer := Answer{Strategy: s.ID, Mode: s.Mode}
		scene := e.dispatcher.Scene(s)
		proposals := s.Evaluate(scene, s.TargetOf(pod)).Proposals
		i := slices.IndexFunc(proposals, func(p decision.Proposal) bool {
			return p.Pod == pod || (p.Drain != nil && slices.Contains(p.Drain.Pods, pod))
		})
		switch {
		case i >= 0:
			answer.Proposal, answer.Reason, answer.Verdict = &proposals[i], proposals[i].Reason, e.guard.Explain(s, proposals[i])
		case pod.Leaving():
			answer.Reason = "the pod is already on its way out"
		default:
			answer.Reason, answer.Verdict.Refusals = s.Explain(scene, pod), e.guard.Protections(s, pod, decision.RequiredMove)
		}
		answers = append(answers, answer)
	}
	return answers
}
