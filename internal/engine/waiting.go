package engine

import (
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/guard"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/strategies"
)

// waiter is a strategy that may see something wrong and propose nothing for it yet.
type waiter interface {
	Waiting(*strategies.Scene, cluster.Target) []decision.Waiting
}

// Waiting lists what a strategy waits for before it proposes anything, and changes nothing.
func (e *Engine) Waiting(s *policy.Strategy) (all []decision.Waiting) {
	strategy, ok := s.Strategy.(waiter)
	if !ok {
		return nil
	}
	decision.Contain(e.observer, s.ID, cluster.Pool(), func() {
		scene := e.sceneOf(s)
		for _, target := range s.Targets(scene) {
			for _, w := range strategy.Waiting(scene, target) {
				if w.Pods = slices.DeleteFunc(w.Pods, func(pod *cluster.Pod) bool { return e.neverEvicts(s, pod) }); len(w.Pods) > 0 {
					all = append(all, w)
				}
			}
		}
	})
	return all
}

// neverEvicts reports whether the pod would stay even after the wait.
func (e *Engine) neverEvicts(s *policy.Strategy, pod *cluster.Pod) bool {
	if s.MakesRoom() { // other pods move for it
		return false
	}
	return guard.OutOfScope(e.state(), s, pod) != nil ||
		slices.ContainsFunc(guard.Protections(e.state(), s, decision.Proposal{Kind: decision.Removal, Pod: pod}), func(r decision.Refusal) bool { return r.Never })
}

// NewNode is a node that has not been available for its NodeReady trigger's `after`.
type NewNode struct {
	*cluster.Node
	OpensAt time.Time
}

// NewNodes lists the nodes that each strategy sends no pod to yet. A strategy that has none is left out.
func (e *Engine) NewNodes() map[decision.Strategy][]NewNode {
	all := map[decision.Strategy][]NewNode{}
	for _, s := range append(slices.Clone(e.policy.Strategies), e.requestedDrains) {
		scene := e.sceneOf(s)
		for _, node := range e.cluster.Nodes() {
			if at := scene.OpensAt(node.Node); node.Available() && at.After(scene.Now) {
				all[s.ID] = append(all[s.ID], NewNode{node.Node, at})
			}
		}
	}
	return all
}
