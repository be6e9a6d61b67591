package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

var minReplicas = check{decision.CheckProtection, admit | start, eachPod, checkMinReplicas}

func checkMinReplicas(s *State, c *Candidate) status {
	pod, least := c.Pod, c.Strategy.Evictor.MinReplicas
	if least < 2 || len(pod.Owners) == 0 || c.waived() {
		return status{}
	}
	// Dead pods are no replicas of a live one, but they are of each other.
	replicas := s.existing(pod.Workload)
	if pod.Finished() {
		replicas += s.replicas(pod.Workload).Finished
	}
	if uint(replicas) >= least {
		return status{}
	}
	return refuse(c.protection(fmt.Sprintf("its workload has %d of the %d replicas that minReplicas asks for", replicas, least),
		"DefaultEvictor minReplicas", decision.Topic(pod.Workload), decision.AnyOf(cluster.KindNode, "")))
}
