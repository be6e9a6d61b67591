package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

func (q *inquiry) nodeRef() cluster.Ref {
	if q.Pod == nil {
		return cluster.Ref{Kind: cluster.KindNode, Name: q.Drain.Node}
	}
	return cluster.Ref{Kind: cluster.KindNode, Name: q.Pod.NodeName}
}

// caps applies upstream's per-cycle limits over a sliding window.
func (q *inquiry) caps() {
	pod, caps := q.Pod, q.Policy.Caps
	q.cap(caps.Total, "maxNoOfPodsToEvictTotal", "the cluster", func(*Spent) bool { return true })
	q.cap(caps.PerNode, "maxNoOfPodsToEvictPerNode", "node "+pod.NodeName, func(s *Spent) bool { return s.Node == pod.NodeName })
	q.cap(caps.PerNamespace, "maxNoOfPodsToEvictPerNamespace", "namespace "+pod.Namespace, func(s *Spent) bool { return s.Namespace == pod.Namespace })
	if q.NodeLimit != nil {
		id := q.strategy.ID
		q.cap(q.NodeLimit, "evictionLimits.node", fmt.Sprintf("node %s by profile %q", pod.NodeName, id.Profile),
			func(s *Spent) bool { return s.Node == pod.NodeName && s.Strategy == id })
	}
}

func (q *inquiry) cap(limit *uint, setting, place string, counts func(*Spent) bool) {
	if limit == nil {
		return
	}
	refusal := decision.Refusal{Check: decision.CheckCap, Setting: setting}
	if *limit == 0 {
		refusal.Reason, refusal.Never = setting+" is 0", true
		q.refuse(refusal)
		return
	}
	used, frees := q.Ledger.spentInWindow(q.now, counts)
	if uint(used) < *limit {
		return
	}
	refusal.Reason = fmt.Sprintf("%d pods were evicted from %s in the last %s, and %s is %d", used, place, q.Ledger.window, setting, *limit)
	refusal.Until = "an eviction in the background has ended"
	refusal.Wait = decision.Wait{Time: frees, Line: Limit(decision.CheckCap), Topics: []decision.Topic{Refunded}}
	refusal.Wait.Line.Namespace = setting + " of " + place
	q.refuse(refusal)
}

// Refunded is signalled when an eviction stops counting against the caps before its time.
var Refunded = decision.Topic{Kind: decision.TopicLimit, Name: "refunded"}

func (q *inquiry) churn() {
	safety := q.Policy.Safety
	if q.Kind != decision.OptionalMove || safety.ChurnMovesPerReplica == 0 {
		return
	}
	moves := q.Ledger.movesSince(q.Pod.Workload, q.now.Add(-safety.ChurnPer))
	replicas := max(1, q.desired())
	if limit := safety.ChurnMovesPerReplica * replicas; len(moves) >= limit {
		q.refuse(decision.Refusal{
			Check: decision.CheckChurn, Setting: "safety.churn",
			Reason: fmt.Sprintf("its workload was rebalanced %d times in %s, and churn allows %d for each of its %d replicas; something may be moving the pods back",
				len(moves), safety.ChurnPer, safety.ChurnMovesPerReplica, replicas),
			Wait: decision.Wait{Time: moves[len(moves)-limit].Add(safety.ChurnPer), Topics: []decision.Topic{decision.Topic(q.Pod.Workload), Refunded}},
		})
	}
}

// Replaceable reports whether something will make a new pod once this one is evicted.
// A DaemonSet makes none for a node that its pod had to leave.
func Replaceable(p *decision.Proposal) bool {
	return len(p.Pod.Owners) > 0 && !p.Pod.Finished() && (p.Kind == decision.Removal || !p.Pod.NodeBound())
}

func (q *inquiry) inFlight() {
	// A pod that has no node takes no slot: its eviction leaves no more pods Pending than before.
	if flying, limit := q.Progress.InFlight(), q.Policy.Safety.MaxInFlight; flying >= limit && Replaceable(&q.Proposal) && q.Pod.NodeName != "" {
		q.refuse(decision.Refusal{
			Check: decision.CheckInFlight, Setting: "safety.maxInFlight", Until: "a replacement has a node",
			Reason: fmt.Sprintf("%d evicted pods have no replacement on a node yet, and maxInFlight is %d", flying, limit),
			Wait:   decision.Wait{Line: Limit(decision.CheckInFlight)},
		})
	}
}

func (q *inquiry) rate() {
	if wait := q.Ledger.untilToken(q.now); wait > 0 {
		q.refuse(decision.Refusal{
			Check: decision.CheckRate, Setting: "safety.evictionsPerSecond", Until: "its turn",
			Reason: fmt.Sprintf("evictions are paced at %g a second, after a burst of %d", q.Policy.Safety.EvictionsPerSecond, q.Policy.Safety.Burst),
			Wait:   decision.Wait{Line: Limit(decision.CheckRate), Time: q.now.Add(wait)},
		})
	}
}

func (q *inquiry) backoff() {
	const setting = "safety.backoff"
	if pause := q.Ledger.pauses[q.strategy.ID]; q.Ledger.Paused(q.strategy.ID, q.now) {
		q.refuse(decision.Refusal{
			Check: decision.CheckBackoff, Setting: setting, Wait: decision.Wait{Time: pause.Until},
			Reason: fmt.Sprintf("%s is paused after %d futile evictions in a row; the last: %s", q.strategy.ID.Name, futileInARow, pause.Reason),
		})
	}
	if q.Pod == nil {
		return
	}
	if b := q.Ledger.backoffs[backoffKey{q.strategy.ID, q.Pod.Workload}]; b != nil && b.Until.After(q.now) && b.Revision == q.Pod.Revision {
		q.refuse(decision.Refusal{
			Check: decision.CheckBackoff, Setting: setting + ", or change the pod template", Wait: decision.Wait{Time: b.Until},
			Reason: fmt.Sprintf("its workload backs off for %s, as the last eviction was futile: %s", b.Delay, b.Reason),
		})
	}
}

// retry holds the whole workload after the API server has refused one of its pods.
func (q *inquiry) retry() {
	r := q.Ledger.retries[q.Pod.Workload]
	if r == nil {
		return
	}
	until := r.holds(q.Pod, q.Cluster)
	if !until.After(q.now) {
		return
	}
	refusal := decision.Refusal{
		Check: decision.CheckRetry, Wait: decision.Wait{Time: until, Topics: []decision.Topic{decision.Topic(r.pod.Ref())}},
		Reason: fmt.Sprintf("the request to evict %s was not accepted: %s", r.pod.Key(), r.message),
	}
	if r.result == decision.BudgetClosed || r.result == decision.SeveralBudgets {
		if !r.sameBudgets(q.Cluster) {
			return
		}
		refusal.Check, refusal.Wait.Topics = decision.CheckBudget, append(refusal.Wait.Topics, anyOf(cluster.KindBudget, q.Pod.Namespace))
	}
	q.refuse(refusal)
}
