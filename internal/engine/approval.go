package engine

import (
	"slices"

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
	for i, u := range cases {
		at := slices.IndexFunc(standing, func(p decision.Proposal) bool { return subjectOf(&p) == subjectOf(&u.Proposal) })
		if at < 0 {
			continue
		}
		if needed = append(needed, u); len(needed) > request.MaxProposals {
			break // one too many, to say why the rest wait
		}
		if u.Kind == decision.OptionalMove && u.Pod != nil && !work.Strategy.Plans() && i < len(cases)-1 {
			if pod := whatIf.Evict(standing[at].Pod); u.verdict.Destination != "" {
				whatIf.Reserve(pod, u.verdict.Destination)
			}
			standing = work.Strategy.Evaluate(e.scene(work.Strategy, nil), work.Target).Proposals
		}
	}
	return needed
}
