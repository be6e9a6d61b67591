package engine

import (
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// liftRetry is how soon a taint that could not be lifted is tried again.
const liftRetry = 30 * time.Second

// reviewDrains takes over the taints that it finds, and lifts all when no strategy stands behind them.
func (e *Engine) reviewDrains() {
	for _, node := range e.cluster.Nodes() {
		e.adoptTaint(node)
	}
	for _, node := range e.drains.nodes() {
		if d := e.drains.byNode[node]; d.phase != lifting && e.consolidator(d.strategy) == nil {
			e.lift(node, "consolidation is turned off or paused")
		}
	}
}

func (e *Engine) adoptTaint(node *cluster.NodeInfo) {
	taint := node.ConsolidationTaint()
	if taint == nil || e.drains.byNode[node.Name] != nil {
		return
	}
	d := &drain{tainted: true}
	e.drains.byNode[node.Name], e.drains.touched = d, true
	e.drains.deadlines.Set(node.Name, e.now().Add(e.policy.Safety.ReplacementTimeout))
	s := e.consolidator(d.strategy)
	newcomer := func(pod *cluster.Pod) bool {
		return pod.Movable() && !pod.NodeBound() && !taint.Since.IsZero() && pod.Created.Time().After(taint.Since)
	}
	switch {
	case s == nil:
		e.lift(node.Name, "consolidation is turned off or paused")
	case e.ledger.GivenUp(node.Name, e.now()) || slices.ContainsFunc(node.Pods, newcomer):
		d.strategy = s.ID
		e.giveUp(node.Name, "new pods needed the node after all")
	case node.MovablePods == 0:
		d.strategy, d.phase = s.ID, emptied
		e.drains.deadlines.Stop(node.Name)
		e.cluster.SetEmptying(node.Name, true)
	default:
		d.strategy = s.ID
	}
}

func (e *Engine) giveUp(node, reason string) {
	if !e.ledger.GivenUp(node, e.now()) {
		e.ledger.GiveUp(node, reason, e.cluster, e.now())
	}
	unfinished := e.drains.byNode[node].phase < emptied
	e.lift(node, reason)
	for _, other := range e.drains.nodes() {
		if d := e.drains.byNode[other]; unfinished && d.with == node && d.phase != lifting {
			e.lift(other, "it was tainted for the sake of node "+node)
		}
	}
}

func (e *Engine) lift(node, reason string) {
	d := e.drains.byNode[node]
	e.reportDrain(node, decision.ConsolidationLifted, reason)
	d.phase, e.drains.touched = lifting, true
	e.drains.deadlines.Stop(node)
	e.cluster.SetEmptying(node, false)
	if d.tainted {
		e.options.Actor.Taint(node, false)
	}
}

func (e *Engine) taintAnswered(reply decision.Reply) {
	d := e.drains.byNode[reply.Node]
	if reply.Result == decision.Accepted || reply.Result == decision.Gone {
		return
	}
	if reply.Result != decision.Forbidden || !e.drains.forbidden {
		e.observer.TaintFailed(reply)
	}
	if reply.Result == decision.Forbidden {
		e.drains.forbidden = true
	}
	switch {
	case d == nil:
	case !reply.Tainted && d.phase == lifting:
		e.drains.deadlines.Set(reply.Node, e.now().Add(liftRetry))
	case reply.Tainted && d.phase == tainting:
		// The rest of the batch goes too: it was judged as a whole, with every taint in place.
		for _, node := range e.drains.nodes() {
			if other := e.drains.byNode[node]; other.phase != tainting {
				continue
			} else if reply.Result == decision.Forbidden {
				other.tainted = false
				e.lift(node, "Reseat may not taint nodes")
			} else {
				e.giveUp(node, "the taint could not be set: "+reply.Message)
			}
		}
	}
}
