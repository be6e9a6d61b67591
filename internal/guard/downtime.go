package guard

import (
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

var allowDowntime = check{decision.CheckAvailability, admit | evict, eachPod, checkAllowDowntime}

func checkAllowDowntime(s *State, c *Candidate) status {
	pod := c.Pod
	if c.Strategy.Safety.AllowDowntime || c.keepsServing() || s.broken(c) || pod.NodeName == "" || s.operatorKeepsItUp(pod) {
		return status{}
	}
	hold := func(reason, until string, wait decision.Wait) decision.Refusal {
		wait.Topics = append(wait.Topics, decision.NodeTopic(pod.NodeName))
		return decision.Refusal{Reason: reason + ", and allowDowntime is false", Setting: "safety.allowDowntime", Until: until, Wait: wait}
	}
	// A pod that does not serve may still be at work.
	switch {
	case workload.RunsOnce(pod.Template):
		return refuse(hold("it runs once, so its work would be lost", "it has finished", decision.Wait{}))
	case workload.InGang(s.Cluster, pod.Template):
		return refuse(hold("it belongs to a gang that may stop without it", "it has finished, or left the gang", decision.Wait{}))
	case !workload.Available(s.Cluster, pod):
		return status{}
	}
	if groups, grouped := workload.GroupsOf(s.Cluster, pod, s.Now); grouped {
		if groups.OwnWhole && groups.Whole == 1 {
			return refuse(hold("it belongs to the last complete group of LeaderWorkerSet "+groups.Set, "another group is complete", waitForGroups(groups)))
		}
	} else if replicas, _ := s.peers(pod); s.othersAvailable(pod, replicas) <= 0 {
		wait := waitForReplicas(pod, replicas)
		if replicas.Warming == 1 && s.warming(pod) {
			wait.Time = time.Time{} // its own turn changes nothing
		}
		return refuse(unlessSurged(s, c, hold("it is its workload's last available replica", "another replica is available", wait)))
	}
	return status{}
}

// broken reports whether the pod goes because it has stopped working. Being old, or unready for a moment, is not that.
func (s *State) broken(c *Candidate) bool {
	return c.Pod.Finished() || (c.BadState && !workload.Available(s.Cluster, c.Pod))
}

// operatorKeepsItUp reports whether an eviction request is known to stop nothing that has no stand-in. A VM migrates if
// its pod or its closed PDB says so, and else shuts down. A broker is restarted, while those of the other pools serve.
func (s *State) operatorKeepsItUp(pod *cluster.Pod) bool {
	if workload.For(pod.Workload.Kind).Identity == workload.ByName {
		return s.leftToOperator(pod) && s.healthy(s.Cluster.Budgets(pod.Template)[0]) > 1
	}
	return pod.Marks.Has(cluster.MarkRequestEvictOnly) || s.leftToOperator(pod)
}

// causesDowntime reports whether nothing of the pod's workload would serve without it.
func (s *State) causesDowntime(pod *cluster.Pod) bool {
	if !workload.Available(s.Cluster, pod) || s.operatorKeepsItUp(pod) {
		return false
	}
	if groups, grouped := workload.GroupsOf(s.Cluster, pod, s.Now); grouped {
		return groups.OwnWhole && groups.Whole == 1
	}
	replicas, _ := s.peers(pod)
	return replicas.Available+replicas.Warming == 1
}
