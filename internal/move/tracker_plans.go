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

// Admit begins a drain that the guard has allowed, and a plan for each node that is tainted with it.
func (t *Tracker) Admit(c *decision.Case) {
	others, replanned := c.Drain.Others(), c.Drain.Queued && c.Drain.With != nil
	if p := t.plans[c.Drain.Node]; p != nil {
		t.stepPlan(p, PlanEvent{Turn: &c.Proposal}, false)
	} else {
		t.begin(c, *c.Drain, "", c.Reason)
	}
	// Giving a node up voids the destinations of the rest, so that comes first.
	for _, p := range t.queued(c.Strategy) {
		if replanned && !slices.ContainsFunc(others, func(drain *decision.Drain) bool { return drain.Node == p.Node }) {
			t.giveUp(p, Cause{Reason: "the cluster has changed, and the new plan keeps the node"})
		} else if !p.Deadline.IsZero() {
			t.stepPlan(p, PlanEvent{PassedOver: true}, false)
		}
	}
	for _, drain := range others {
		switch p := t.plans[drain.Node]; {
		case p != nil && p.Phase == Queued:
			p.Destinations = drain.Destinations
		case p != nil:
		case len(drain.Pods) == 0:
			t.begin(c, *drain, c.Drain.Node, "it is empty, and the scheduler would otherwise fill it with the pods of node "+c.Drain.Node)
		default:
			queued := *drain
			queued.Queued = true
			t.begin(c, queued, "", fmt.Sprintf("it is one of %d nodes to be emptied, and is tainted now so that it gets no pods from the others", len(others)+1))
		}
	}
}

func (t *Tracker) begin(c *decision.Case, drain decision.Drain, sakeOf, reason string) {
	drain.With = nil
	t.stepPlan(t.addPlan(Plan{Strategy: c.Strategy, Drain: drain, SakeOf: sakeOf, Reason: reason, DryRun: c.DryRun, Phase: Admitted, Tainted: !t.taintForbidden}), PlanEvent{}, false)
}

func (t *Tracker) addPlan(p Plan) *Plan {
	p.ID = t.nextID()
	t.plans[p.Node], t.unfinished = &p, append(t.unfinished, &p)
	return &p
}

// Held hears that the guard has refused a drain, and reports whether a plan was given up for it.
func (t *Tracker) Held(c *decision.Case, refusal *decision.Refusal) bool {
	p := t.plans[c.Drain.Node]
	if p == nil || p.Phase != Queued || !c.Drain.Queued {
		return false
	}
	if refusal.Check == decision.CheckWindow || refusal.Check == decision.CheckBrake { // that may last for days
		for _, queued := range t.queued(c.Strategy) {
			t.giveUp(queued, Cause{Reason: refusal.Reason})
		}
	} else {
		t.stepPlan(p, PlanEvent{Held: refusal}, false)
	}
	return p.Phase != Queued
}

func (t *Tracker) queued(s decision.Strategy) []*Plan {
	return slices.DeleteFunc(slices.Clone(t.unfinished), func(p *Plan) bool { return p.Phase != Queued || p.Strategy != s })
}

// Progress tells a node's plan, if it has one, that it need not move a pod before the given time.
func (t *Tracker) Progress(node string, from time.Time) {
	if p := t.plans[node]; p != nil && p.Phase == Moving {
		t.stepPlan(p, PlanEvent{Progress: from}, false)
	}
}

// Plans returns what a strategy has begun. The drains are the Tracker's own.
func (t *Tracker) Plans(s decision.Strategy) decision.Plans {
	plans := decision.Plans{Lifting: t.lifting > 0}
	for _, p := range t.unfinished {
		plans.Consolidating = plans.Consolidating || p.For == nil
		switch plans.RoomFor = cmp.Or(plans.RoomFor, p.For); {
		case p.Phase == Moving && p.Strategy == s:
			plans.Moving = append(plans.Moving, &p.Drain)
		case p.Phase == Queued && p.Strategy == s:
			plans.Queued = append(plans.Queued, &p.Drain)
		}
	}
	return plans
}

// Consolidating names a node whose consolidation is unfinished, if there is one, and counts those that do not wait their turn.
func (t *Tracker) Consolidating() (first string, moving int) {
	for _, p := range t.unfinished {
		if p.For != nil {
			continue
		}
		if first == "" || (moving == 0 && p.Phase != Queued) {
			first = p.Node
		}
		if p.Phase != Queued {
			moving++
		}
	}
	return first, moving
}

// Planned reports whether a node has a plan, and whether that waits its turn.
func (t *Tracker) Planned(node string) (planned, queued bool) {
	p := t.plans[node]
	return p != nil, p != nil && p.Phase == Queued
}

// CanTaint is false once Reseat has learnt that it may not patch nodes.
func (t *Tracker) CanTaint() bool { return !t.taintForbidden }

func (t *Tracker) sortedPlans() []*Plan {
	return slices.SortedFunc(maps.Values(t.plans), func(a, b *Plan) int { return cmp.Compare(a.Node, b.Node) })
}

// reviewPlan has the next Reconcile look at a node's plan, if it has one.
func (t *Tracker) reviewPlan(node string) {
	if t.plans[node] != nil {
		t.stalePlans[node] = struct{}{}
	}
}

func (t *Tracker) reviewPlans() {
	for node := range t.plans {
		t.reviewPlan(node)
	}
}

func (t *Tracker) noticeForPlans(change cluster.Change) {
	if ref := change.Ref(); ref.Kind == cluster.KindNode {
		if node := t.cluster.Node(ref.Name); node != nil {
			t.adoptTaint(node)
		}
		t.reviewPlan(ref.Name)
		return
	}
	old, pod := change.Pods()
	if old != nil {
		t.reviewPlan(old.NodeName)
	}
	if old != nil && old.NodeName == "" {
		for _, p := range t.unfinished {
			if p.For != nil && p.For.UID == old.UID {
				t.reviewPlan(p.Node)
			}
		}
	}
	if pod != nil && pod.Movable() && (old == nil || old.NodeName == "") && t.plans[pod.NodeName] != nil {
		t.stepPlan(t.plans[pod.NodeName], PlanEvent{Arrived: pod}, false)
	}
}

// adoptTaint goes on with a consolidation. The taint does not say what any other plan was for, so that is planned anew.
func (t *Tracker) adoptTaint(node *cluster.NodeInfo) {
	taint := node.OwnTaint()
	if taint == nil || t.plans[node.Name] != nil {
		return
	}
	strategy, enabled := t.host.Consolidator(decision.Strategy{})
	p := t.addPlan(Plan{
		Strategy: strategy, Drain: decision.Drain{Node: node.Name, Queued: true}, DryRun: t.settings.DryRun,
		Phase: Tainting, Tainted: true, Deadline: t.clock.Now().Add(t.settings.Timeout),
	})
	newcomer := func(pod *cluster.Pod) bool {
		return p.Takes(pod) && !taint.Since.IsZero() && pod.Created.Time().After(taint.Since)
	}
	switch next := *p; {
	case taint.Key == cluster.MakingRoomTaint:
		t.giveUp(p, Cause{Reason: "an earlier process was making room on it"})
	case !enabled:
		t.stepPlan(p, PlanEvent{}, false)
	case t.host.GivenUp(node.Name) || slices.ContainsFunc(node.Pods, newcomer):
		t.giveUp(p, Cause{"new pods needed the node after all", true})
	case node.MovablePods == 0:
		next.Phase, next.Deadline = Emptied, never
		fallthrough
	default:
		t.commitPlan(p, next, nil)
		t.reviewPlan(p.Node)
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
	shown := !slices.ContainsFunc(t.unfinished, func(p *Plan) bool {
		node := t.cluster.Node(p.Node)
		return p.Phase == Tainting && p.Tainted && node != nil && node.OwnTaint() == nil
	})
	for _, p := range t.unfinished {
		if shown && p.Phase == Tainting {
			t.reviewPlan(p.Node)
		}
	}
	stale := slices.Sorted(maps.Keys(t.stalePlans))
	clear(t.stalePlans)
	for _, node := range stale {
		if p := t.plans[node]; p != nil {
			t.stepPlan(p, PlanEvent{}, shown)
		}
	}
}

func (t *Tracker) giveUp(p *Plan, cause Cause) { t.stepPlan(p, PlanEvent{GiveUp: &cause}, false) }

func (t *Tracker) stepPlan(p *Plan, event PlanEvent, taintsShown bool) {
	if p.Phase == Ended {
		return
	}
	o := PlanObserved{Settings: t.settings, PlanEvent: event, Node: t.cluster.Node(p.Node), TaintsShown: taintsShown}
	switch {
	case p.For == nil:
		var strategy decision.Strategy
		if strategy, o.Enabled = t.host.Consolidator(p.Strategy); o.Enabled {
			p.Strategy = strategy
		}
		o.Last = !slices.ContainsFunc(t.unfinished, func(other *Plan) bool { return other.For == nil })
	case p.Unfinished() && o.Node != nil:
		o.Enabled, o.Pending = t.host.Enabled(p.Strategy), t.cluster.Current(p.For)
		o.Fits = o.Pending != nil && t.host.FitsWithout(o.Pending, o.Node, p.Pods)
	}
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
	t.cluster.SetPlanTaint(p.Node, p.PlanTaint())
	if p.Phase == Ended {
		delete(t.plans, p.Node)
	}
	if last.Phase != p.Phase {
		t.reviewPlan(p.Node)
		t.lifting += falseFirst(p.Phase == Lifting, last.Phase == Lifting)
	}
	t.do(actions)
	if last.Unfinished() && !p.Unfinished() {
		t.finished(p, slices.ContainsFunc(actions, func(a Action) bool { _, failed := a.(BackOffNode); return failed }))
	}
}

// finished tells the other plans of one that has no more pods to move.
func (t *Tracker) finished(p *Plan, failed bool) {
	t.unfinished = slices.DeleteFunc(t.unfinished, func(other *Plan) bool { return other == p })
	if p.For != nil {
		t.host.Do(Wake{Topic: decision.AnyOf(decision.TopicMoves, "")})
		return
	}
	queued := t.queued(p.Strategy)
	if p.Phase != Emptied {
		for _, other := range queued {
			other.Destinations = nil // the node has room to offer, and its pods take none
		}
	}
	if len(queued) > 0 {
		return
	}
	t.reviewPlans()
	if node := t.cluster.Node(p.Node); failed || (p.Phase == Lifting && node != nil && node.Kept != "") {
		for _, other := range t.sortedPlans() {
			if other.SakeOf == p.Node && other.Phase != Lifting {
				t.giveUp(other, Cause{Reason: "it was tainted only to help empty node " + p.Node})
			}
		}
	}
}
