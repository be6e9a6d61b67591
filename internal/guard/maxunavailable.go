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
	if c.keepsServing() || skipsBudgets(pod) || !workload.Available(s.Cluster, pod) {
		return status{}
	}
	// A PDB over several revisions may be met by pods that get no traffic.
	if s.pacedByBudget(pod) && (!workload.For(pod.Workload.Kind).RevisionsApart || !s.replicas(pod.Workload).Mixed) {
		return status{}
	}
	replicas, desired := s.peers(pod)
	limit := c.mayBeMissing(desired)
	if workload.InGang(s.Cluster, pod.Template) {
		limit = 1
	}
	ready, wait := replicas.Available+replicas.Warming, waitForReplicas(pod, replicas)
	switch {
	case ready-replicas.StandingIn > desired && !replicas.Mixed:
		// The owner is about to delete pods of its own choice, on top of any that Reseat would evict.
		return refuse(decision.Refusal{
			Reason: fmt.Sprintf("its workload is scaling down from %d replicas to %d", ready, desired),
			Until:  "the scale-down has ended", Wait: wait,
		})
	case desired-s.othersAvailable(pod, replicas) > limit:
		refusal := decision.Refusal{
			Reason:  fmt.Sprintf("%d of %d replicas are Ready, and maxUnavailable allows %d to be missing", ready, desired, limit),
			Setting: "safety.maxUnavailable, or a PodDisruptionBudget", Until: "another replica is Ready", Wait: wait,
		}
		if replicas.Warming > 0 {
			refusal.Reason = fmt.Sprintf("%d of %d replicas have been Ready for minReadySeconds, and maxUnavailable allows %d to be missing", replicas.Available, desired, limit)
			refusal.Until = "another replica is available"
		}
		return refuse(refusal)
	}
	return status{}
}

// mayBeMissing is safety.maxUnavailable for so many replicas.
func (c *Candidate) mayBeMissing(desired int) int {
	return max(1, scaled(c.Strategy.Safety.MaxUnavailable, desired, true))
}

// waitForReplicas puts the pods of a workload in one line: where one cannot go, none can.
func waitForReplicas(pod *cluster.Pod, replicas workload.Replicas) decision.Wait {
	wait := decision.On(decision.AnyOf(cluster.KindBudget, pod.Namespace), decision.AnyOf(cluster.KindNode, ""))
	if adapter := workload.For(pod.Workload.Kind); replicas.Warming == 0 && !adapter.RevisionsApart {
		wait.Line = decision.Topic(pod.Workload)
		return wait
	}
	// Here one pod's answer is not the next one's.
	wait.Time, wait.Topics = replicas.NextAvailable, append(wait.Topics, decision.Topic(pod.Workload), decision.AnyOf(cluster.KindReplicaSet, pod.Namespace))
	return wait
}

// leaveLineIfOwnLimits has a profile with limits of its own wait apart, since its answer is not that of the next in line.
func leaveLineIfOwnLimits(s *State, c *Candidate, wait *decision.Wait) {
	own, common := &c.Strategy.Safety, &s.Policy.Safety
	if wait.Line == decision.Topic(c.Pod.Workload) && (own.MaxUnavailable != common.MaxUnavailable || own.AllowDowntime != common.AllowDowntime) {
		wait.Line, wait.Topics = decision.Topic{}, append(wait.Topics, wait.Line)
	}
}
