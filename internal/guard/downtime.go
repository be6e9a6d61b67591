package guard

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

var allowDowntime = check{decision.CheckAvailability, admit | evict, eachPod, checkAllowDowntime}

func checkAllowDowntime(s *State, c *Candidate) status {
	pod := c.Pod
	if s.Policy.Safety.AllowDowntime || pod.Finished() || pod.Phase == corev1.PodPending || migrates(pod) {
		return status{}
	}
	hold := func(reason, until string, wait decision.Wait) status {
		wait.Topics = append(wait.Topics, decision.NodeTopic(pod.NodeName))
		return refuse(decision.Refusal{Reason: reason + ", and allowDowntime is false", Setting: "safety.allowDowntime", Until: until, Wait: wait})
	}
	serving := workload.Available(s.Cluster, pod)
	// A pod that does not serve may still be at work. Only a removal says that it is broken.
	switch atWork := serving || c.Kind != decision.Removal; {
	case atWork && workload.RunsOnce(pod.Template):
		return hold("it runs once, so its work would be lost", "it has finished", decision.Wait{})
	case atWork && workload.InGang(s.Cluster, pod.Template):
		return hold("it is one of a gang, which may stop without it", "it has finished", decision.Wait{})
	case !serving:
		return status{}
	}
	if groups, grouped := workload.GroupsOf(s.Cluster, pod, s.Now); grouped {
		if groups.OwnWhole && groups.Whole == 1 {
			return hold("it is of the last whole group of LeaderWorkerSet "+groups.Set, "another group is whole", waitForGroups(groups))
		}
	} else if replicas, _ := s.peers(pod); s.othersAvailable(pod, replicas) <= 0 {
		return hold("it is its workload's last available replica", "another replica is available", waitForReplicas(pod, replicas))
	}
	return status{}
}

// migrates reports whether the pod's operator moves its work before it goes. A broker is restarted instead.
func migrates(pod *cluster.Pod) bool {
	return workload.Evacuates(pod.Template) && workload.For(pod.Workload.Kind).Identity != workload.ByName
}

// causesDowntime reports whether nothing of the pod's workload would serve without it.
func (s *State) causesDowntime(pod *cluster.Pod) bool {
	if !workload.Available(s.Cluster, pod) || migrates(pod) {
		return false
	}
	if groups, grouped := workload.GroupsOf(s.Cluster, pod, s.Now); grouped {
		return groups.OwnWhole && groups.Whole == 1
	}
	replicas, _ := s.peers(pod)
	return replicas.Available+replicas.Warming == 1
}
