package engine

import (
	"fmt"
	"runtime/debug"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/triggers"
)

// slice is how many node tests one evaluation makes before it yields to fresher work: a few milliseconds.
const slice = 40_000

// round is one evaluation of a key, which may span several slices.
type round struct {
	// refused holds the pods and nodes that this round has judged and left.
	refused map[types.UID]gist
}

// gist is what makes two refusals the same news. Their figures may differ.
type gist struct {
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
	began, effort := e.now(), e.guard.Effort()
	r := e.rounds[work.Key]
	delete(e.rounds, work.Key)
	defer func() {
		if cause := recover(); cause != nil {
			e.observer.Panicked(work.Strategy.ID, work.Target, fmt.Sprint(cause), debug.Stack())
		}
		report.Effort = e.guard.Effort() - effort
		e.observer.Timed(work.Strategy.ID, e.now().Sub(began))
	}()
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
			if e.guard.Effort()-effort > slice {
				e.rounds[work.Key], report.Unfinished = r, true
				return report
			}
			refusal := e.try(work, proposal, r, &report)
			if acted = refusal == nil; !acted && refusal.Check == decision.CheckRate {
				return report // no other pod can go before this key's next turn
			}
		}
	}
	if e.told[work.Key] = r.refused; len(r.refused) == 0 {
		delete(e.told, work.Key)
	}
	if !next.IsZero() {
		report.Waits = append(report.Waits, decision.Wait{Time: next})
	}
	return report
}

// try puts one proposal to the guard and carries it out, or returns why not.
func (e *Engine) try(work triggers.Work, proposal *decision.Proposal, r *round, report *triggers.Report) *decision.Refusal {
	c := decision.Case{Proposal: *proposal, Strategy: work.Strategy.ID, Trigger: work.Trigger, DryRun: e.options.DryRun}
	e.checkProbation(&c)
	verdict := e.guard.Judge(work.Strategy, *proposal)
	if len(verdict.Refusals) == 0 {
		if proposal.Drain != nil {
			e.startDrain(&c)
		} else {
			e.evict(decision.Eviction{Case: c, Verdict: verdict}, work.Due)
			report.Evicted++
		}
		return nil
	}
	refusal := verdict.Refusals[0]
	subject, news := subjectOf(proposal), gist{refusal.Check, refusal.Setting, refusal.Until}
	if last, told := e.told[work.Key][subject]; told && refusal.Routine {
		news = last // a routine wait in between must not make old news new
	}
	if r.refused == nil {
		r.refused = map[types.UID]gist{}
	}
	r.refused[subject], report.Waits = news, append(report.Waits, refusal.Wait)
	if !refusal.Routine {
		report.Held++
	}
	if e.told[work.Key][subject] != news {
		// Noted at once, in case the round starts over before it ends.
		if e.told[work.Key] == nil {
			e.told[work.Key] = map[types.UID]gist{}
		}
		e.told[work.Key][subject] = news
		e.observer.Held(c, refusal)
	}
	e.excuseDrain(&c, &refusal)
	return &refusal
}
