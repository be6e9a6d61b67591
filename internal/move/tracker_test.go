package move

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	clocktesting "k8s.io/utils/clock/testing"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/ledger"
)

// env is a Tracker whose Host keeps the actions.
type env struct {
	*Tracker
	t       *testing.T
	clock   *clocktesting.FakePassiveClock
	actions []Action
}

func newEnv(t *testing.T, parts ...f.Objects) *env {
	e := &env{t: t, clock: clocktesting.NewFakePassiveClock(f.Now())}
	e.Tracker = NewTracker(f.Cluster(parts...), e.clock, e)
	e.Configure(settings)
	return e
}

func (e *env) Do(action Action)                                            { e.actions = append(e.actions, action) }
func (*env) Assess(*Move, *cluster.Pod) Landing                            { return Landing{} }
func (*env) JudgeEviction(*Move, *cluster.Pod) (string, *decision.Refusal) { return "", nil }
func (*env) Consolidator(decision.Strategy) (decision.Strategy, bool) {
	return decision.Strategy{}, true
}
func (*env) GivenUp(string) bool                                              { return false }
func (*env) Enabled(decision.Strategy) bool                                   { return true }
func (*env) FitsWithout(*cluster.Pod, *cluster.NodeInfo, []*cluster.Pod) bool { return true }

func (e *env) apply(updates ...cluster.Update) {
	for _, update := range updates {
		e.cluster.Apply(update, e.clock.Now())
	}
	for more := true; more; more = e.cluster.HasChanges() {
		for _, change := range e.cluster.TakeChanges() {
			e.Notice(change)
		}
		e.Reconcile()
	}
}

// evict starts a move to node b, and has the API server accept it.
func (e *env) evict(name string) {
	old := e.cluster.Pod(f.Namespace, name)
	e.Start(decision.Case{Proposal: decision.Proposal{Kind: decision.RequiredMove, Pod: old}}, decision.Verdict{Prediction: decision.Prediction{Destination: "b"}}, f.Now())
	e.Reply(decision.Reply{ID: last[Evict](e).ID, Pod: old, Result: decision.Accepted})
	e.apply()
}

func last[A Action](e *env) (found A) {
	for _, action := range e.actions {
		if a, ok := action.(A); ok {
			found = a
		}
	}
	return found
}

func (e *env) expect(when, want string) {
	e.t.Helper()
	reserved := len(slices.DeleteFunc(slices.Clone(e.cluster.PodsOn("b")), func(p *cluster.Pod) bool { return !p.Reserved }))
	if got := fmt.Sprintf("slots=%d reserved=%d saved=%d timers=%d", e.InFlight(), reserved, len(e.Save()), e.Timers()); got != want {
		e.t.Errorf("%s: got %s, want %s", when, got, want)
	}
}

func replica(name, node string) *cluster.Pod {
	return pod(name, node, f.Owner("ReplicaSet", "web-v1"), f.Label("pod-template-hash", "v1"))
}

func TestTheModelFollowsAMoveAndNothingIsLeftBehind(t *testing.T) {
	e := newEnv(t, f.Nodes("a b"), f.App("web", "a"))
	e.evict("web-0")
	e.expect("evicted", "slots=1 reserved=1 saved=1 timers=1")
	old := e.cluster.Pod(f.Namespace, "web-0")
	if !old.Evicting {
		t.Error("the old pod is still in the settled view")
	}
	e.apply(terminating(old), replica("new", ""))
	if !e.cluster.Assumed(replica("new", "")) {
		t.Error("the Pending replacement's room counts twice")
	}
	e.clock.SetTime(e.Deadline())
	e.Expire()
	e.expect("overdue", "slots=1 reserved=0 saved=1 timers=0")
	e.apply(replica("new", "b"))
	e.expect("Ready", "slots=0 reserved=0 saved=0 timers=0")
	if outcome := last[ReportOutcome](e); outcome.Replacement != "default/new" || outcome.Helped || len(e.moves)+len(e.workloads) > 0 {
		t.Errorf("the outcome is %+v, with %d moves left", outcome.Outcome, len(e.moves))
	}
}

func TestADeadlineFiresOnlyThroughExpire(t *testing.T) {
	e := newEnv(t, f.Nodes("a b"), f.App("web", "a"))
	e.evict("web-0")
	e.clock.SetTime(f.Now().Add(time.Hour))
	e.apply(cluster.Deleted{Object: replica("web-0", "a").Ref()}) // as in a relist, which has yet to show the replacement
	e.apply(replica("new", "b"))
	if e.Expire() || !last[ReportOutcome](e).Helped {
		t.Errorf("the actions are %s", names(e.actions))
	}
}

func TestSavedMovesAreRestoredInTheirPhase(t *testing.T) {
	for name, test := range map[string]struct {
		judged, noSlot bool
		now            f.Objects
		want           string
	}{
		"no replacement yet":   {false, false, nil, "slots=1 reserved=1 saved=1 timers=1"},
		"replaced since":       {false, false, f.App("web", "z b", f.Aged(0))[1:2], "slots=0 reserved=0 saved=0 timers=0"},
		"Pending for too long": {true, false, f.Objects{f.Pod("new", "", f.Aged(0), f.Owner("ReplicaSet", "web-v1"), f.Label("pod-template-hash", "v1"))}, "slots=1 reserved=0 saved=1 timers=0"},
		"missing":              {true, true, nil, "slots=0 reserved=0 saved=0 timers=0"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t, f.Nodes("a b"), f.App("web", "a")[:1], f.Objects{f.Deployment("web", 2)}, test.now)
			e.Restore([]ledger.Move{{
				At: f.Now(), Kind: decision.RequiredMove, Workload: replica("x", "").Workload, Pod: "old", UID: "old", Node: "a", Destination: "b",
				Judged: test.judged, NoSlot: test.noSlot,
			}})
			e.apply()
			e.expect("restored", test.want)
			if strings.Contains(names(e.actions), "ReportEviction") {
				t.Error("the eviction was reported again")
			}
		})
	}
}

func TestAReplyToAnEarlierTaintDecidesNothing(t *testing.T) {
	e := newEnv(t, f.Nodes("a b"), f.App("web", "a"))
	e.Admit(&decision.Case{Proposal: decision.Proposal{Drain: &decision.Drain{Node: "a"}}})
	first := last[Taint](e).ID
	e.Reply(decision.Reply{ID: first, Node: "a", Result: decision.Failed})
	e.apply()
	e.Admit(&decision.Case{Proposal: decision.Proposal{Drain: &decision.Drain{Node: "a"}}})
	e.Reply(decision.Reply{ID: first, Node: "a", Result: decision.Failed})
	if e.apply(); e.plans["a"] == nil || e.plans["a"].Phase != Tainting {
		t.Errorf("the second plan is %+v", e.plans["a"])
	}
}
