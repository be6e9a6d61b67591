package move

import (
	"testing"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

func TestReconcilePlan(t *testing.T) {
	c := f.Cluster(f.Nodes("plain"), f.Nodes("busy empty", f.Tainted(cluster.ConsolidatingTaint+":PreferNoSchedule")), f.App("web", "busy plain"))
	expired, needed := PlanEvent{Expired: true}, PlanEvent{GiveUp: &Cause{Reason: "needed", BackOff: true}}
	refused := func(result decision.Result) PlanEvent { return PlanEvent{Refused: &decision.Reply{Result: result}} }
	unplaced, starting := []*Move{new(moveIn(AwaitingReplacement))}, []*Move{new(moveIn(AwaitingReady))}
	const givenUp = "BackOffNode ReportStep Taint"

	for name, test := range map[string]struct {
		from    PlanPhase
		node    string
		seen    PlanObserved
		phase   PlanPhase
		actions string
	}{
		"it begins with the taint":        {Admitted, "plain", PlanObserved{}, Tainting, "Taint ReportStep"},
		"another taint is not yet shown":  {Tainting, "busy", PlanObserved{}, Tainting, ""},
		"all taints are shown":            {Tainting, "busy", PlanObserved{TaintsShown: true}, Moving, "Replan"},
		"the taint is forbidden":          {Tainting, "plain", PlanObserved{PlanEvent: refused(decision.Forbidden)}, Lifting, "ReportStep"},
		"the taint fails":                 {Tainting, "plain", PlanObserved{PlanEvent: refused(decision.Failed)}, Lifting, givenUp},
		"the taint never shows":           {Tainting, "plain", PlanObserved{PlanEvent: expired}, Lifting, givenUp},
		"pods are left":                   {Moving, "busy", PlanObserved{}, Moving, ""},
		"it stalls":                       {Moving, "busy", PlanObserved{PlanEvent: expired}, Lifting, givenUp},
		"someone removes the taint":       {Moving, "plain", PlanObserved{}, Lifting, givenUp},
		"the last replacement starts":     {Moving, "empty", PlanObserved{Moves: starting}, Moving, ""},
		"it starts slowly":                {Moving, "empty", PlanObserved{Moves: starting, PlanEvent: expired}, Emptied, "ReportStep Replan"},
		"it finds no node":                {Moving, "empty", PlanObserved{Moves: unplaced, PlanEvent: expired}, Lifting, givenUp},
		"every move has ended":            {Moving, "empty", PlanObserved{}, Emptied, "ReportStep Replan"},
		"the node is needed again":        {Emptied, "empty", PlanObserved{PlanEvent: needed}, Lifting, givenUp},
		"the node is removed":             {Emptied, "gone", PlanObserved{}, Ended, "Replan"},
		"it is given up only once":        {Lifting, "empty", PlanObserved{PlanEvent: needed}, Lifting, ""},
		"lifting the taint is tried anew": {Lifting, "empty", PlanObserved{PlanEvent: expired}, Lifting, "Taint"},
		"the taint is gone":               {Lifting, "plain", PlanObserved{}, Ended, "Replan"},
	} {
		t.Run(name, func(t *testing.T) {
			test.seen.Settings, test.seen.Node, test.seen.Enabled = settings, c.Node(test.node), true
			next, actions := ReconcilePlan(Plan{Phase: test.from, Tainted: true, Deadline: f.Now()}, test.seen, f.Now())
			if next.Phase != test.phase || names(actions) != test.actions {
				t.Errorf("got %s with %q, want %s with %q", next.Phase, names(actions), test.phase, test.actions)
			}
			if test.seen.Expired && next.Deadline.Equal(f.Now()) {
				t.Error("the deadline would fire again at once")
			}
		})
	}
}

func TestAPlanThatNoStrategyStandsBehindIsLiftedWithoutABackoff(t *testing.T) {
	node := f.Cluster(f.Nodes("a")).Node("a")
	for tainted, want := range map[bool]string{true: "ReportStep Taint", false: "ReportStep"} {
		if next, actions := ReconcilePlan(Plan{Phase: Moving, Tainted: tainted}, PlanObserved{Node: node}, f.Now()); next.Phase != Lifting || names(actions) != want {
			t.Errorf("tainted %v: got %s with %q", tainted, next.Phase, names(actions))
		}
	}
}

func TestAPlanForANodeThatIsKeptIsLiftedWithoutABackoff(t *testing.T) {
	node := f.Cluster(f.Nodes("a", f.Tainted(cluster.ConsolidatingTaint+":PreferNoSchedule"), f.Labelled("node-role.kubernetes.io/control-plane", ""))).Node("a")
	for from, want := range map[PlanPhase]string{Tainting: "ReportStep Taint", Moving: "ReportStep Taint", Emptied: "ReportStep Taint", Lifting: ""} {
		next, actions := ReconcilePlan(Plan{Phase: from, Tainted: true}, PlanObserved{Node: node, Enabled: true}, f.Now())
		if next.Phase != Lifting || names(actions) != want {
			t.Errorf("from %s: got %s with %q", from, next.Phase, names(actions))
		}
	}
}
