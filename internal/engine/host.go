package engine

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/guard"
	"github.com/reseat/reseat/internal/move"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/request"
	"github.com/reseat/reseat/strategies"
	"github.com/reseat/reseat/triggers"
)

// host is the engine as the tracker of moves sees it.
type host struct{ *Engine }

// Do implements move.Host.
func (h host) Do(action move.Action) {
	now := h.now()
	switch a := action.(type) {
	case move.Evict:
		h.options.Actor.Evict(decision.Request{
			ID: a.ID, Pod: a.Case.Pod, Strategy: a.Case.Strategy, Reason: a.Case.Reason, Destination: a.Destination, GracePeriodSeconds: h.policy.GracePeriodSeconds,
		})
		if a.Detached {
			h.ledger.Redate(&a.Case, now)
		} else {
			h.ledger.Spend(&a.Case, now)
		}
	case move.Detach:
		h.options.Actor.Detach(a.DetachRequest)
		h.ledger.Spend(&a.Case, now)
	case move.Attach:
		h.options.Actor.Attach(a.AttachRequest)
	case move.Nominate:
		h.options.Actor.Nominate(a.NominateRequest)
	case move.Expect:
		h.options.Actor.Expect(a.Expectation)
	case move.Forget:
		h.options.Actor.Forget(a.Move)
	case move.Taint:
		h.options.Actor.Taint(a.TaintRequest)

	case move.Refund:
		h.ledger.Refund(&a.Case, a.Started)
		h.dispatcher.Wake(decision.Refunded)
	case move.Postpone:
		h.ledger.Rejected(a.Reply, a.Budgets, now)
	case move.BackOff:
		for _, backoff := range h.ledger.Futile(a.Strategy, a.Pod, a.Reason, now) {
			h.observer.BackedOff(backoff)
			h.moves.Review() // it may have paused the strategy
		}
	case move.ResetBackoff:
		h.ledger.Useful(a.Strategy, a.Workload, now)
	case move.BackOffNode:
		if !h.GivenUp(a.Node) {
			h.ledger.GiveUp(a.Node, a.Reason, h.cluster, now)
		}
	case move.KeepCounting:
		h.ledger.SetBackground(a.Pod, a.Running, now)
		h.dispatcher.Wake(decision.Refunded)

	case move.Requeue:
		if s := h.strategy(a.Case.Strategy); s == h.requestedMoves {
			h.dispatcher.Queue(triggers.Key{Strategy: s, Target: request.TargetOf(&a.Case)}, a.Case.Trigger)
		} else if s != nil && h.options.Runs(s) {
			h.contain(s, a.Case.Pod, func() { h.dispatcher.Queue(triggers.Key{Strategy: s, Target: s.TargetOf(a.Case.Pod)}, a.Case.Trigger) })
		}
	case move.Replan:
		h.dispatcher.Wake(decision.Topic{Kind: decision.TopicMoves})
		if s := h.consolidator(a.Strategy); s != nil {
			h.dispatcher.Queue(triggers.Key{Strategy: s, Target: cluster.Pool()}, cluster.UtilizationChanged)
		}
	case move.Wake:
		h.dispatcher.Wake(a.Topic)

	case move.ReportEviction:
		h.ledger.Accepted(a.Pod.Workload, now)
		h.observer.Evicted(a.Eviction)
	case move.ReportFailure:
		h.observer.EvictionFailed(a.Case, a.Reply)
	case move.ReportSurge:
		h.observer.Surging(a.Surge)
	case move.ReportSteering:
		h.observer.Steered(a.Steering)
	case move.ReportOutcome:
		h.observer.Replaced(a.Outcome)
	case move.ReportProgress:
		h.requests.Moved(a.Progress, a.Stays, a.Untouched)
	case move.ReportStep:
		h.observer.Consolidating(a.Consolidation)
	case move.ReportTaintFailure:
		h.observer.TaintFailed(a.Reply)
	default:
		panic(fmt.Sprintf("no handler for the action %T", action))
	}
}

// Assess implements move.Host. What cannot be judged is not held against a move.
func (h host) Assess(m *move.Move, pod *cluster.Pod) (landing move.Landing) {
	s := h.strategy(m.Strategy)
	if s == nil {
		return landing
	}
	if m.Detached() {
		landing.Skews = h.checks.Forecaster.SkewedLater(pod)
	}
	h.contain(s, pod, func() {
		switch m.Kind {
		case decision.OptionalMove:
			landing.NoGain = !h.checks.Forecaster.Helped(s, m.Pod.NodeName, pod, m.Verdict.CostBefore)
		case decision.RequiredMove:
			if p := h.proposalFor(s, pod); p != nil && p.Kind == decision.RequiredMove {
				landing.Violation = p.Reason
			}
		}
	})
	return landing
}

// JudgeEviction implements move.Host.
func (h host) JudgeEviction(m *move.Move, old *cluster.Pod) (stop string, refusal *decision.Refusal) {
	s := h.strategy(m.Strategy)
	switch {
	case m.Strategy.Name == "":
		return "its annotation " + cluster.AnnotationMove + " cannot be read", nil
	case s == nil || !h.options.Runs(s):
		return fmt.Sprintf("the policy no longer enforces %s in profile %s", m.Strategy.Name, m.Strategy.Profile), nil
	}
	if why := h.requests.Cancelled(&m.Case); why != "" {
		return why, nil
	}
	proposal := decision.Proposal{Kind: m.Kind, Pod: old, LosesLocalData: m.LosesLocalData}
	if s.ID.OnRequest() { // by the labels that it had, since a detached pod lacks one
		forms := h.policy.ForRequest(s, h.cluster, m.Pod)
		for _, form := range forms[1:] {
			if refusal := guard.JudgeEviction(h.state(), form, proposal); refusal != nil && refusal.Check == decision.CheckProtection {
				return refusal.Reason, nil
			}
		}
		s = forms[0]
	}
	if s.Moves.Surge == policy.SurgeNever {
		return "moves.surge is Never", nil
	}
	refusal = guard.JudgeEviction(h.state(), s, proposal)
	if refusal != nil && (refusal.Check == decision.CheckProtection || refusal.Check == decision.CheckPaused) {
		return refusal.Reason, nil
	}
	return "", refusal
}

// Consolidator implements move.Host.
func (h host) Consolidator(preferred decision.Strategy) (decision.Strategy, bool) {
	if s := h.consolidator(preferred); s != nil {
		return s.ID, true
	}
	return decision.Strategy{}, false
}

func (h host) consolidator(preferred decision.Strategy) *policy.Strategy {
	var found *policy.Strategy
	for _, s := range h.policy.Strategies {
		if _, ok := s.Strategy.(strategies.Consolidator); ok && h.enabled(s) && (found == nil || s.ID == preferred) {
			found = s
		}
	}
	return found
}

// Enabled implements move.Host.
func (h host) Enabled(id decision.Strategy) bool {
	s := h.strategy(id)
	return s != nil && h.enabled(s)
}

func (h host) enabled(s *policy.Strategy) bool {
	_, paused := h.ledger.Paused(s.ID, h.now())
	return h.options.Runs(s) && s.Mode != policy.Paused && !h.checks.Paused && !paused
}

// FitsWithout implements move.Host.
func (h host) FitsWithout(pending *cluster.Pod, node *cluster.NodeInfo, gone []*cluster.Pod) bool {
	return h.checks.Forecaster.Placer().FitsWithout(pending, node, gone)
}

// GivenUp implements move.Host.
func (h host) GivenUp(node string) bool {
	_, givenUp := h.ledger.GivenUp(node, h.now())
	return givenUp
}
