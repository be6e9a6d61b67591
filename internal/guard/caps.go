package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/ledger"
)

var caps = check{decision.CheckCap, admit | start, eachPod, checkCaps}

// checkCaps applies upstream's per-cycle limits over a sliding window.
func checkCaps(s *State, c *Candidate) (answer status) {
	pod, limits, id := c.Pod, s.Policy.Caps, c.Strategy.ID
	if limits.Total != nil {
		applyCap(s, &answer, *limits.Total, "maxNoOfPodsToEvictTotal", "the cluster", func(*ledger.Spent) bool { return true })
	}
	if limits.PerNode != nil {
		applyCap(s, &answer, *limits.PerNode, "maxNoOfPodsToEvictPerNode", "node "+pod.NodeName,
			func(e *ledger.Spent) bool { return e.Node == pod.NodeName })
	}
	if limits.PerNamespace != nil {
		applyCap(s, &answer, *limits.PerNamespace, "maxNoOfPodsToEvictPerNamespace", "namespace "+pod.Namespace,
			func(e *ledger.Spent) bool { return e.Namespace == pod.Namespace })
	}
	if c.NodeLimit != nil {
		applyCap(s, &answer, *c.NodeLimit, "evictionLimits.node", fmt.Sprintf("node %s by profile %q", pod.NodeName, id.Profile),
			func(e *ledger.Spent) bool { return e.Node == pod.NodeName && e.Strategy == id })
	}
	return answer
}

func applyCap(s *State, answer *status, limit uint, setting, place string, counts func(*ledger.Spent) bool) {
	if limit == 0 {
		answer.refuse(decision.Refusal{Setting: setting, Reason: setting + " is 0", Never: true})
		return
	}
	used, frees := s.Ledger.SpentInWindow(s.Now, counts)
	if uint(used) < limit {
		return
	}
	line := decision.Limit(decision.CheckCap)
	line.Namespace = setting + " of " + place
	answer.refuse(decision.Refusal{
		Setting: setting, Until: "a surge, or an eviction in the background, has ended",
		Reason: fmt.Sprintf("Reseat evicted %s from %s in the last %s, and %s is %d", decision.Count(used, "pod"), place, s.Ledger.Window(), setting, limit),
		Wait:   decision.Wait{Time: frees, Line: line, Topics: []decision.Topic{decision.Refunded}},
	})
}
