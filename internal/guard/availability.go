package guard

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

func (q *inquiry) rollout() {
	owner := q.Cluster.Owner(q.Pod.Workload)
	if owner == nil || !owner.RollingOut || q.Kind == decision.Removal {
		return
	}
	until := "the rollout ends or passes its deadline"
	if owner.Workload.Kind == cluster.KindStatefulSet {
		until = "the rollout ends; a StatefulSet's has no deadline"
	}
	q.refuse(decision.Refusal{
		Check: decision.CheckRollout, Until: until, Wait: on(decision.Topic(owner.Workload)),
		Reason: fmt.Sprintf("%s %s is rolling out", owner.Workload.Kind, owner.Workload.Name),
	})
}

func (q *inquiry) availability() {
	pod := q.Pod
	if q.Kind == decision.OptionalMove {
		q.complete()
	}
	// The Eviction API consults no PDB for these.
	if pod.Finished() || pod.Phase == corev1.PodPending {
		return
	}
	q.verdict.Downtime = q.serves(pod) && q.census().serving == 1
	switch budgets := q.Cluster.Budgets(pod.Template); len(budgets) {
	case 0:
		q.maxUnavailable()
	case 1:
		q.budget(budgets[0])
	default:
		var names []string
		for _, budget := range budgets {
			names = append(names, budget.Name)
		}
		q.refuse(decision.Refusal{
			Check: decision.CheckBudget, Never: true, Setting: "let only one PodDisruptionBudget select the pod", Wait: on(anyOf(cluster.KindBudget, pod.Namespace)),
			Reason: fmt.Sprintf("PodDisruptionBudgets %s select the same pod, which the Eviction API refuses", strings.Join(names, " and ")),
		})
	}
}

// complete holds a move for balance until it is known where all the other replicas are.
func (q *inquiry) complete() {
	// A reservation is a guess among nodes that score alike, and a wrong one shows an imbalance that is not there.
	if q.census().reserved > 0 {
		q.refuse(decision.Refusal{
			Check: decision.CheckAvailability, Routine: true, Until: "the last replacement has a node", Wait: on(decision.Topic(q.Pod.Workload)),
			Reason: "where the last evicted replica lands decides whether another has to move",
		})
	}
	if existing, desired := q.existing(), q.desired(); existing < desired {
		q.refuse(decision.Refusal{
			Check: decision.CheckAvailability, Until: "every replica exists", Wait: on(decision.Topic(q.Pod.Workload), anyOf(cluster.KindNode, "")),
			Reason: fmt.Sprintf("only %d of %d replicas exist, and the others may restore the balance", existing, desired),
		})
	}
}

func (q *inquiry) maxUnavailable() {
	if !q.serves(q.Pod) {
		return
	}
	census, desired := q.census(), q.desired()
	limit := max(1, scaled(q.Policy.Safety.MaxUnavailable, desired, true))
	// The pods of a workload wait in one line: where one cannot go, none can.
	refusal := decision.Refusal{Check: decision.CheckAvailability, Wait: decision.Wait{
		Line: decision.Topic(q.Pod.Workload), Topics: []decision.Topic{anyOf(cluster.KindBudget, q.Pod.Namespace), anyOf(cluster.KindNode, "")},
	}}
	switch {
	case census.serving > desired && !census.mixed:
		// The owner is about to delete pods of its own choice, on top of any that Reseat would evict.
		refusal.Reason, refusal.Until = fmt.Sprintf("its workload is scaling down from %d replicas to %d", census.serving, desired), "the scale-down has ended"
	case desired-(census.serving-1) > limit:
		refusal.Reason = fmt.Sprintf("%d of %d replicas are Ready, and maxUnavailable allows %d to be missing", census.serving, desired, limit)
		refusal.Setting, refusal.Until = "safety.maxUnavailable, or a PodDisruptionBudget", "another replica is Ready"
	default:
		return
	}
	q.refuse(refusal)
}

// budget mirrors the Eviction API. A PDB's status trails Reseat's own evictions,
// and in a dry run never shows them, so the healthy pods are counted here too.
func (q *inquiry) budget(budget *cluster.Budget) {
	pod := q.Pod
	healthy := q.healthy(budget)
	intact := min(healthy, budget.CurrentHealthy) >= budget.DesiredHealthy && budget.DesiredHealthy > 0
	if !pod.Ready && (budget.AlwaysAllowUnready || intact) {
		return
	}
	if !budget.Stale && budget.Allowed > 0 && healthy > budget.DesiredHealthy {
		return
	}
	refusal := decision.Refusal{
		Check: decision.CheckBudget, Setting: "PodDisruptionBudget " + budget.Name, Until: "the PodDisruptionBudget allows a disruption",
		Reason: fmt.Sprintf("PodDisruptionBudget %s allows no disruption: %d pods are healthy and it wants %d", budget.Name, healthy, budget.DesiredHealthy),
		Wait:   on(anyOf(cluster.KindBudget, pod.Namespace)),
	}
	if budget.Stale {
		refusal.Reason = fmt.Sprintf("the status of PodDisruptionBudget %s is older than its spec", budget.Name)
	}
	if budget.Allowed > 0 || budget.CurrentHealthy > healthy {
		refusal.Wait.Topics = append(refusal.Wait.Topics, anyOf(decision.TopicReadiness, pod.Namespace), anyOf(cluster.KindNode, ""))
	}
	q.refuse(refusal)
}
