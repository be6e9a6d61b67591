package engine

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/triggers"
)

// summary is what makes two refusals the same news. Their figures may differ.
type summary struct {
	check           decision.Check
	setting, until  string
	pacing, routine bool
	// ofPod is false for a drain.
	ofPod bool
}

func summaryOf(c *decision.Case, refusal *decision.Refusal) summary {
	return summary{refusal.Check, refusal.Setting, refusal.Until, refusal.Pacing, refusal.Routine, c.Pod != nil}
}

// markPacing marks a wait that Reseat's own young moves explain, and returns when they no longer will.
func (e *Engine) markPacing(c *decision.Case, refusal *decision.Refusal) (until time.Time) {
	switch check := refusal.Check; {
	case refusal.Never:
	case check == decision.CheckInFlight:
		until = e.moves.PacedUntil(cluster.Ref{})
	case c.Pod != nil && (check == decision.CheckAvailability || check == decision.CheckBudget || check == decision.CheckSurge):
		until = e.moves.PacedUntil(c.Pod.Workload)
	}
	refusal.Pacing = refusal.Check == decision.CheckRate || !until.IsZero()
	return until
}

// hold notes a refusal, and keeps it to be told if it is news.
func (e *Engine) hold(work triggers.Work, c *decision.Case, refusal decision.Refusal, r *round, report *triggers.Report) {
	subject, news := subjectOf(&c.Proposal), summaryOf(c, &refusal)
	if last, told := e.told[work.Key][subject]; told && (refusal.Routine || (refusal.Pacing && last.check == news.check && last.setting == news.setting)) {
		news = last // a routine wait in between must not make old news new
	}
	r.refused[subject], report.Waits = news, append(report.Waits, refusal.Wait)
	if !refusal.Routine {
		report.Held++
	}
	if e.told[work.Key][subject] == news {
		return
	}
	// Noted at once, in case the round starts over before it ends.
	if e.told[work.Key] == nil {
		e.told[work.Key] = map[types.UID]summary{}
	}
	e.told[work.Key][subject] = news
	holds := e.untold[work.Key]
	i := slices.IndexFunc(holds, func(h decision.Hold) bool { return shared(&h.Cases[0], c, &refusal) })
	if i < 0 {
		i, holds = len(holds), append(holds, decision.Hold{Target: work.Target})
	}
	holds[i].Cases = append(holds[i].Cases, decision.HeldCase{Case: *c, Refusal: refusal})
	e.untold[work.Key] = holds
}

// shared reports whether one line can stand for two pods: the same check holds replicas, or any pods for the same reason.
func shared(first *decision.HeldCase, c *decision.Case, refusal *decision.Refusal) bool {
	return c.Pod != nil && summaryOf(&first.Case, &first.Refusal) == summaryOf(c, refusal) &&
		(first.Pod.Workload == c.Pod.Workload || first.Refusal.Reason == refusal.Reason)
}

func (e *Engine) tell(key triggers.Key) {
	for _, hold := range e.untold[key] {
		e.observer.Held(hold)
	}
	delete(e.untold, key)
}

// HeldPods counts the pods that each check holds for each strategy. A routine refusal holds nothing.
func (e *Engine) HeldPods() map[decision.HeldBy]int {
	counts := map[decision.HeldBy]int{}
	for key, subjects := range e.told {
		for _, news := range subjects {
			if news.ofPod && !news.routine {
				counts[decision.HeldBy{Strategy: key.Strategy.ID, Check: news.check}]++
			}
		}
	}
	return counts
}
