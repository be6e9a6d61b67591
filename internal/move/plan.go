package move

import (
	"fmt"
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// Plan is a node to empty, and the moves that take its pods off it. A single pod's move needs no plan around it.
// The taint is a plan's only record that must last: a new process takes over whatever it finds.
type Plan struct {
	ID       ID
	Strategy decision.Strategy
	Node     string
	// For names the node whose pods the plan is about. It differs from Node for an empty node, which would draw them.
	For    string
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
	Moving   PlanPhase = "Moving"
	// Emptied lasts until the node is removed, or needed again.
	Emptied PlanPhase = "Emptied"
	// Lifting is the one way back. It lasts until the watch shows the taint gone.
	Lifting PlanPhase = "Lifting"
	Ended   PlanPhase = "Ended"
)

// Unfinished reports whether the plan still has pods to move.
func (p *Plan) Unfinished() bool {
	return p.Phase == Admitted || p.Phase == Tainting || p.Phase == Moving
}

// Emptying reports whether the model marks the node as being emptied.
func (p *Plan) Emptying() bool { return p.Phase == Moving || p.Phase == Emptied }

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
}

// PlanObserved is all that ReconcilePlan knows beyond the plan.
type PlanObserved struct {
	Settings
	PlanEvent
	// Node is nil when it is gone.
	Node *cluster.NodeInfo
	// Moves holds the moves off the node that are under way.
	Moves []*Move
	// Enabled is false when no strategy may empty nodes now.
	Enabled bool
	// TaintsShown is set when no plan waits for its taint. Plans that were judged together start together.
	TaintsShown bool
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
	case !o.Enabled:
		s.giveUp(Cause{Reason: "consolidation is turned off or paused"})
	case o.Node.Kept != "":
		s.giveUp(Cause{Reason: "no autoscaler will remove the node: " + o.Node.Kept})
	case o.GiveUp != nil:
		s.giveUp(*o.GiveUp)
	case p.Phase == Tainting:
		s.awaitTaints()
	case p.Tainted && o.Node.ConsolidationTaint() == nil:
		s.giveUp(Cause{"someone else removed the taint", true})
	case p.Phase == Moving:
		s.awaitMoves()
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

func (s *planStep) report(step decision.ConsolidationStep, reason string) {
	s.do(ReportStep{Consolidation: decision.Consolidation{Strategy: s.Strategy, Node: s.Node, Step: step, Reason: reason, DryRun: s.DryRun}})
}

func (s *planStep) setTaint(on bool) {
	if s.Tainted {
		s.Request = decision.ActionID{Owner: s.ID, Serial: s.Request.Serial + 1}
		s.do(Taint{TaintRequest: decision.TaintRequest{ID: s.Request, Node: s.Node, On: on}})
	}
}

func (s *planStep) begin() {
	s.setTaint(true)
	s.report(decision.ConsolidationStarted, s.Reason)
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
		s.Phase = Moving
		s.do(Replan{Strategy: s.Strategy})
	}
}

func (s *planStep) awaitMoves() {
	empty := s.o.Node.MovablePods == 0
	switch {
	case s.o.Expired && slices.ContainsFunc(s.o.Moves, (*Move).Detached): // a surge has a timeout of its own
		s.Deadline = s.now.Add(s.o.Timeout)
	// Once every pod has its new node, one that starts slowly is no reason to undo that.
	case empty && (len(s.o.Moves) == 0 || (s.o.Expired && !slices.ContainsFunc(s.o.Moves, (*Move).AwaitsNode))):
		s.Phase, s.Deadline = Emptied, never
		s.report(decision.ConsolidationEmptied, "only DaemonSet and static pods are left")
		s.do(Replan{Strategy: s.Strategy})
	case s.o.Expired:
		s.stall()
	case !s.o.Progress.IsZero():
		s.Deadline = s.o.Progress.Add(s.o.Timeout)
	}
}

func (s *planStep) stall() {
	s.giveUp(Cause{fmt.Sprintf("no pod could move for %s", s.o.Timeout), true})
}

func (s *planStep) giveUp(cause Cause) {
	if cause.BackOff {
		s.do(BackOffNode{Node: s.Node, Reason: cause.Reason})
	}
	s.report(decision.ConsolidationLifted, cause.Reason)
	s.setTaint(false)
	s.Phase, s.Deadline = Lifting, never
}

func (s *planStep) awaitLift() {
	switch {
	case s.o.Node.ConsolidationTaint() == nil:
		s.end()
	case s.o.Refused != nil:
		s.Deadline = s.now.Add(liftRetry)
	case s.o.Expired:
		s.Tainted, s.Deadline = true, never
		s.setTaint(false)
	}
}

func (s *planStep) end() {
	s.Phase, s.Deadline = Ended, never
	s.do(Replan{Strategy: s.Strategy})
}
