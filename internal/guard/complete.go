package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

var completeWorkload = check{decision.CheckAvailability, admit | start, eachPod, checkCompleteWorkload}

// checkCompleteWorkload holds a move for balance until it is known where all the other replicas are.
func checkCompleteWorkload(s *State, c *Candidate) (answer status) {
	if c.Kind != decision.OptionalMove {
		return answer
	}
	ref := c.Pod.Workload
	if AwaitsLanding(s, ref) {
		answer.refuse(decision.Refusal{
			Routine: true, Until: "the last replacement has a node", Wait: decision.On(decision.Topic(ref)),
			Reason: "the last evicted replica has no node yet, and its placement may make this move needless",
		})
	}
	if existing, desired := s.existing(ref), s.desired(ref); existing < desired {
		answer.refuse(decision.Refusal{
			Until: "every replica exists", Wait: decision.On(decision.Topic(ref), decision.AnyOf(cluster.KindNode, "")),
			Reason: fmt.Sprintf("only %d of %d replicas exist, and the others may restore the balance", existing, desired),
		})
	}
	return answer
}

// AwaitsLanding reports whether every optional move of a workload waits for a replacement to have a node.
// A reservation is a guess among nodes that score alike, and a wrong one shows an imbalance that is not there.
func AwaitsLanding(s *State, workload cluster.Ref) bool { return s.replicas(workload).Reserved > 0 }
