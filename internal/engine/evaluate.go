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
const slice = 15_000

// round is one evaluation of a key, which may span several slices.
type round struct {
	// refused holds the pods and nodes that this round has judged and left.
	refused map[types.UID]gist
	waits   []decision.Wait
	// changes is the engine's count when the round began.
	changes uint64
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
	r, resumed := e.rounds[work.Key]
	delete(e.rounds, work.Key)
	defer func() {
		if cause := recover(); cause != nil {
			e.observer.Panicked(work.Strategy.ID, work.Target, fmt.Sprint(cause), debug.Stack())
		}
		report.Effort = e.guard.Effort() - effort
		e.observer.Timed(work.Strategy.ID, e.now().Sub(began))
	}()
	if !resumed {
		r = &round{changes: e.changes}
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
				e.rounds[work.Key], report.Again = r, true
				return report
			}
			acted = e.try(work, proposal, r, &report)
		}
	}
	if e.told[work.Key] = r.refused; len(r.refused) == 0 {
		delete(e.told, work.Key)
	}
	if report.Waits = r.waits; !next.IsZero() {
		report.Waits = append(report.Waits, decision.Wait{Time: next})
	}
	// What an earlier slice refused was not yet waiting when the cluster changed.
	report.Again = resumed && e.changes != r.changes
	return report
}

// try puts one proposal to the guard and reports whether it was carried out.
func (e *Engine) try(work triggers.Work, proposal *decision.Proposal, r *round, report *triggers.Report) bool {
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
		return true
	}
	refusal := verdict.Refusals[0]
	subject, news := subjectOf(proposal), gist{refusal.Check, refusal.Setting, refusal.Until}
	if r.refused == nil {
		r.refused = map[types.UID]gist{}
	}
	r.refused[subject], r.waits = news, append(r.waits, refusal.Wait)
	if !refusal.Routine {
		report.Held++
	}
	if e.told[work.Key][subject] != news {
		e.observer.Held(c, refusal)
	}
	e.excuseDrain(&c, &refusal)
	return false
}
