package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

var rollout = check{decision.CheckRollout, everyStage, eachPod, checkRollout}

func checkRollout(s *State, c *Candidate) status {
	w := workload.Of(s.Cluster, c.Pod.Workload)
	if c.Kind == decision.Removal {
		return status{}
	}
	rolling, stuckAt := w.RollingOut(s.Now)
	if !rolling {
		return status{}
	}
	return refuse(decision.Refusal{
		Until: w.RolloutEnds, Wait: decision.Wait{Time: stuckAt, Topics: []decision.Topic{decision.Topic(w.Ref)}},
		Reason: fmt.Sprintf("%s %s is rolling out", w.Ref.Kind.Name(), w.Ref.Name),
	})
}
