package guard

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func wantChecks(t *testing.T, refusals []decision.Refusal, want ...decision.Check) {
	t.Helper()
	if !slices.EqualFunc(refusals, want, func(r decision.Refusal, name decision.Check) bool { return r.Check == name }) {
		t.Errorf("got %+v, want %v", refusals, want)
	}
}

// refusedByAll is an optional move that a check of every name refuses.
func refusedByAll() *env {
	rolling := fixture.Deployment("web", 4)
	rolling.Status.Replicas = 3
	return (&row{
		kind: decision.OptionalMove, pods: fixture.Scratch, moves: fakeMoves{inFlight: 20},
		policy: "maxNoOfPodsToEvictTotal: 1\n" + `safety: {mode: Paused, burst: 1, churn: {movesPerReplica: 1}, windows: [{schedule: "0 22 * * *", duration: 1h}]}`,
		objects: slices.Concat(fixture.Nodes("x y z", fixture.Condition(corev1.ConditionFalse)), fixture.App("db", "b c x y z", fixture.CPU("4")),
			fixture.Objects{rolling, fixture.Budget("web", "web", 3, 3)}),
		given: func(e *env) {
			e.proposal.NotBefore = now.Add(time.Minute)
			spent("web-1", 0, 0, 0, 0)(e)
			e.ledger.Futile(e.strategy.ID, e.pod("web-1"), "it came back", now)
			e.ledger.Rejected(decision.Reply{Pod: e.pod("web-1"), Result: decision.Failed}, nil, now)
		},
	}).build()
}

func TestJudgeGivesTheFirstRefusalAndExplainAllInOrder(t *testing.T) {
	e := refusedByAll()
	wantChecks(t, e.judge().Refusals, "protection")
	wantChecks(t, e.explain().Refusals, "protection", "after", "paused", "brake", "window", "backoff", "retry", "cap", "churn",
		"rollout", "availability", "pdb", "maxInFlight", "rate", "placement")
}

func TestJudgeGivesOneOfACheckThatRefusesTwice(t *testing.T) {
	e := (&row{app: fixture.Pods("web", "a", fixture.Scratch)}).build()
	wantChecks(t, e.judge().Refusals, "protection")
	wantChecks(t, e.explain().Refusals, "protection", "protection")
}

func TestProtectionsLeavesOutTheOtherChecks(t *testing.T) {
	e := refusedByAll()
	wantChecks(t, Protections(e.State, e.strategy, decision.Proposal{Kind: decision.RequiredMove, Pod: e.pod("web-0")}), "protection")

	// A Job's pod is spared only from optional moves.
	e = (&row{pods: fixture.Owner("Job", "web")}).build()
	wantChecks(t, Protections(e.State, e.strategy, decision.Proposal{Kind: decision.RequiredMove, Pod: e.pod("web-0")}))
}

func TestVerdictHasThePrediction(t *testing.T) {
	if got := (&row{kind: decision.OptionalMove}).build().judge(); len(got.Refusals) > 0 || got.Destination != "c" {
		t.Errorf("got %+v, want a move to c", got)
	}
}

func TestOnlyExplainRulesOutEachNode(t *testing.T) {
	e := (&row{objects: fixture.App("db", "b c", fixture.CPU("4"))}).build()
	if got := e.judge().Refusals[0].RuledOut; got != nil {
		t.Errorf("Judge ruled out %v", got)
	}
	if got := e.explain().Refusals[0].RuledOut; len(got) != 3 || got[1].Node != "b" || !strings.Contains(got[1].Reason, "cpu") {
		t.Errorf("Explain ruled out %v, want all three, and b for its cpu", got)
	}
}

func TestDowntime(t *testing.T) {
	for name, test := range map[string]struct {
		row  row
		want bool
	}{
		"one of three":           {},
		"a lone replica":         {row: row{app: fixture.App("web", "a")}, want: true},
		"the only Ready replica": {row: row{policy: "safety: {maxUnavailable: 100%}", pods: unready, objects: fixture.Objects{replica("web-0", "a")}}, want: true},
		"the unready one of two": {row: row{app: fixture.App("web", "a b"), objects: fixture.Objects{replica("web-0", "a", unready)}}},
	} {
		if got := test.row.build().judge(); len(got.Refusals) > 0 || got.Downtime != test.want {
			t.Errorf("%s: got %+v, want Downtime = %t", name, got, test.want)
		}
	}
}

func TestJudgingChangesNothing(t *testing.T) {
	describe := func(e *env) []string {
		lines := []string{fmt.Sprint(e.Cluster.Version(), e.ledger.Snapshot(nil, now), e.ledger.UntilToken(now))}
		for _, node := range e.Cluster.Nodes() {
			lines = append(lines, fmt.Sprintf("%s %p %d %v", node.Name, node.Node, node.MovablePods, node.Consolidating()))
			for _, pod := range e.Cluster.PodsOn(node.Name) {
				lines = append(lines, fmt.Sprintf("%s %+v", node.Name, *pod))
			}
		}
		slices.Sort(lines)
		return lines
	}
	for name, e := range map[string]*env{
		"allowed move": (&row{kind: decision.OptionalMove, policy: "safety: {burst: 1}"}).build(),
		"refused move": refusedByAll(),
		"plan":         (&row{plan: true, strategy: consolidate, objects: fixture.App("db", "b c", fixture.CPU("3"))}).build(),
	} {
		before, first := describe(e), e.judge()
		e.explain()
		if diff := cmp.Diff(before, describe(e)) + cmp.Diff(first, e.judge()); diff != "" {
			t.Errorf("%s (-before +after):\n%s", name, diff)
		}
	}
}
