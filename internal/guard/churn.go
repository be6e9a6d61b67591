package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
)

var churn = check{decision.CheckChurn, admit | start, eachPod, checkChurn}

func checkChurn(s *State, c *Candidate) status {
	safety, ref := &c.Strategy.Safety, c.Pod.Workload
	if c.Kind != decision.OptionalMove || safety.ChurnMovesPerReplica == 0 {
		return status{}
	}
	moves, replicas := s.Ledger.OptionalMovesSince(ref, s.Now.Add(-safety.ChurnPer)), max(1, s.desired(ref))
	limit := safety.ChurnMovesPerReplica * replicas
	if len(moves) < limit {
		return status{}
	}
	return refuse(decision.Refusal{
		Setting: "safety.churn",
		Reason: fmt.Sprintf("its workload was rebalanced %s in %s, and churn allows %d for each of its replicas (%d); something else may be moving the pods back",
			decision.Count(len(moves), "time"), safety.ChurnPer, safety.ChurnMovesPerReplica, replicas),
		Wait: decision.Wait{Time: moves[len(moves)-limit].Add(safety.ChurnPer), Topics: []decision.Topic{decision.Topic(ref), decision.Refunded}},
	})
}
