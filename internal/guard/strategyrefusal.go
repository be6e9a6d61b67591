package guard

import (
	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// A strategy may itself have a reason to leave a pod or a node that matches.
var (
	podRefusedByStrategy  = check{decision.CheckProtection, start, eachPod, checkStrategyRefusal}
	nodeRefusedByStrategy = check{decision.CheckProtection, admit, wholePlan, checkStrategyRefusal}
)

func checkStrategyRefusal(_ *State, c *Candidate) status {
	switch {
	case c.Refusal == "":
		return status{}
	case c.Pod == nil && c.Drain.For != nil: // the strategy says what it waits for
		return refuse(decision.Refusal{Check: decision.CheckPlacement, Reason: c.Refusal, Until: "the cluster changes"})
	case c.Pod == nil:
		return refuse(decision.Refusal{Reason: c.Refusal, Never: true})
	}
	return refuse(c.protection(c.Refusal, "", decision.AnyOf(cluster.KindClaim, c.Pod.Namespace), decision.NodeTopic(c.Pod.NodeName)))
}
