package framework

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/strategies"
)

// adapter runs a Strategy as one of Reseat's own, with one target for each node.
type adapter struct {
	name     string
	strategy Strategy
}

// Events has every event that can change a Pod or a Node.
func (*adapter) Events() []cluster.Event {
	return []cluster.Event{cluster.NodeReady, cluster.NodeChanged, cluster.TaintChanged, cluster.PodPlaced, cluster.PodChanged}
}

func (*adapter) Affected(_ *strategies.Scene, signal *cluster.Signal) strategies.Reach {
	if signal.Node == nil {
		return strategies.Reach{}
	}
	return strategies.Reach{Targets: []cluster.Target{cluster.NodeTarget(signal.Node.Name)}}
}

func (*adapter) Targets(s *strategies.Scene) (targets []cluster.Target) {
	for _, node := range s.Cluster.Nodes() {
		targets = append(targets, cluster.NodeTarget(node.Name))
	}
	return targets
}

func (*adapter) TargetOf(pod *cluster.Pod) cluster.Target { return cluster.NodeTarget(pod.NodeName) }

func reaches(s *strategies.Scene, node *cluster.Node) bool {
	return node.Ready() && s.Nodes.Matches(node.Labels)
}

func (a *adapter) Evaluate(s *strategies.Scene, target cluster.Target) (result strategies.Result) {
	node := s.Cluster.Node(target.Name)
	if node == nil || !reaches(s, node.Node) {
		return result
	}
	for _, pod := range node.Pods {
		if pod.Reserved || pod.Leaving() {
			continue
		}
		result.Examined++
		answer := a.strategy.Evaluate(podOf(pod), nodeOf(node.Node), s.Now)
		if answer.Recheck.After(s.Now) {
			result.Next = timers.Earliest(result.Next, answer.Recheck)
		}
		if kind, acts := kindOf(answer, pod); acts {
			result.Proposals = append(result.Proposals, decision.Proposal{Kind: kind, Pod: pod, Reason: answer.Reason, BadState: kind == decision.Removal})
		}
	}
	slices.SortFunc(result.Proposals, func(p, q decision.Proposal) int {
		return cmp.Or(cmp.Compare(p.Pod.Priority, q.Pod.Priority), cmp.Compare(p.Pod.Key(), q.Pod.Key()))
	})
	return result
}

// kindOf panics on an answer that breaks the contract, so that it is logged and evicts nothing.
func kindOf(answer Result, pod *cluster.Pod) (_ decision.Kind, acts bool) {
	switch {
	case answer.Action == Keep:
		return "", false
	case answer.Action > Remove:
		panic(fmt.Sprintf("the action %d for pod %s is none of Keep, Move and Remove", answer.Action, pod.Key()))
	case answer.Reason == "":
		panic("the result for pod " + pod.Key() + " has no Reason")
	case answer.Action == Move:
		return decision.RequiredMove, pod.Movable()
	}
	return decision.Removal, !pod.Simulated // a plan must not remove pods that do not exist
}

// Bars tells the forecast on which nodes a replacement would have to move again.
func (a *adapter) Bars(s *strategies.Scene, pod *cluster.Pod) func(*cluster.Node) string {
	known := map[*cluster.Node]bool{}
	return func(node *cluster.Node) string {
		moves, ok := known[node]
		if !ok {
			moves = reaches(s, node) && a.wouldMove(s, pod, node)
			known[node] = moves
		}
		if moves {
			return a.name
		}
		return ""
	}
}

func (a *adapter) wouldMove(s *strategies.Scene, pod *cluster.Pod, node *cluster.Node) bool {
	// This runs within other strategies' evaluations, which must go on. An answer that panics moves no pod.
	defer func() { _ = recover() }()
	return a.strategy.Evaluate(replacementOf(pod, s.Now), nodeOf(node), s.Now).Action == Move
}

func (a *adapter) Explain(s *strategies.Scene, pod *cluster.Pod) string {
	node := s.Cluster.Node(pod.NodeName)
	switch {
	case node == nil:
		return "the pod is on no node"
	case !reaches(s, node.Node):
		return fmt.Sprintf("its node %s is not Ready, or is outside the policy's nodeSelector", node.Name)
	}
	answer := a.strategy.Evaluate(podOf(pod), nodeOf(node.Node), s.Now)
	if answer.Action == Move && pod.Finished() {
		return "the pod has finished, so there is nothing to move"
	}
	return cmp.Or(answer.Reason, "the strategy keeps it")
}
