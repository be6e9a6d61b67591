package move

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// Admit begins a plan that the guard has allowed, and one for each empty node that would draw its pods.
func (t *Tracker) Admit(c *decision.Case) {
	for _, node := range append([]string{c.Drain.Node}, c.Drain.Idle()...) {
		p := &Plan{
			ID: t.nextID(), Strategy: c.Strategy, Node: node, For: c.Drain.Node, Reason: c.Reason, DryRun: c.DryRun,
			Phase: Admitted, Tainted: !t.taintForbidden,
		}
		if node != p.For {
			p.Reason = "it is empty, and would draw the pods of node " + p.For
		}
		t.plans[node] = p
		t.stepPlan(p, PlanEvent{}, false)
	}
}

// Progress tells a node's plan, if it has one, that it need not move a pod before the given time.
func (t *Tracker) Progress(node string, from time.Time) {
	if p := t.plans[node]; p != nil && p.Phase == Moving {
		t.stepPlan(p, PlanEvent{Progress: from}, false)
	}
}

// Consolidating names a node whose plan is unfinished, if there is one.
func (t *Tracker) Consolidating() string {
	first := ""
	for node, p := range t.plans {
		if p.Unfinished() && (first == "" || node < first) {
			first = node
		}
	}
	return first
}

// CanTaint is false once Reseat has learnt that it may not patch nodes.
func (t *Tracker) CanTaint() bool { return !t.taintForbidden }

func (t *Tracker) sortedPlans() []*Plan {
	return slices.SortedFunc(maps.Values(t.plans), func(a, b *Plan) int { return cmp.Compare(a.Node, b.Node) })
}

func (t *Tracker) noticeForPlans(change cluster.Change) {
	if ref := change.Ref(); ref.Kind == cluster.KindNode {
		if node := t.cluster.Node(ref.Name); node != nil {
			t.adoptTaint(node)
		}
		t.plansStale = t.plansStale || t.plans[ref.Name] != nil
		return
	}
	old, pod := change.Pods()
	if old != nil && t.plans[old.NodeName] != nil {
		t.plansStale = true
	}
	if pod != nil && keepsNodeInUse(pod) && (old == nil || old.NodeName == "") && t.plans[pod.NodeName] != nil {
		t.giveUp(t.plans[pod.NodeName], Cause{fmt.Sprintf("pod %s needed the node after all", pod.Key()), true})
	}
}

func keepsNodeInUse(pod *cluster.Pod) bool { return pod.Movable() && !pod.NodeBound() }

func (t *Tracker) adoptTaint(node *cluster.NodeInfo) {
	taint := node.ConsolidationTaint()
	if taint == nil || t.plans[node.Name] != nil {
		return
	}
	p := &Plan{ID: t.nextID(), Node: node.Name, DryRun: t.settings.DryRun, Phase: Tainting, Tainted: true, Deadline: t.clock.Now().Add(t.settings.Timeout)}
	strategy, enabled := t.host.Consolidator(decision.Strategy{})
	p.Strategy, t.plans[node.Name], t.plansStale = strategy, p, true
	newcomer := func(pod *cluster.Pod) bool {
		return keepsNodeInUse(pod) && !taint.Since.IsZero() && pod.Created.Time().After(taint.Since)
	}
	switch next := *p; {
	case !enabled || t.host.GivenUp(node.Name) || slices.ContainsFunc(node.Pods, newcomer):
		t.giveUp(p, Cause{"new pods needed the node after all", true})
	case node.MovablePods == 0:
		next.Phase, next.Deadline = Emptied, never
		fallthrough
	default:
		t.commitPlan(p, next, nil)
	}
}

func (t *Tracker) taintAnswered(reply decision.Reply) {
	if reply.Result == decision.Accepted || reply.Result == decision.Gone {
		return
	}
	if reply.Result != decision.Forbidden || !t.taintForbidden {
		t.host.Do(ReportTaintFailure{Reply: reply})
	}
	t.taintForbidden = t.taintForbidden || reply.Result == decision.Forbidden
	asked := t.plans[reply.Node]
	if asked == nil || asked.Request != reply.ID {
		return
	}
	// The rest of a batch goes too: it was judged as a whole, with every taint in place.
	batch := asked.Phase == Tainting
	for _, p := range t.sortedPlans() {
		if (batch && p.Phase == Tainting) || (!batch && p == asked) {
			t.stepPlan(p, PlanEvent{Refused: &reply}, false)
		}
	}
}

func (t *Tracker) reconcilePlans() {
	plans := t.sortedPlans()
	shown := !slices.ContainsFunc(plans, func(p *Plan) bool {
		node := t.cluster.Node(p.Node)
		return p.Phase == Tainting && p.Tainted && node != nil && node.ConsolidationTaint() == nil
	})
	for _, p := range plans {
		t.stepPlan(p, PlanEvent{}, shown)
	}
}

func (t *Tracker) giveUp(p *Plan, cause Cause) { t.stepPlan(p, PlanEvent{GiveUp: &cause}, false) }

func (t *Tracker) stepPlan(p *Plan, event PlanEvent, taintsShown bool) {
	if p.Phase == Ended {
		return
	}
	o := PlanObserved{Settings: t.settings, PlanEvent: event, Node: t.cluster.Node(p.Node), TaintsShown: taintsShown}
	_, o.Enabled = t.host.Consolidator(p.Strategy)
	if p.Phase == Moving {
		for _, m := range t.moves {
			if m.UnderWay() && m.Pod.NodeName == p.Node {
				o.Moves = append(o.Moves, m)
			}
		}
	}
	next, actions := ReconcilePlan(*p, o, t.clock.Now())
	t.commitPlan(p, next, actions)
}

// commitPlan stores a plan's next value, and derives the rest from its phase.
func (t *Tracker) commitPlan(p *Plan, next Plan, actions []Action) {
	last := *p
	*p = next
	t.deadlines.Set(p.ID, p.Deadline)
	t.cluster.SetEmptying(p.Node, p.Emptying())
	if p.Phase == Ended {
		delete(t.plans, p.Node)
	}
	t.do(actions)
	t.plansStale = t.plansStale || last.Phase != p.Phase

	node := t.cluster.Node(p.Node)
	kept := p.Phase == Lifting && node != nil && node.Kept != ""
	if last.Unfinished() && (kept || slices.ContainsFunc(actions, func(a Action) bool { _, failed := a.(BackOffNode); return failed })) {
		for _, other := range t.sortedPlans() {
			if other.For == p.Node && other.Phase != Lifting {
				t.giveUp(other, Cause{Reason: "it was tainted for the sake of node " + p.Node})
			}
		}
	}
}
