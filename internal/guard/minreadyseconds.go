package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

var minReadySeconds = check{decision.CheckAvailability, admit | evict, eachPod, checkMinReadySeconds}

// checkMinReadySeconds keeps a PDB from being met by pods that their owner does not yet count as available.
func checkMinReadySeconds(s *State, c *Candidate) status {
	pod := c.Pod
	replicas := s.replicas(pod.Workload)
	if replicas.Warming == 0 || c.keepsServing() || !workload.Available(s.Cluster, pod) {
		return status{}
	}
	othersWarming := replicas.Available + replicas.Warming - 1 - s.othersAvailable(pod, replicas)
	for _, pdb := range s.Cluster.Budgets(pod.Template) {
		if othersWarming > 0 && s.healthy(pdb)-1-othersWarming < pdb.DesiredHealthy {
			return refuse(decision.Refusal{
				Reason:  fmt.Sprintf("PodDisruptionBudget %s would be met only by counting a replica that has not been Ready for minReadySeconds", pdb.Name),
				Setting: "the workload's minReadySeconds", Until: "another replica is available", Wait: waitForReplicas(pod, replicas),
			})
		}
	}
	return status{}
}
