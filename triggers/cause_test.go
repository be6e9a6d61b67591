package triggers

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/strategies"
)

func TestAnEventIsSummedUpOnceWhenItsLastKeyIsDone(t *testing.T) {
	s := on(cluster.TaintChanged)
	s.affected = func(*cluster.Signal) strategies.Reach {
		return strategies.Reach{Targets: []cluster.Target{cluster.NodeTarget("b"), cluster.NodeTarget("c")}}
	}
	e := newEnv(t, s)
	e.apply(f.Node("a", f.Tainted("k"), f.Tainted("repeat")))
	e.step("b", Report{Examined: 9, Evicted: 1, Unfinished: true}) // the next slice examines those pods again
	e.step("c", Report{Examined: 2, Held: 1})
	equal(t, 0, len(e.journal.Evaluations))
	e.step("b", Report{Examined: 3, Evicted: 1})
	equal(t, []decision.Evaluation{
		{Trigger: cluster.TaintChanged, Target: "Node/a", Strategies: []string{"Stub"}, Examined: 5, Evicted: 2, Held: 1},
	}, e.journal.Evaluations)
	equal(t, 0, len(e.tallies))
}

func TestAnEventThatConcernsNoTargetIsStillReported(t *testing.T) {
	s := on(cluster.TaintChanged, cluster.NodeChanged)
	s.affected = func(*cluster.Signal) strategies.Reach { return strategies.Reach{} }
	e := newEnv(t, s)
	e.apply(f.Node("a", f.Tainted("k"), f.Zone("x")))
	equal(t, []decision.Evaluation{{Trigger: cluster.TaintChanged, Target: "Node/a", Strategies: []string{"Stub"}}}, e.journal.Evaluations)
}

func TestCoalescedWorkNamesTheHeadlineEventAndTheFirstDueTime(t *testing.T) {
	e := newEnv(t, on())
	for _, event := range []cluster.Event{cluster.PodChanged, cluster.TaintChanged, cluster.NodeReady, cluster.PodPlaced} {
		e.Queue(e.key("a"), event)
		e.clock.Step(time.Second)
	}
	work := e.step("a", Report{})
	equal(t, cluster.TaintChanged, work.Trigger)
	equal(t, f.Now(), work.Due)
}
