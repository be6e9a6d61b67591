package engine

import (
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/guard"
	"github.com/reseat/reseat/triggers"
)

// slice is how many node tests one evaluation makes before it yields to fresher work: a few milliseconds.
const slice = 40_000

// round is one evaluation of a key, which may span several slices.
type round struct {
	// refused holds the pods and nodes that this round has judged and left.
	refused map[types.UID]summary
}

// summary is what makes two refusals the same news. Their figures may differ.
type summary struct {
	check          decision.Check
	setting, until string
}

func subjectOf(p *decision.Proposal) types.UID {
	if p.Drain != nil {
		return types.UID("node/" + p.Drain.Node)
	}
	return p.Pod.UID
}

func (e *Engine) evaluate(work triggers.Work) (report triggers.Report) {
	began, effort := e.now(), e.checks.Forecaster.Effort()
	decision.Contain(e.observer, work.Strategy.ID, work.Target, func() { e.tryProposals(work, &report) })
	report.Effort = e.checks.Forecaster.Effort() - effort
	e.observer.Timed(work.Strategy.ID, e.now().Sub(began))
	return report
}

func (e *Engine) tryProposals(work triggers.Work, report *triggers.Report) {
	r, effort := e.rounds[work.Key], e.checks.Forecaster.Effort()
	delete(e.rounds, work.Key)
	if r == nil || !work.Continues {
		r = &round{}
	}

	var next time.Time
	// An eviction changes what the others would gain, so the strategy is asked again after each.
	for acted := true; acted; {
		result := work.Strategy.Evaluate(e.dispatcher.Scene(work.Strategy), work.Target)
		report.Examined, next, acted = max(report.Examined, result.Examined), result.Next, false
		for i := 0; i < len(result.Proposals) && !acted; i++ {
			proposal := &result.Proposals[i]
			if _, judged := r.refused[subjectOf(proposal)]; judged {
				continue
			}
			if e.checks.Forecaster.Effort()-effort > slice {
				e.rounds[work.Key], report.Unfinished = r, true
				return
			}
			refusal := e.try(work, proposal, r, report)
			if acted = refusal == nil; !acted && refusal.Check == decision.CheckRate {
				return // no other pod can go before this key's next turn
			}
		}
	}
	if e.told[work.Key] = r.refused; len(r.refused) == 0 {
		delete(e.told, work.Key)
	}
	if !next.IsZero() {
		report.Waits = append(report.Waits, decision.Wait{Time: next})
	}
}

// try puts one proposal to the guard and carries it out, or returns why not.
func (e *Engine) try(work triggers.Work, proposal *decision.Proposal, r *round, report *triggers.Report) *decision.Refusal {
	c := decision.Case{Proposal: *proposal, Strategy: work.Strategy.ID, Trigger: work.Trigger, DryRun: e.options.DryRun}
	e.moves.Proposed(&c)
	verdict := guard.Judge(e.state(), work.Strategy, *proposal)
	if len(verdict.Refusals) == 0 {
		if proposal.Drain != nil {
			e.moves.Admit(&c)
		} else {
			e.moves.Start(c, verdict, work.Due)
			report.Evicted++
		}
		return nil
	}
	refusal := verdict.Refusals[0]
	subject, news := subjectOf(proposal), summary{refusal.Check, refusal.Setting, refusal.Until}
	if last, told := e.told[work.Key][subject]; told && refusal.Routine {
		news = last // a routine wait in between must not make old news new
	}
	if r.refused == nil {
		r.refused = map[types.UID]summary{}
	}
	r.refused[subject], report.Waits = news, append(report.Waits, refusal.Wait)
	if !refusal.Routine {
		report.Held++
	}
	if e.told[work.Key][subject] != news {
		// Noted at once, in case the round starts over before it ends.
		if e.told[work.Key] == nil {
			e.told[work.Key] = map[types.UID]summary{}
		}
		e.told[work.Key][subject] = news
		e.observer.Held(c, refusal)
	}
	// A wait for Reseat's own pacing is no stall.
	if paced := refusal.Check == decision.CheckCap || refusal.Check == decision.CheckRate; paced && c.Pod != nil && !refusal.Wait.Time.IsZero() {
		e.moves.Progress(c.Pod.NodeName, refusal.Wait.Time)
	}
	return &refusal
}
