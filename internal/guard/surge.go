package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

var surge = check{decision.CheckSurge, admit | start, eachPod, checkSurge}

// checkSurge holds a surge while a short wait will allow it, since an eviction in its place could cost downtime.
func checkSurge(s *State, c *Candidate) status {
	if c.SurgeOnly && !c.method.surges() {
		refusal := *c.method.obstacle
		refusal.Check, refusal.Reason = decision.CheckSurge, "it cannot surge: "+refusal.Reason
		return refuse(refusal)
	}
	if !c.method.surges() {
		return status{}
	}
	w := workload.Of(s.Cluster, c.Pod.Workload)
	refusal := decision.Refusal{Wait: decision.On(decision.Topic(w.Ref))}
	switch replicas, limits := s.replicas(w.Ref), w.Owner.Surge; {
	case w.Owner.RollingOut:
		refusal.Reason, refusal.Until = fmt.Sprintf("Deployment %s is rolling out", w.Ref.Name), w.RolloutEnds
	case limits.ReplicaFailure != "":
		refusal.Reason, refusal.Until = fmt.Sprintf("Deployment %s cannot create pods: %s", w.Ref.Name, limits.ReplicaFailure), "it can"
	case replicas.Existing > w.Owner.Replicas:
		refusal.Reason = fmt.Sprintf("its workload is scaling down from %d replicas to %d", replicas.Existing, w.Owner.Replicas)
		refusal.Until = "the scale-down has ended"
	case replicas.Detached >= limits.Max:
		refusal.Reason = fmt.Sprintf("Deployment %s has %s already, and its maxSurge is %d", w.Ref.Name, decision.Count(replicas.Detached, "extra pod"), limits.Max)
		refusal.Setting, refusal.Until = "the Deployment's maxSurge", "a surge has ended"
	default:
		return status{}
	}
	return refuse(refusal)
}
