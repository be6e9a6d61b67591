package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

var maxUnavailable = check{decision.CheckAvailability, admit | evict, eachPod, checkMaxUnavailable}

// checkMaxUnavailable stands in for the PDB of a pod that has none.
func checkMaxUnavailable(s *State, c *Candidate) status {
	pod := c.Pod
	if skipsBudgets(pod) || !workload.Available(s.Cluster, pod) || len(s.Cluster.Budgets(pod.Template)) > 0 {
		return status{}
	}
	replicas, desired := s.replicas(pod.Workload), s.desired(pod.Workload)
	limit := max(1, scaled(s.Policy.Safety.MaxUnavailable, desired, true))
	// The pods of a workload wait in one line: where one cannot go, none can.
	wait := decision.Wait{
		Line: decision.Topic(pod.Workload), Topics: []decision.Topic{decision.AnyOf(cluster.KindBudget, pod.Namespace), decision.AnyOf(cluster.KindNode, "")},
	}
	switch {
	case replicas.Available > desired && !replicas.Mixed:
		// The owner is about to delete pods of its own choice, on top of any that Reseat would evict.
		return refuse(decision.Refusal{
			Reason: fmt.Sprintf("its workload is scaling down from %d replicas to %d", replicas.Available, desired),
			Until:  "the scale-down has ended", Wait: wait,
		})
	case desired-(replicas.Available-1) > limit:
		return refuse(decision.Refusal{
			Reason:  fmt.Sprintf("%d of %d replicas are Ready, and maxUnavailable allows %d to be missing", replicas.Available, desired, limit),
			Setting: "safety.maxUnavailable, or a PodDisruptionBudget", Until: "another replica is Ready", Wait: wait,
		})
	}
	return status{}
}
