package guard

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// desired is how many replicas the pod's workload should have. Where the owner
// cannot be read, that is the pods that it has and those that it is about to make.
func (q *inquiry) desired() int {
	ref := q.Pod.Workload
	if owner := q.Cluster.Owner(ref); owner != nil {
		return owner.Replicas
	}
	// Any other owner may wait until a terminating pod is gone, so that pod stands for a missing one.
	replacesAtOnce := q.Pod.OwnedBy(cluster.KindReplicaSet, cluster.KindReplicationController, cluster.KindJob)
	return q.Progress.Unreplaced(ref) + q.Cluster.Workload(ref).Count(func(p *cluster.Pod) bool {
		return p.Live() || (!replacesAtOnce && p.Terminating && !p.Evicting)
	})
}

func (q *inquiry) rollout() {
	if owner := q.Cluster.Owner(q.Pod.Workload); owner != nil && owner.RollingOut && q.Kind != decision.Removal {
		q.refuse(decision.Refusal{
			Check: decision.CheckRollout, Until: "the rollout ends or passes its deadline", Wait: on(decision.Topic(owner.Workload)),
			Reason: fmt.Sprintf("%s %s is rolling out, which replaces the pod anyway", owner.Workload.Kind, owner.Workload.Name),
		})
	}
}

func (q *inquiry) availability() {
	pod := q.Pod
	// The Eviction API consults no PDB for these.
	if pod.Finished() || pod.Phase == corev1.PodPending {
		return
	}
	if q.Kind == decision.OptionalMove {
		q.complete()
	}
	serving := q.Cluster.Workload(pod.Workload).Count(func(p *cluster.Pod) bool { return p.Serving() && !q.orphaned(p) })
	q.verdict.Downtime = pod.Ready && serving == 1
	switch budgets := q.Cluster.Budgets(pod.Template); len(budgets) {
	case 0:
		q.maxUnavailable(serving)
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

// orphaned reports whether a pod's node is gone. Such a pod looks Ready until it is collected.
func (q *inquiry) orphaned(pod *cluster.Pod) bool {
	return pod.NodeName != "" && q.Cluster.Node(pod.NodeName) == nil
}

// complete holds a move for balance while the owner has replicas yet to make: they may restore the balance by themselves.
func (q *inquiry) complete() {
	workload := q.Pod.Workload
	exist := q.Progress.Unreplaced(workload) + q.Cluster.Workload(workload).Count(func(p *cluster.Pod) bool { return p.Live() && !q.orphaned(p) })
	if desired := q.desired(); exist < desired {
		q.refuse(decision.Refusal{
			Check: decision.CheckAvailability, Until: "every replica exists", Wait: on(decision.Topic(workload), anyOf(cluster.KindNode, "")),
			Reason: fmt.Sprintf("only %d of %d replicas exist, and the others may restore the balance", exist, desired),
		})
	}
}

func (q *inquiry) maxUnavailable(serving int) {
	desired := q.desired()
	limit := max(1, scaled(q.Policy.Safety.MaxUnavailable, desired, true))
	if !q.Pod.Ready || desired-(serving-1) <= limit {
		return
	}
	q.refuse(decision.Refusal{
		Check: decision.CheckAvailability, Setting: "safety.maxUnavailable, or a PodDisruptionBudget", Until: "another replica is Ready",
		Reason: fmt.Sprintf("%d of %d replicas are Ready, and maxUnavailable allows %d to be missing", serving, desired, limit),
		Wait:   on(decision.Topic(q.Pod.Workload), anyOf(cluster.KindBudget, q.Pod.Namespace), anyOf(cluster.KindNode, "")),
	})
}

// budget mirrors the Eviction API. A PDB's status trails Reseat's own evictions,
// and in a dry run never shows them, so the healthy pods are counted here too.
func (q *inquiry) budget(budget *cluster.Budget) {
	pod := q.Pod
	healthy := 0
	for other := range q.Cluster.Selected(pod.Namespace, budget.Selector) {
		if other.Serving() {
			healthy++
		}
	}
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
		refusal.Wait.Topics = append(refusal.Wait.Topics, anyOf(decision.TopicReadiness, pod.Namespace))
	}
	q.refuse(refusal)
}
