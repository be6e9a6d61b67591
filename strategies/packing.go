package strategies

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/planner"
	"github.com/reseat/reseat/internal/timers"
)

// afresh proposes the first nodes of a new plan. The others follow, each by itself, so that the guard says why they stay.
func (h *highUtilization) afresh(s *Scene) []decision.Proposal {
	room, candidates, idle := h.survey(s)
	planned, done := h.pack(s, func() (all []planner.Candidate) {
		for _, node := range slices.Concat(candidates, idle) {
			if drain := h.drain(node, nil); h.pinned(drain.Pods) == "" && (len(drain.Pods) == 0 || !decision.Settling(node, s.Now)) {
				all = append(all, planner.Candidate{Drain: drain, Quotas: room.quotas(node)})
			}
		}
		return all
	})
	if !done {
		return nil
	}
	// The cluster may have changed while the planner was at work.
	left := room.fork()
	proposals := h.firstOf(s, slices.DeleteFunc(slices.Clone(planned), func(drain *decision.Drain) bool {
		node := s.Cluster.Node(drain.Node)
		return node == nil || node.Closing() != "" || node.Kept != "" || !s.settledAt(Under, node.Node) || left.take(room.quotas(node)) != ""
	}))
	for _, node := range candidates {
		left := room.fork()
		if left.take(room.quotas(node)) != "" {
			continue
		}
		drain := h.drain(node, nil)
		drain.With = sync.OnceValue(func() (others []*decision.Drain) {
			for _, empty := range idle {
				if left.take(room.quotas(empty)) == "" {
					others = append(others, h.drain(empty, nil))
				}
			}
			return others
		})
		proposals = append(proposals, h.propose(s, drain))
	}
	return proposals
}

// fromQueue proposes the nodes whose turn is next. If they have no destinations, as after a restart, it plans for them again.
func (h *highUtilization) fromQueue(s *Scene) (proposals []decision.Proposal) {
	queue := slices.DeleteFunc(slices.Clone(s.Plans.Queued), func(drain *decision.Drain) bool { return s.Cluster.Node(drain.Node) == nil })
	if slices.ContainsFunc(queue, func(drain *decision.Drain) bool { return drain.Destinations == nil }) {
		if s.Plans.Lifting || len(s.Plans.Moving) > 0 {
			return nil // what they leave or take decides
		}
		planned, done := h.pack(s, func() (all []planner.Candidate) {
			for _, drain := range queue {
				all = append(all, planner.Candidate{Drain: h.drain(s.Cluster.Node(drain.Node), drain)})
			}
			return all
		})
		if !done {
			return nil
		}
		proposals = h.firstOf(s, slices.DeleteFunc(slices.Clone(planned), func(drain *decision.Drain) bool {
			return !slices.ContainsFunc(queue, func(queued *decision.Drain) bool { return queued.Node == drain.Node })
		}))
	}
	if len(proposals) == 0 {
		for _, drain := range queue[:min(len(queue), alternatives)] {
			proposals = append(proposals, h.propose(s, h.drain(s.Cluster.Node(drain.Node), drain)))
		}
	}
	room, _, _ := h.survey(s)
	for i := range proposals {
		node := s.Cluster.Node(proposals[i].Drain.Node)
		proposals[i].Refusal = cmp.Or(proposals[i].Refusal, h.withdrawn(s, node), room.overdrawn(node))
	}
	return proposals
}

// withdrawn says why a node that has waited its turn is no candidate any more, or nothing.
func (h *highUtilization) withdrawn(s *Scene, node *cluster.NodeInfo) string {
	switch {
	case !s.works(node.Node):
		return fmt.Sprintf("node %s is not Ready, or is outside the policy's nodeSelector", node.Name)
	case !h.under(node):
		return fmt.Sprintf("node %s is no longer under `thresholds`: %s", node.Name, h.describe(node))
	}
	return ""
}

func (h *highUtilization) pack(s *Scene, candidates func() []planner.Candidate) (drains []*decision.Drain, done bool) {
	if s.Planner == nil {
		return nil, true
	}
	return s.Planner.Pack(func() planner.PackGoal {
		goal := planner.PackGoal{Candidates: candidates(), FillTo: h.fillTo(s), Prices: s.Prices}
		queued := map[string]bool{}
		for _, drain := range s.Plans.Queued {
			queued[drain.Node] = true
		}
		for _, node := range s.Cluster.Nodes() {
			if (s.Open(node.Node) && !h.spare(node)) || (queued[node.Name] && node.Available()) {
				goal.Destinations = append(goal.Destinations, node)
			}
		}
		return goal
	})
}

// firstOf proposes each of a plan's first nodes, with all the others to be tainted at the same time.
func (h *highUtilization) firstOf(s *Scene, planned []*decision.Drain) (proposals []decision.Proposal) {
	for _, first := range planned {
		drain := h.drain(s.Cluster.Node(first.Node), first)
		if len(drain.Pods) == 0 {
			continue
		}
		drain.With = sync.OnceValue(func() []*decision.Drain {
			return slices.DeleteFunc(slices.Clone(planned), func(other *decision.Drain) bool { return other == first })
		})
		if proposals = append(proposals, h.propose(s, drain)); len(proposals) == alternatives {
			break
		}
	}
	return proposals
}

// nextSettled is when the next node that has received pods may be part of a plan again.
func nextSettled(s *Scene) (next time.Time) {
	for _, node := range s.Cluster.Nodes() {
		if decision.Settling(node, s.Now) {
			next = timers.Earliest(next, node.Received.Add(decision.SettlesFor))
		}
	}
	return next
}
