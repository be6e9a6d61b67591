package guard

import (
	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

var ordering = check{decision.CheckAvailability, admit | evict, eachPod, checkOrdering}

// checkOrdering holds a pod whose owner would not create it again, or would stop creating another.
func checkOrdering(s *State, c *Candidate) status {
	if c.Pod.Finished() {
		return status{}
	}
	w := workload.Of(s.Cluster, c.Pod.Workload)
	blocker := w.Blocker(c.Pod, s.Now)
	if blocker == "" {
		return status{}
	}
	wait := decision.On(decision.Topic(w.Ref), decision.AnyOf(cluster.KindNode, ""))
	wait.Time = s.replicas(w.Ref).NextAvailable
	return refuse(decision.Refusal{Reason: blocker, Setting: "podManagementPolicy", Until: "that pod is available", Wait: wait})
}
