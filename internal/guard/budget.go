package guard

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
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
		return checkAllowance(s, c, pdbs[0])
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
func checkAllowance(s *State, c *Candidate, pdb *cluster.Budget) status {
	pod, healthy := c.Pod, s.healthy(pdb)
	if c.method.surges() && !pdb.Stale && healthy >= pdb.DesiredHealthy {
		return status{} // the replacement will open it
	}
	intact := min(healthy, pdb.CurrentHealthy) >= pdb.DesiredHealthy && pdb.DesiredHealthy > 0
	if !pod.Ready && (pdb.AlwaysAllowUnready || intact) {
		return status{}
	}
	if !pdb.Stale && pdb.Allowed > 0 && healthy > pdb.DesiredHealthy {
		return status{}
	}
	// The operator is asked for one pod at a time, even where the PDB spans several workloads.
	evacuates := workload.Evacuates(pod.Template)
	forOperator := evacuates && s.neverOpens(pdb)
	if forOperator && intact {
		return status{}
	}
	refusal := decision.Refusal{
		Setting: "PodDisruptionBudget " + pdb.Name, Until: "the PodDisruptionBudget allows a disruption",
		Reason: fmt.Sprintf("PodDisruptionBudget %s allows no disruption: it needs %s, and has %d", pdb.Name, decision.Count(pdb.DesiredHealthy, "healthy pod"), healthy),
		Wait:   decision.On(decision.AnyOf(cluster.KindBudget, pod.Namespace)),
	}
	if forOperator {
		refusal.Until = "every pod of the PodDisruptionBudget is Ready"
	}
	if pdb.Stale {
		refusal.Reason = fmt.Sprintf("Kubernetes has not yet updated the status of PodDisruptionBudget %s", pdb.Name)
	}
	if !pod.Ready {
		refusal.Setting = fmt.Sprintf("unhealthyPodEvictionPolicy: AlwaysAllow in PodDisruptionBudget %s, as the pod is not Ready", pdb.Name)
	}
	if evacuates {
		refusal.Wait.Topics = append(refusal.Wait.Topics, decision.Topic(pod.Workload))
	}
	if pod.Ready && !evacuates && !pod.Surging && s.neverOpens(pdb) {
		refusal.Reason += "; it needs every replica, so it will never allow one"
		refusal = unlessSurged(s, c, refusal)
		refusal.Stuck = c.method != nil && !c.method.surges() && (c.method.obstacle == nil || c.method.obstacle.Check != decision.CheckPlacement)
	}
	if pdb.Allowed > 0 || pdb.CurrentHealthy > healthy || c.method.surges() {
		refusal.Wait.Topics = append(refusal.Wait.Topics, decision.AnyOf(decision.TopicReadiness, pod.Namespace), decision.AnyOf(cluster.KindNode, ""))
	}
	return refuse(refusal)
}

// neverOpens reports whether a PDB would allow no disruption even if all its pods were healthy.
func (s *State) neverOpens(pdb *cluster.Budget) bool {
	if pdb.Stale || pdb.Allowed > 0 {
		return false
	}
	known := s.freshCounts().neverOpens
	if never, ok := known[pdb]; ok {
		return never
	}
	expected, existing := pdb.Expected, 0
	for pod := range s.Cluster.Selected(pdb.Namespace, pdb.Selector) {
		switch {
		case pod.Reserved:
		case pod.Finished() && !pod.Terminating:
			expected-- // each of a VM's migrations leaves one behind
		default:
			existing++
		}
	}
	known[pdb] = pdb.DesiredHealthy >= max(expected, existing)
	return known[pdb]
}

// leftToOperator reports whether the pod's PDB is closed on purpose, so that only its operator moves it.
func (s *State) leftToOperator(pod *cluster.Pod) bool {
	if !workload.Evacuates(pod.Template) {
		return false
	}
	pdbs := s.Cluster.Budgets(pod.Template)
	return len(pdbs) == 1 && s.neverOpens(pdbs[0])
}

// pacedByBudget reports whether a PDB says how many of the pod's replicas may be missing.
func (s *State) pacedByBudget(pod *cluster.Pod) bool {
	return len(s.Cluster.Budgets(pod.Template)) > 0 && !s.leftToOperator(pod)
}
