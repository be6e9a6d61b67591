package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
)

var nodePlacement = check{decision.CheckPlacement, admit, wholePlan, checkNodePlacement}

// checkNodePlacement places all of a node's pods, each in the room that those before it have left.
func checkNodePlacement(s *State, c *Candidate) status {
	if c.Drain.Node == "" {
		return status{}
	}
	if node := s.Cluster.Node(c.Drain.Node); c.Drain.For != nil && (node == nil || !s.Forecaster.Placer().FitsWithout(c.Drain.For, node, c.Drain.Pods)) {
		return refuse(decision.Refusal{
			Routine: true, Until: "the moves are planned again", Wait: decision.On(decision.AnyOf(decision.TopicScores, "")),
			Reason: fmt.Sprintf("node %s has changed since the moves were planned", c.Drain.Node),
		})
	}
	if c.Drain.For != nil {
		if rule := s.Forecaster.BarredBy(c.Strategy, c.Drain.For, s.Cluster.Node(c.Drain.Node)); rule != "" {
			return refuse(decision.Refusal{
				Until: "the rule no longer matches", Wait: decision.On(decision.NodeTopic(c.Drain.Node), decision.Topic(c.Drain.For.Ref())),
				Reason: fmt.Sprintf("rule %q would match pod %s on node %s", rule, c.Drain.For.Key(), c.Drain.Node),
			})
		}
	}
	drains := append([]*decision.Drain{c.Drain}, c.Drain.Others()...)
	whatIf := s.Cluster.WhatIf()
	defer whatIf.Undo()
	for _, drain := range drains {
		if node := s.Cluster.Node(drain.Node); node != nil {
			whatIf.Close(node, drain.Taint(), s.Moves.CanTaint())
		}
	}
	answer := c.eachPod(func(move *Candidate) status {
		placed := podPlacement.apply(s, move)
		if placed.prediction == nil || placed.prediction.Destination == "" {
			return placed
		}
		switch {
		case c.Drain.For != nil: // the room that it leaves could draw the next replacement back
			whatIf.Vacate(move.Pod)
		case move.method.surges():
			whatIf.Detach(move.Pod)
		default:
			whatIf.Evict(move.Pod)
		}
		whatIf.Reserve(move.Pod, placed.prediction.Destination)
		return placed
	})
	for i := range answer.refusals {
		// Room is only half of it: the pods before this one were placed by their scores.
		wait := &answer.refusals[i].Wait
		wait.Topics = append(wait.Topics, decision.AnyOf(decision.TopicScores, ""), decision.NodeTopic(c.Drain.Node))
	}
	return answer
}
