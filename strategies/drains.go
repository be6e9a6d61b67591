package strategies

import (
	"cmp"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// podsLeft lists the pods that a drain has yet to move: the largest first, while there is most room for it.
func podsLeft(node *cluster.NodeInfo, drain *decision.Drain) []*cluster.Pod {
	pods := slices.DeleteFunc(slices.Clone(node.Pods), func(pod *cluster.Pod) bool { return !drain.Takes(pod) })
	slices.SortFunc(pods, func(a, b *cluster.Pod) int {
		if drain.For != nil { // in another order, a smaller Pending pod might fit halfway
			planned := func(pod *cluster.Pod) int {
				return slices.IndexFunc(drain.Pods, func(other *cluster.Pod) bool { return other.UID == pod.UID })
			}
			return cmp.Compare(planned(a), planned(b))
		}
		return cmp.Or(cmp.Compare(b.Requests.CPU, a.Requests.CPU), cmp.Compare(b.Requests.Memory, a.Requests.Memory), leastMissed(a, b))
	})
	return pods
}

// nextMove returns the first move that is left of a drain, without a reason, or nil. The drain was judged in this
// order, and in another the pods might not all fit.
func nextMove(s *Scene, drain *decision.Drain) (move *decision.Proposal, left []*cluster.Pod) {
	if node := s.working(drain.Node); node != nil {
		left = podsLeft(node, drain)
	}
	if len(left) == 0 {
		return nil, nil
	}
	return &decision.Proposal{Kind: decision.OptionalMove, Pod: left[0], Destination: drain.Destinations[left[0].UID]}, left
}
