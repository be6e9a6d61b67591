package engine

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/guard"
	"github.com/reseat/reseat/internal/planner"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/strategies"
	"github.com/reseat/reseat/triggers"
)

// replanAfter is how soon a search that the cluster has changed under, and that led to nothing, is made again.
const replanAfter = 10 * time.Second

// round is one evaluation of a key, which may span several slices.
type round struct {
	// refused holds the pods and nodes that this round has judged and left.
	refused map[types.UID]summary
	planner *planner.Planner
}

// summary is what makes two refusals the same news. Their figures may differ.
type summary struct {
	check          decision.Check
	setting, until string
}

func subjectOf(p *decision.Proposal) types.UID {
	switch {
	case p.Drain == nil:
		return p.Pod.UID
	case p.Drain.For != nil:
		return p.Drain.For.UID
	}
	return types.UID("node/" + p.Drain.Node)
}

// newPlanner is nil for a strategy that makes no plans.
func (e *Engine) newPlanner(s *policy.Strategy) *planner.Planner {
	if !s.Plans() {
		return nil
	}
	return planner.New(e.checks.Forecaster.Placer(), guard.Planning{State: e.state, Strategy: s})
}

// scene is what a strategy may read in one call.
func (e *Engine) scene(s *policy.Strategy, p *planner.Planner) *strategies.Scene {
	scene := e.dispatcher.Scene(s)
	if scene.Planner = p; p != nil {
		p.NextSlice()
		scene.Plans = e.moves.Plans(s.ID)
	}
	return scene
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
	switch {
	case r != nil && work.Continues:
	case r != nil && r.planner.Searching(): // on a busy cluster, a search that began anew with each event would never end
		r = &round{planner: r.planner}
	default:
		r = &round{planner: e.newPlanner(work.Strategy)}
	}

	var result strategies.Result
	// An eviction changes what the others would gain, so the strategy is asked again after each.
	for acted := true; acted; {
		result = work.Strategy.Evaluate(e.scene(work.Strategy, r.planner), work.Target)
		report.Examined, acted = max(report.Examined, result.Examined), false
		for i := 0; i < len(result.Proposals) && !acted; i++ {
			proposal := &result.Proposals[i]
			if _, judged := r.refused[subjectOf(proposal)]; judged {
				continue
			}
			if e.checks.Forecaster.Effort()-effort > planner.Slice {
				e.rounds[work.Key], report.Unfinished = r, true
				return
			}
			var refusal *decision.Refusal
			if acted, refusal = e.try(work, proposal, r, report); acted {
				r.planner = e.newPlanner(work.Strategy)
			} else if refusal.Check == decision.CheckRate {
				return // no other pod can go before this key's next turn
			}
		}
	}
	if r.planner.Searching() {
		e.rounds[work.Key], report.Unfinished = r, true
		return
	}
	if e.told[work.Key] = r.refused; len(r.refused) == 0 {
		delete(e.told, work.Key)
	}
	if report.Waits = slices.Concat(report.Waits, result.Waits, r.planner.Waits()); r.planner.Outdated() {
		result.Next = timers.Earliest(result.Next, e.now().Add(replanAfter))
	}
	if !result.Next.IsZero() {
		report.Waits = append(report.Waits, decision.Wait{Time: result.Next})
	}
}

// try puts one proposal to the guard and carries it out, or returns why not. A refusal acts too if it ends a plan.
func (e *Engine) try(work triggers.Work, proposal *decision.Proposal, r *round, report *triggers.Report) (acted bool, _ *decision.Refusal) {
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
		return true, nil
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
	return c.Drain != nil && e.moves.Held(&c, &refusal), &refusal
}
