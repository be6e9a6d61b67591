package engine

import (
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/request"
	"github.com/reseat/reseat/triggers"
)

// unapproved is a case that only lacks an approval.
type unapproved struct {
	decision.Case
	verdict decision.Verdict
}

// needsApproval is false in a dry run, which shows what would follow one.
func (e *Engine) needsApproval(s *policy.Strategy) bool {
	return s.Mode == policy.Approve && !e.options.DryRun
}

// shownFirst keeps the choice among equal proposals with those that operators have seen.
func (e *Engine) shownFirst(s *policy.Strategy, proposals []decision.Proposal) []decision.Proposal {
	if !e.needsApproval(s) || e.requests.Waiting() == 0 {
		return proposals
	}
	var approved, shown, rest []decision.Proposal
	for _, p := range proposals {
		switch c := (decision.Case{Proposal: p, Strategy: s.ID}); {
		case !e.requests.Shown(s.ID, &p):
			rest = append(rest, p)
		case e.requests.Approved(&c):
			approved = append(approved, p)
		default:
			shown = append(shown, p)
		}
	}
	return slices.Concat(approved, shown, rest)
}

// propose has the round's unapproved cases wait as PodMoves.
func (e *Engine) propose(work triggers.Work, r *round, standing []decision.Proposal, report *triggers.Report) {
	for _, u := range e.needed(work, r.unapproved, standing) {
		refusal, placed := e.requests.Propose(requestKey(work.Key), &u.Case, u.verdict)
		if e.hold(work, &u.Case, refusal, r, report); u.Drain != nil {
			e.moves.Held(&u.Case, &refusal)
		}
		if !placed {
			continue
		}
		for _, pod := range request.PodsOf(&u.Proposal) {
			r.waiting[pod.UID] = true
		}
	}
}

// needed drops the cases that no longer stand. A strategy proposes alike all the replicas that it could move,
// so of the optional moves it also drops those that the ones before them make needless.
func (e *Engine) needed(work triggers.Work, cases []unapproved, standing []decision.Proposal) (needed []unapproved) {
	whatIf := e.cluster.WhatIf()
	defer whatIf.Undo()
	granted := e.requests.Granted(requestKey(work.Key))
	for i, u := range cases {
		interchangeable := u.Pod != nil && u.Kind == decision.OptionalMove && !work.Strategy.Plans()
		if granted && interchangeable && !e.requests.Shown(u.Strategy, &u.Proposal) {
			continue // whether it is needed shows once the approved ones have moved
		}
		at := slices.IndexFunc(standing, func(p decision.Proposal) bool { return subjectOf(&p) == subjectOf(&u.Proposal) })
		if at < 0 {
			continue
		}
		if needed = append(needed, u); len(needed) > request.MaxProposals {
			break // one too many, to say why the rest wait
		}
		if interchangeable && i < len(cases)-1 {
			if pod := whatIf.Evict(standing[at].Pod); u.verdict.Destination != "" {
				whatIf.Reserve(pod, u.verdict.Destination)
			}
			standing = work.Strategy.Evaluate(e.scene(work.Strategy, nil), work.Target).Proposals
		}
	}
	return needed
}

// blind reports whether a strategy makes no plan for now, and so cannot say whether one that waits is still needed.
func (e *Engine) blind(s *policy.Strategy) bool {
	return s.Plans() && (s.Mode == policy.Paused || e.checks.Paused || e.braked)
}

// settle withdraws the PodMoves that a finished round does not stand behind.
func (e *Engine) settle(work triggers.Work, r *round, report *triggers.Report) {
	blind := e.blind(work.Strategy)
	wait := e.requests.Settle(requestKey(work.Key), func(m *decision.PodMove) bool { return blind || r.waiting[m.PodUID] })
	if len(wait.Topics) == 0 {
		return
	}
	if report.Waits = append(report.Waits, wait); blind {
		report.Waits = append(report.Waits, decision.On(decision.Limit(decision.CheckPaused), decision.Limit(decision.CheckBrake)))
	}
}

// awaitClaims gives the strategies time to propose again what waits. Load counts only once it has lasted, and a new policy or process starts that clock anew.
func (e *Engine) awaitClaims() {
	lasts := time.Minute
	for _, trigger := range e.policy.Triggers {
		if trigger.Event == cluster.UtilizationChanged && trigger.After != nil {
			lasts = max(lasts, *trigger.After)
		}
	}
	e.claimsDue = e.now().Add(lasts + time.Minute)
}

// withdrawUnclaimed waits until every strategy has had its look, and reports whether that left any work.
func (e *Engine) withdrawUnclaimed() bool {
	if !e.claimsDue.After(e.now()) {
		e.claimsDue = time.Time{}
	}
	if !e.requests.Unclaimed() || e.dispatcher.Load().Queued > 0 || e.dispatcher.Awaited(decision.Limit(decision.CheckRate)) {
		return false
	}
	before := e.requests.Waiting()
	e.requests.Settle(request.Key{}, func(m *decision.PodMove) bool {
		s := e.strategy(m.Strategy)
		return s != nil && !s.ID.OnRequest() && e.options.Runs(s) && (!e.claimsDue.IsZero() || e.blind(s))
	})
	return e.requests.Waiting() < before || e.dispatcher.Load().Queued > 0
}

// claimsDeadline is when withdrawUnclaimed has work although nothing changes; zero for never.
func (e *Engine) claimsDeadline() time.Time {
	if !e.requests.Unclaimed() {
		return time.Time{}
	}
	return e.claimsDue
}
