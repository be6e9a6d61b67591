package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

var gang = check{decision.CheckAvailability, admit | evict, eachPod, checkGang}

// checkGang takes a gang's pods one at a time, across their owners, unless a PDB sets the pace.
func checkGang(s *State, c *Candidate) status {
	if !workload.Available(s.Cluster, c.Pod) || s.pacedByBudget(c.Pod) {
		return status{}
	}
	for _, member := range workload.GangOf(s.Cluster, c.Pod) {
		if !workload.Available(s.Cluster, member) {
			return refuse(decision.Refusal{
				Reason: fmt.Sprintf("pod %s of its gang is not Ready, and a gang's pods go one at a time", member.Key()),
				Until:  "the rest of the gang is Ready", Setting: "a PodDisruptionBudget",
				Wait: decision.On(decision.Topic(member.Ref()), decision.NodeTopic(member.NodeName), decision.AnyOf(cluster.KindBudget, member.Namespace)),
			})
		}
	}
	return status{}
}
