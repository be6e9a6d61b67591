package move

import (
	"fmt"
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// Plan is the moves off one node that reach a goal: an empty node, or room on it. A single pod's move needs no plan around it.
// The taint is a plan's only record that must last: a new process takes over or lifts whatever it finds.
type Plan struct {
	ID       ID
	Strategy decision.Strategy
	decision.Drain
	// SakeOf names the node whose pods an empty node would draw.
	SakeOf string
	Reason string
	DryRun bool

	Phase PlanPhase
	// Deadline is when the phase expires; zero for never.
	Deadline time.Time
	// Tainted is false where Reseat may not patch nodes.
	Tainted bool
	// Request is the plan's latest write. A reply to an earlier one decides nothing.
	Request decision.ActionID
}

// PlanPhase is how far a plan has come.
type PlanPhase string

// The phases of a plan.
const (
	// Admitted has passed the guard, and has asked for nothing yet.
	Admitted PlanPhase = "Admitted"
	// Tainting lasts until the watch shows the taint, since only then does the scheduler know it too.
	Tainting PlanPhase = "Tainting"
	// Queued lasts until the guard admits the node by itself. Its taint keeps the pods of the nodes before it away.
	Queued PlanPhase = "Queued"
	Moving PlanPhase = "Moving"
	// Emptied lasts until the node is removed, or needed again. For a node that stays in use, it lasts until the others have had their turn.
	Emptied PlanPhase = "Emptied"
	// Lifting is the one way back. It lasts until the watch shows the taint gone.
	Lifting PlanPhase = "Lifting"
	Ended   PlanPhase = "Ended"
)

// Unfinished reports whether the plan still has pods to move.
func (p *Plan) Unfinished() bool { return p.Phase != Emptied && p.Phase != Lifting && p.Phase != Ended }

// PlanTaint is what the model marks the node with.
func (p *Plan) PlanTaint() string {
	if p.Phase == Queued || p.Phase == Moving || p.Phase == Emptied {
		return p.Taint()
	}
	return ""
}

// Cause is why a plan is given up.
type Cause struct {
	Reason string
	// BackOff is set when the node must not be tried again at once.
	BackOff bool
}

// PlanEvent is something that has just happened to a plan. At most one field is set.
type PlanEvent struct {
	Expired bool
	// Refused is a failed reply to the plan's latest write, or to the taint of a plan that was admitted with it.
	Refused *decision.Reply
	GiveUp  *Cause
	// Progress restarts the time in which the plan must make its next move.
	Progress time.Time
	// Arrived is a pod that was just bound to the node.
	Arrived *cluster.Pod
	// Turn is the guard's admission of a Queued node, and Held its refusal.
	Turn *decision.Proposal
	Held *decision.Refusal
	// PassedOver is set when another node has taken the turn.
	PassedOver bool
}

// PlanObserved is all that ReconcilePlan knows beyond the plan.
type PlanObserved struct {
	Settings
	PlanEvent
	// Node is nil when it is gone.
	Node *cluster.NodeInfo
	// Moves holds the moves off the node that are under way.
	Moves []*Move
	// Enabled is false when no strategy stands behind the plan now.
	Enabled bool
	// TaintsShown is set when no plan waits for its taint. Plans that were judged together start together.
	TaintsShown bool
	// Last is set when no other consolidation is unfinished.
	Last bool
	// Pending is the pod that the room is for, or nil when it is gone. Fits is set if it will fit once the plan's pods have left.
	Pending *cluster.Pod
	Fits    bool
}

// liftRetry is how soon a taint that could not be lifted is tried again.
const liftRetry = 30 * time.Second

// ReconcilePlan takes a plan one step, if what is observed allows it. It is pure.
func ReconcilePlan(p Plan, o PlanObserved, now time.Time) (Plan, []Action) {
	s := &planStep{Plan: p, o: o, now: now}
	switch {
	case o.Node == nil:
		s.end()
	case p.Phase == Admitted:
		s.begin()
	case p.Phase == Lifting:
		s.awaitLift()
	case o.GiveUp != nil:
		s.giveUp(*o.GiveUp)
	case !o.Enabled:
		s.giveUp(Cause{Reason: s.subject() + " is turned off or paused"})
	case o.Node.Kept != "" && p.For == nil:
		s.giveUp(Cause{Reason: "no autoscaler will remove the node: " + o.Node.Kept})
	case p.For != nil && s.roomDecided():
	case p.For == nil && o.Arrived != nil && p.Takes(o.Arrived):
		s.giveUp(Cause{fmt.Sprintf("pod %s needed the node after all", o.Arrived.Key()), true})
	case p.Phase == Tainting:
		s.awaitTaints()
	case p.Tainted && o.Node.OwnTaint() == nil:
		s.giveUp(Cause{"someone else removed the taint", true})
	case p.Phase == Queued:
		s.awaitTurn()
	case p.Phase == Moving:
		s.awaitMoves()
	case slices.ContainsFunc(o.Node.Pods, p.Takes): // as after a restart in a surge that is then rolled back
		s.giveUp(Cause{"a pod has stayed on the node after all", true})
	case p.Partial() && o.Last:
		s.lift()
	}
	return s.Plan, s.actions
}

// planStep is one call of ReconcilePlan, at work on its own copy of the plan.
type planStep struct {
	Plan
	o       PlanObserved
	now     time.Time
	actions []Action
}

func (s *planStep) do(action Action) { s.actions = append(s.actions, action) }

func (s *planStep) subject() string {
	if s.For != nil {
		return s.Strategy.Name
	}
	return "consolidation"
}

func (s *planStep) step(step decision.ConsolidationStep, reason string) decision.Consolidation {
	return decision.Consolidation{Strategy: s.Strategy, Node: s.Node, For: s.For, Step: step, Reason: reason, DryRun: s.DryRun}
}

func (s *planStep) report(step decision.ConsolidationStep, reason string) {
	s.do(ReportStep{Consolidation: s.step(step, reason)})
}

func (s *planStep) setTaint(key string) {
	if s.Tainted {
		s.Request = decision.ActionID{Owner: s.ID, Serial: s.Request.Serial + 1}
		s.do(Taint{TaintRequest: decision.TaintRequest{ID: s.Request, Node: s.Node, Key: key}})
	}
}

func (s *planStep) begin() {
	if s.setTaint(s.Taint()); s.Queued {
		s.report(decision.ConsolidationQueued, s.Reason)
	} else {
		s.report(decision.ConsolidationStarted, s.Reason)
	}
	s.Phase, s.Deadline = Tainting, s.now.Add(s.o.Timeout)
}

func (s *planStep) awaitTaints() {
	switch refused := s.o.Refused; {
	case refused != nil && refused.Result == decision.Forbidden:
		s.Tainted = false
		s.giveUp(Cause{Reason: "Reseat may not taint nodes"})
	case refused != nil:
		s.giveUp(Cause{"the taint could not be set: " + refused.Message, true})
	case s.o.Expired:
		s.stall()
	case s.o.TaintsShown:
		if s.Phase = Moving; s.Queued {
			s.Phase, s.Deadline = Queued, never
		}
		s.do(Replan{Strategy: s.Strategy})
	}
}

// awaitTurn has no deadline until the guard holds the node although a turn is free.
func (s *planStep) awaitTurn() {
	switch held := s.o.Held; {
	case s.o.Turn != nil:
		s.Drain, s.Reason = *s.o.Turn.Drain, s.o.Turn.Reason
		s.Queued, s.With, s.Phase, s.Deadline = false, nil, Moving, s.now.Add(s.o.Timeout)
		s.report(decision.ConsolidationStarted, s.Reason)
	case !slices.ContainsFunc(s.o.Node.Pods, s.Takes):
		s.Queued, s.Phase, s.Deadline = false, Moving, s.now.Add(s.o.Timeout)
	case s.o.PassedOver:
		s.Deadline = never
	case s.o.Expired:
		s.stall()
	case held == nil || (held.Routine && !held.Never):
	case held.Never || held.Check == decision.CheckPlacement:
		s.giveUp(Cause{held.Reason, held.Check == decision.CheckPlacement})
	case held.Check == decision.CheckCap && !held.Wait.Time.IsZero(): // Reseat's own pace is no stall
		s.Deadline = held.Wait.Time.Add(s.o.Timeout)
	case s.Deadline.IsZero():
		s.Deadline = s.now.Add(s.o.Timeout)
	}
}

func (s *planStep) awaitMoves() {
	left := slices.ContainsFunc(s.o.Node.Pods, s.Takes) || (!s.Partial() && s.o.Node.MovablePods > 0)
	switch {
	case s.o.Expired && slices.ContainsFunc(s.o.Moves, (*Move).Detached): // a surge has a timeout of its own
		s.Deadline = s.now.Add(s.o.Timeout)
	case s.o.Expired && s.For != nil && s.lastStop().Add(s.o.Timeout).After(s.now): // the room is free only once they have stopped
		s.Deadline = s.lastStop().Add(s.o.Timeout)
	// Once every pod has its new node, one that starts slowly is no reason to undo that.
	case !left && s.For == nil && (len(s.o.Moves) == 0 || (s.o.Expired && !slices.ContainsFunc(s.o.Moves, (*Move).AwaitsNode))):
		s.emptied()
	case s.o.Expired && !left && s.For != nil:
		s.futile(fmt.Sprintf("pod %s is still Pending %s after the last move", s.For.Key(), s.o.Timeout))
	case s.o.Expired:
		s.stall()
	case !s.o.Progress.IsZero():
		s.Deadline = s.o.Progress.Add(s.o.Timeout)
	}
}

// lastStop is the end of the longest grace period that runs on the node.
func (s *planStep) lastStop() time.Time {
	var last cluster.Stamp
	for _, pod := range s.o.Node.Pods {
		last = max(last, pod.Detail.StopsBy)
	}
	return last.Time()
}

func (s *planStep) emptied() {
	if s.Phase, s.Deadline = Emptied, never; s.Partial() {
		s.report(decision.ConsolidationCleared, "no pod that is left requests a resource of `thresholds`")
	} else {
		s.report(decision.ConsolidationEmptied, "only DaemonSet and static pods are left")
	}
	s.do(Replan{Strategy: s.Strategy})
}

func (s *planStep) stall() {
	s.giveUp(Cause{fmt.Sprintf("no pod could move for %s", s.o.Timeout), true})
}

func (s *planStep) giveUp(cause Cause) {
	if cause.BackOff {
		s.do(BackOffNode{Node: s.Node, Reason: cause.Reason})
	}
	s.report(decision.ConsolidationLifted, cause.Reason)
	s.lift()
}

func (s *planStep) lift() {
	s.setTaint("")
	s.Phase, s.Deadline = Lifting, never
}

func (s *planStep) awaitLift() {
	switch {
	case s.o.Node.OwnTaint() == nil:
		s.end()
	case s.o.Refused != nil:
		s.Deadline = s.now.Add(liftRetry)
	case s.o.Expired:
		s.Tainted, s.Deadline = true, never
		s.setTaint("")
	}
}

func (s *planStep) end() {
	s.Phase, s.Deadline = Ended, never
	s.do(Replan{Strategy: s.Strategy})
}
