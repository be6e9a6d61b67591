package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

var priority = check{decision.CheckProtection, everyStage, eachPod, checkPriority}

func checkPriority(s *State, c *Candidate) status {
	const setting = "DefaultEvictor priorityThreshold"
	pod, evictor := c.Pod, c.Strategy.Evictor
	if evictor.Protections[policy.SystemCriticalPods] && pod.Priority >= policy.SystemCriticalPriority {
		return refuse(c.protection(fmt.Sprintf("its priority %d is system-critical", pod.Priority), toDisable(policy.SystemCriticalPods)))
	}
	threshold := evictor.PriorityValue
	topic := decision.Topic{Kind: cluster.KindPriorityClass, Name: evictor.PriorityClass}
	if evictor.PriorityClass != "" {
		class := cluster.Find[*cluster.PriorityClass](s.Cluster, cluster.KindPriorityClass, "", evictor.PriorityClass)
		if class == nil {
			return refuse(c.protection(fmt.Sprintf("PriorityClass %s, which sets the priority threshold, does not exist or cannot be read", evictor.PriorityClass), setting, topic))
		}
		threshold = &class.Value
	}
	if threshold != nil && pod.Priority >= *threshold {
		return refuse(c.protection(fmt.Sprintf("its priority %d is not below the threshold %d", pod.Priority, *threshold), setting, topic))
	}
	return status{}
}
