package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

var wholeGroups = check{decision.CheckAvailability, admit | evict, eachPod, checkWholeGroups}

// checkWholeGroups is maxUnavailable for a LeaderWorkerSet. A PDB counts pods, so it does not stand in.
func checkWholeGroups(s *State, c *Candidate) status {
	groups, grouped := workload.GroupsOf(s.Cluster, c.Pod, s.Now)
	if !grouped || !groups.OwnWhole {
		return status{}
	}
	limit := c.mayBeMissing(groups.Desired)
	if groups.Desired-(groups.Whole-1) <= limit {
		return status{}
	}
	return refuse(decision.Refusal{
		Reason:  fmt.Sprintf("%d of the %d groups of LeaderWorkerSet %s are complete, and maxUnavailable allows %d to be missing", groups.Whole, groups.Desired, groups.Set, limit),
		Setting: "safety.maxUnavailable", Until: "another group is complete", Wait: waitForGroups(groups),
	})
}

func waitForGroups(groups workload.Groups) decision.Wait {
	namespace := groups.Workloads[0].Namespace
	wait := decision.On(decision.AnyOf(decision.TopicReadiness, namespace), decision.AnyOf(cluster.KindNode, ""))
	for _, ref := range groups.Workloads {
		wait.Topics = append(wait.Topics, decision.Topic(ref))
	}
	wait.Time = groups.NextAvailable
	return wait
}
