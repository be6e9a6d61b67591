package engine

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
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

// firstFew is how many proposals a strategy is asked for until none of those can go. Mostly the first can, and a large workload has thousands.
const firstFew = 16

// round is one evaluation of a key, which may span several slices.
type round struct {
	// refused holds the pods and nodes that this round has judged and left.
	refused map[types.UID]summary
	planner *planner.Planner
	// unapproved holds the cases to propose when it ends, and waiting the pods whose PodMoves stand.
	unapproved []unapproved
	waiting    map[types.UID]bool
	// hasPlan is set once a plan waits for its approval or its time. The other drains are only alternatives to it.
	hasPlan bool
}

func newRound(p *planner.Planner) *round {
	return &round{refused: map[types.UID]summary{}, planner: p, waiting: map[types.UID]bool{}}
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
	scene := e.sceneOf(s)
	if scene.Planner = p; p != nil {
		p.NextSlice()
		scene.Plans = e.moves.Plans(s.ID)
	}
	return scene
}

func (e *Engine) evaluate(work triggers.Work) (report triggers.Report) {
	began, effort := e.now(), e.checks.Forecaster.Effort()
	decision.Contain(e.observer, work.Strategy.ID, work.Target, func() { e.tryProposals(work, &report) })
	if !report.Unfinished {
		e.tell(work.Key)
	}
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
		r = newRound(r.planner)
	default:
		r = newRound(e.newPlanner(work.Strategy))
	}

	if work.Strategy == e.requestedMoves {
		e.requests.Vet(work.Target)
	}
	var result strategies.Result
	// An eviction changes what the others would gain, so the strategy is asked again after each.
	for acted := true; acted || result.More; {
		result = e.ask(work, r, acted && len(r.refused) < firstFew)
		result.Proposals = e.shownFirst(work.Strategy, result.Proposals)
		report.Examined, acted = max(report.Examined, result.Examined), false
		for i := 0; i < len(result.Proposals) && !acted; i++ {
			proposal := &result.Proposals[i]
			if _, judged := r.refused[subjectOf(proposal)]; judged || (proposal.Drain != nil && r.hasPlan) {
				continue
			}
			if e.checks.Forecaster.Effort()-effort > planner.Slice {
				e.rounds[work.Key], report.Unfinished = r, true
				return
			}
			var check decision.Check
			if acted, check = e.try(work, proposal, r, report); acted {
				r.planner = e.newPlanner(work.Strategy)
			} else if check == decision.CheckRate {
				return // no other pod can go before this key's next turn
			} else if result.More && guard.AwaitsLanding(e.state(), cluster.Ref(work.Target)) {
				// The others would only be told to wait for the same replacement.
				report.Waits = append(report.Waits, decision.On(decision.Topic(work.Target)))
				return
			}
		}
	}
	if r.planner.Searching() {
		e.rounds[work.Key], report.Unfinished = r, true
		return
	}
	e.propose(work, r, result.Proposals, report)
	e.settle(work, r, report)
	maps.DeleteFunc(r.refused, func(_ types.UID, news summary) bool { return news == summary{} })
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

// ask evaluates the strategy. An approved proposal goes first wherever it ranks, so in that mode all are needed.
func (e *Engine) ask(work triggers.Work, r *round, fewWillDo bool) strategies.Result {
	scene := e.scene(work.Strategy, r.planner)
	if fewWillDo && !e.needsApproval(work.Strategy) {
		scene.Enough = firstFew
		defer func() { scene.Enough = 0 }() // the scene is shared
	}
	return work.Strategy.Evaluate(scene, work.Target)
}

// try puts one proposal to the guard and carries it out, or returns the check that holds it. A refusal acts too if it ends a plan.
func (e *Engine) try(work triggers.Work, proposal *decision.Proposal, r *round, report *triggers.Report) (acted bool, _ decision.Check) {
	c := decision.Case{Proposal: *proposal, Strategy: work.Strategy.ID, Trigger: work.Trigger, DryRun: e.options.DryRun}
	e.moves.Proposed(&c)
	verdict, awaited := e.judge(work, &c)
	switch {
	case len(verdict.Refusals) > 0:
	case awaited:
		r.refused[subjectOf(proposal)], r.unapproved = summary{}, append(r.unapproved, unapproved{c, verdict})
		r.hasPlan = r.hasPlan || c.Drain != nil
		return false, decision.CheckApproval
	case c.Drain != nil:
		e.requests.Admitted(requestKey(work.Key), &c)
		e.moves.Admit(&c)
		return true, ""
	default:
		if c.PodMove = e.requests.Started(&c); !e.policy.History.Off() {
			c.PodMove = cmp.Or(c.PodMove, e.requests.NewName(c.Pod))
		}
		e.moves.Start(c, verdict, work.Due)
		report.Evicted++
		return true, ""
	}
	refusal := verdict.Refusals[0]
	if until := e.markPacing(&c, &refusal); !until.IsZero() { // a wait that outlasts that is worth telling
		report.Waits = append(report.Waits, decision.Wait{Time: until})
	}
	e.hold(work, &c, refusal, r, report)
	for _, pod := range e.requests.Held(requestKey(work.Key), &c, refusal, awaited) {
		r.waiting[pod] = true
		r.hasPlan = r.hasPlan || (c.Drain != nil && !c.Drain.Queued && refusal.Check != decision.CheckApproval)
	}
	// A wait for Reseat's own pacing is no stall.
	if paced := refusal.Check == decision.CheckCap || refusal.Check == decision.CheckRate; paced && c.Pod != nil && !refusal.Wait.Time.IsZero() {
		e.moves.Progress(c.Pod.NodeName, refusal.Wait.Time)
	}
	return c.Drain != nil && e.moves.Held(&c, &refusal), refusal.Check
}

// judge returns the guard's verdict, and whether the case lacks an approval that it needs.
func (e *Engine) judge(work triggers.Work, c *decision.Case) (_ decision.Verdict, awaited bool) {
	s, refusal := e.governing(work.Strategy, &c.Proposal)
	if e.needsApproval(s) {
		e.requests.Confine(c)
		if awaited = !e.requests.Approved(c); awaited && refusal == nil {
			refusal = e.requests.Obstacle(requestKey(work.Key), c)
		}
	}
	switch {
	case refusal != nil:
		return decision.Verdict{Refusals: []decision.Refusal{*refusal}}, awaited
	case awaited:
		return guard.JudgeUnapproved(e.state(), s, c.Proposal), true
	}
	return guard.Judge(e.state(), s, c.Proposal), false
}
