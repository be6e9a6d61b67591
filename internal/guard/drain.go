package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// drain judges all of a node's moves together: a node that keeps one pod is not freed.
// Pacing is left to each move's own turn.
func (q *inquiry) drain() {
	node := q.Drain.Node
	if q.Refusal != "" {
		q.refuse(decision.Refusal{Check: decision.CheckProtection, Reason: q.Refusal, Never: true})
	}
	q.eachTenant(func(pod *inquiry) { pod.protections() })
	q.run((*inquiry).pause, (*inquiry).brake, (*inquiry).windows, (*inquiry).backoff)
	if hold := q.Ledger.holds[node]; q.Ledger.GivenUp(node, q.now) {
		q.refuse(decision.Refusal{
			Check: decision.CheckBackoff, Setting: "safety.backoff", Wait: decision.Wait{Time: hold.Until},
			Reason: fmt.Sprintf("the last consolidation of node %s was given up: %s", node, hold.Reason),
		})
	} else if hold != nil && hold.Strikes >= hopeless && !q.decided() && hold.Revision == sizeOf(q.Cluster) {
		q.refuse(decision.Refusal{
			Check: decision.CheckBackoff, Until: "nodes or replicas come or go", Wait: on(anyOf(decision.TopicScores, "")),
			Reason: fmt.Sprintf("the consolidation of node %s was given up %d times with the same %s: %s", node, hold.Strikes, hold.Revision, hold.Reason),
		})
	}
	if other := q.Progress.Consolidating(); other != "" {
		q.refuse(decision.Refusal{
			Check: decision.CheckInFlight, Routine: true, Until: "its pods are Ready", Wait: on(anyOf(decision.TopicMoves, "")),
			Reason: fmt.Sprintf("node %s is being consolidated first", other),
		})
	}
	q.eachTenant(func(pod *inquiry) {
		pod.run((*inquiry).backoff, (*inquiry).retry, (*inquiry).caps, (*inquiry).churn, (*inquiry).rollout, (*inquiry).availability)
	})
	if q.decided() {
		return
	}
	nodes := append([]string{node}, q.Drain.Idle()...)
	whatIf := q.Cluster.WhatIf()
	defer whatIf.Undo()
	for _, name := range nodes {
		whatIf.Consolidate(q.Cluster.Node(name), q.Progress.CanTaint())
	}
	q.eachTenant(func(pod *inquiry) {
		if pod.placement(); pod.verdict.Destination != "" {
			whatIf.Evict(pod.Pod)
			whatIf.Reserve(pod.Pod, pod.verdict.Destination)
		}
	})
}

// eachTenant checks the node's pods and takes over their refusals.
func (q *inquiry) eachTenant(check func(*inquiry)) {
	for _, pod := range q.Drain.Pods {
		if q.decided() {
			return
		}
		tenant := q.inquire(q.strategy, decision.Proposal{Kind: decision.OptionalMove, Pod: pod}, q.thorough)
		check(tenant)
		for _, refusal := range tenant.verdict.Refusals {
			refusal.Reason = fmt.Sprintf("node %s would not be freed, as pod %s stays: %s", q.Drain.Node, pod.Key(), refusal.Reason)
			// Room is only half of it: the pods before this one were reserved by their scores.
			if refusal.Check == decision.CheckPlacement {
				refusal.Wait.Topics = append(refusal.Wait.Topics, anyOf(decision.TopicScores, ""), decision.Topic{Kind: cluster.KindNode, Name: q.Drain.Node})
			}
			q.refuse(refusal)
		}
	}
}
