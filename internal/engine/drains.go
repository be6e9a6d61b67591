package engine

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/strategies"
	"github.com/reseat/reseat/triggers"
)

// drainPhase is how far the consolidation of one node has come.
type drainPhase uint8

const (
	// tainting lasts until the watch shows the taint, since only then does the scheduler know it too.
	tainting drainPhase = iota
	moving
	emptied
	// lifting lasts until the watch shows the taint gone.
	lifting
)

type drain struct {
	strategy decision.Strategy
	phase    drainPhase
	// tainted is false where Reseat may not patch nodes.
	tainted bool
	// with names the node for whose sake an empty one was tainted.
	with string
}

// drains is the nodes that Reseat is emptying or has emptied. The taint is the
// only record that must last: a new process takes over whatever it finds.
type drains struct {
	byNode    map[string]*drain
	deadlines timers.Heap[string]
	forbidden bool
	touched   bool
}

func newDrains() drains { return drains{byNode: map[string]*drain{}} }

func (ds *drains) nodes() []string { return slices.Sorted(maps.Keys(ds.byNode)) }

// active names a node whose consolidation has not ended.
func (ds *drains) active() string {
	first := ""
	for node, d := range ds.byNode {
		if d.phase < emptied && (first == "" || node < first) {
			first = node
		}
	}
	return first
}

func (e *Engine) reportDrain(node string, step decision.ConsolidationStep, reason string) {
	e.observer.Consolidating(decision.Consolidation{Strategy: e.drains.byNode[node].strategy, Node: node, Step: step, Reason: reason, DryRun: e.options.DryRun})
}

func (e *Engine) startDrain(c *decision.Case) {
	for _, node := range append([]string{c.Drain.Node}, c.Drain.Idle()...) {
		e.drains.byNode[node] = &drain{strategy: c.Strategy, tainted: !e.drains.forbidden, with: c.Drain.Node}
		e.drains.deadlines.Set(node, e.now().Add(e.policy.Safety.ReplacementTimeout))
		if !e.drains.forbidden {
			e.options.Actor.Taint(node, true)
		}
		if node == c.Drain.Node {
			e.reportDrain(node, decision.ConsolidationStarted, c.Reason)
		} else {
			e.reportDrain(node, decision.ConsolidationStarted, "it is empty, and would draw the pods of node "+c.Drain.Node)
		}
	}
	e.drains.touched = true
}

// consolidator returns a strategy that may empty nodes now, preferring the one named.
func (e *Engine) consolidator(id decision.Strategy) *policy.Strategy {
	var found *policy.Strategy
	for _, s := range e.policy.Strategies {
		if _, ok := s.Strategy.(strategies.Consolidator); ok && e.options.Runs(s) && (found == nil || s.ID == id) &&
			s.Mode != policy.Paused && !e.guard.Paused && !e.ledger.Paused(s.ID, e.now()) {
			found = s
		}
	}
	return found
}

func (e *Engine) noticeForDrains(change cluster.Change) {
	if ref := change.Ref(); ref.Kind == cluster.KindNode {
		if node := e.cluster.Node(ref.Name); node != nil {
			e.adoptTaint(node)
		}
		e.drains.touched = e.drains.touched || e.drains.byNode[ref.Name] != nil
		return
	}
	old, pod := change.Pods()
	if old != nil && e.drains.byNode[old.NodeName] != nil {
		e.drains.touched = true
	}
	if pod != nil && pod.Movable() && !pod.NodeBound() && (old == nil || old.NodeName == "") {
		if d := e.drains.byNode[pod.NodeName]; d != nil && d.phase != lifting {
			e.giveUp(pod.NodeName, fmt.Sprintf("pod %s needed the node after all", pod.Key()))
		}
	}
}

func (e *Engine) advanceDrains() {
	if !e.drains.touched {
		return
	}
	e.drains.touched = false
	nodes := e.drains.nodes()
	// The empty nodes that go with a drain must be tainted before its pods move.
	awaitingTaints := slices.ContainsFunc(nodes, func(name string) bool {
		d, node := e.drains.byNode[name], e.cluster.Node(name)
		return d.phase == tainting && d.tainted && node != nil && node.ConsolidationTaint() == nil
	})
	for _, name := range nodes {
		d, node := e.drains.byNode[name], e.cluster.Node(name)
		if node != nil && d.phase == tainting && !awaitingTaints {
			d.phase = moving
			e.cluster.SetEmptying(name, true)
			e.lookAgain(d)
		}
		switch {
		case node == nil || (d.phase == lifting && node.ConsolidationTaint() == nil):
			e.forgetDrain(name)
		case d.phase == tainting || d.phase == lifting:
		case d.tainted && node.ConsolidationTaint() == nil:
			e.giveUp(name, "someone else removed the taint")
		case d.phase == moving && node.MovablePods == 0 && !e.moves.any(func(m *move) bool { return m.Pod.NodeName == name }):
			e.finishDrain(name)
		}
	}
}

func (e *Engine) finishDrain(node string) {
	d := e.drains.byNode[node]
	d.phase = emptied
	e.drains.deadlines.Stop(node)
	e.reportDrain(node, decision.ConsolidationEmptied, "only DaemonSet and static pods are left")
	e.lookAgain(d)
}

func (e *Engine) lookAgain(d *drain) {
	e.dispatcher.Wake(decision.Topic{Kind: decision.TopicMoves})
	if s := e.consolidator(d.strategy); s != nil {
		e.dispatcher.Queue(triggers.Key{Strategy: s, Target: cluster.Pool()}, cluster.UtilizationChanged)
	}
}

func (e *Engine) forgetDrain(node string) {
	d := e.drains.byNode[node]
	delete(e.drains.byNode, node)
	e.drains.deadlines.Stop(node)
	e.lookAgain(d)
}

// excuseDrain does not count a wait for Reseat's own pacing as a stall.
func (e *Engine) excuseDrain(c *decision.Case, refusal *decision.Refusal) {
	if paced := refusal.Check == decision.CheckCap || refusal.Check == decision.CheckRate; paced && c.Pod != nil && !refusal.Wait.Time.IsZero() {
		e.extendDrain(c.Pod.NodeName, refusal.Wait.Time)
	}
}

// extendDrain restarts the time in which a drain must make its next move.
func (e *Engine) extendDrain(node string, from time.Time) {
	if d := e.drains.byNode[node]; d != nil && d.phase == moving {
		e.drains.deadlines.Set(node, from.Add(e.policy.Safety.ReplacementTimeout))
	}
}

func (e *Engine) drainOverdue(node string) {
	d, info := e.drains.byNode[node], e.cluster.Node(node)
	homeless := func(m *move) bool { return m.Pod.NodeName == node && m.awaitsNode }
	switch {
	case d.phase == lifting:
		e.options.Actor.Taint(node, false)
	case d.phase == moving && info != nil && info.MovablePods == 0 && !e.moves.any(homeless):
		// Every pod has its new node, and one that starts slowly is no reason to undo that.
		e.finishDrain(node)
	default:
		e.giveUp(node, fmt.Sprintf("no pod could move for %s", e.policy.Safety.ReplacementTimeout))
	}
}
