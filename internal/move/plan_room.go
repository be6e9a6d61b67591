package move

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
)

// roomDecided ends a plan whose Pending pod has the room, cannot get it any more or needs it no longer.
func (s *planStep) roomDecided() bool {
	pending, arrived := s.o.Pending, s.o.Arrived
	switch {
	case pending != nil && pending.NodeName == s.Node:
		s.roomUsed(fmt.Sprintf("pod %s has the room", pending.Key()))
	case pending != nil && pending.NodeName != "":
		s.giveUp(Cause{Reason: fmt.Sprintf("pod %s was placed on node %s", pending.Key(), pending.NodeName)})
	case pending == nil || !pending.Live():
		s.giveUp(Cause{Reason: fmt.Sprintf("pod %s is no longer Pending", s.For.Key())})
	case s.o.Fits:
		return false
	case arrived == nil:
		s.giveUp(Cause{fmt.Sprintf("pod %s would no longer fit the node", pending.Key()), true})
	case arrived.Workload == pending.Workload:
		s.roomUsed(fmt.Sprintf("pod %s, a replica of the same workload, has the room", arrived.Key()))
	default:
		s.futile(fmt.Sprintf("pod %s took the room that was made for pod %s on node %s", arrived.Key(), pending.Key(), s.Node))
	}
	return true
}

func (s *planStep) roomUsed(reason string) {
	s.do(ResetBackoff{Strategy: s.Strategy, Workload: s.For.Workload})
	s.report(decision.ConsolidationCleared, reason)
	s.lift()
}

// futile keeps room from being made for the pod, or on the node, again at once.
func (s *planStep) futile(reason string) {
	step := s.step(decision.ConsolidationLifted, reason)
	step.Futile = true
	s.do(BackOffNode{Node: s.Node, Reason: reason})
	s.do(ReportStep{Consolidation: step})
	s.do(BackOff{Strategy: s.Strategy, Pod: s.For, Reason: reason})
	s.lift()
}
