package guard

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

var budget = check{decision.CheckBudget, admit | evict, eachPod, checkBudget}

// skipsBudgets reports whether the Eviction API consults no PDB for the pod.
func skipsBudgets(pod *cluster.Pod) bool { return pod.Finished() || pod.Phase == corev1.PodPending }

func checkBudget(s *State, c *Candidate) status {
	if skipsBudgets(c.Pod) {
		return status{}
	}
	switch pdbs := s.Cluster.Budgets(c.Pod.Template); len(pdbs) {
	case 0:
		return status{}
	case 1:
		return checkAllowance(s, c.Pod, pdbs[0])
	default:
		var names []string
		for _, pdb := range pdbs {
			names = append(names, pdb.Name)
		}
		return refuse(decision.Refusal{
			Never: true, Setting: "let only one PodDisruptionBudget select the pod", Wait: decision.On(decision.AnyOf(cluster.KindBudget, c.Pod.Namespace)),
			Reason: fmt.Sprintf("PodDisruptionBudgets %s select the same pod, which the Eviction API refuses", strings.Join(names, " and ")),
		})
	}
}

// checkAllowance mirrors the Eviction API. A PDB's status trails Reseat's own evictions,
// and in a dry run never shows them, so the healthy pods are counted here too.
func checkAllowance(s *State, pod *cluster.Pod, pdb *cluster.Budget) status {
	healthy := s.healthy(pdb)
	intact := min(healthy, pdb.CurrentHealthy) >= pdb.DesiredHealthy && pdb.DesiredHealthy > 0
	if !pod.Ready && (pdb.AlwaysAllowUnready || intact) {
		return status{}
	}
	if !pdb.Stale && pdb.Allowed > 0 && healthy > pdb.DesiredHealthy {
		return status{}
	}
	refusal := decision.Refusal{
		Setting: "PodDisruptionBudget " + pdb.Name, Until: "the PodDisruptionBudget allows a disruption",
		Reason: fmt.Sprintf("PodDisruptionBudget %s allows no disruption: it needs %s, and has %d", pdb.Name, healthyPods(pdb.DesiredHealthy), healthy),
		Wait:   decision.On(decision.AnyOf(cluster.KindBudget, pod.Namespace)),
	}
	if pdb.Stale {
		refusal.Reason = fmt.Sprintf("the status of PodDisruptionBudget %s is older than its spec", pdb.Name)
	}
	if pdb.Allowed > 0 || pdb.CurrentHealthy > healthy {
		refusal.Wait.Topics = append(refusal.Wait.Topics, decision.AnyOf(decision.TopicReadiness, pod.Namespace), decision.AnyOf(cluster.KindNode, ""))
	}
	return refuse(refusal)
}

func healthyPods(n int) string {
	if n == 1 {
		return "1 healthy pod"
	}
	return fmt.Sprintf("%d healthy pods", n)
}
