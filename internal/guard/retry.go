package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

var retry = check{decision.CheckRetry, everyStage, eachPod, checkRetry}

// checkRetry holds the whole workload after the API server has refused one of its pods.
func checkRetry(s *State, c *Candidate) status {
	last, ok := s.Ledger.Retry(c.Pod.Workload)
	if !ok || (last.Surge && !c.method.surges()) {
		return status{}
	}
	until := last.Until(c.Pod, s.Cluster)
	if !until.After(s.Now) {
		return status{}
	}
	refusal := decision.Refusal{
		Wait:   decision.Wait{Time: until, Topics: []decision.Topic{decision.Topic(last.Pod.Ref())}},
		Reason: fmt.Sprintf("the request to evict %s was not accepted: %s", last.Pod.Key(), last.Message),
	}
	if last.Surge {
		refusal.Reason = fmt.Sprintf("the surge of %s did not go through: %s", last.Pod.Key(), last.Message)
	}
	if last.Result == decision.BudgetClosed || last.Result == decision.SeveralBudgets {
		if last.Unheeded() && s.leftToOperator(c.Pod) {
			refusal.Reason = fmt.Sprintf("no operator acted on the request to evict %s, and its PodDisruptionBudget never allows a disruption", last.Pod.Key())
			refusal.Setting = "the operator's eviction webhook, or the PodDisruptionBudget"
		} else if !last.SameBudgets(s.Cluster) {
			return status{}
		}
		refusal.Check, refusal.Wait.Topics = decision.CheckBudget, append(refusal.Wait.Topics, decision.AnyOf(cluster.KindBudget, c.Pod.Namespace))
	}
	return refuse(refusal)
}
