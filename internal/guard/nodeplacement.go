package guard

import (
	"github.com/reseat/reseat/internal/decision"
)

var nodePlacement = check{decision.CheckPlacement, admit, wholePlan, checkNodePlacement}

// checkNodePlacement places all of a node's pods, each in the room that those before it have left.
func checkNodePlacement(s *State, c *Candidate) status {
	nodes := append([]string{c.Drain.Node}, c.Drain.Idle()...)
	whatIf := s.Cluster.WhatIf()
	defer whatIf.Undo()
	for _, name := range nodes {
		whatIf.Consolidate(s.Cluster.Node(name), s.Moves.CanTaint())
	}
	answer := c.eachPod(func(move *Candidate) status {
		placed := podPlacement.apply(s, move)
		if placed.prediction != nil && placed.prediction.Destination != "" {
			if move.method.surges() {
				whatIf.Detach(move.Pod)
			} else {
				whatIf.Evict(move.Pod)
			}
			whatIf.Reserve(move.Pod, placed.prediction.Destination)
		}
		return placed
	})
	for i := range answer.refusals {
		// Room is only half of it: the pods before this one were placed by their scores.
		wait := &answer.refusals[i].Wait
		wait.Topics = append(wait.Topics, decision.AnyOf(decision.TopicScores, ""), decision.NodeTopic(c.Drain.Node))
	}
	return answer
}
