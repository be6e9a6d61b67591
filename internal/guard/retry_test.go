package guard

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestRetry(t *testing.T) {
	rejected := func(pod string, result decision.Result, ago time.Duration) func(*env) {
		return func(e *env) {
			reply := decision.Reply{Pod: e.pod(pod), Result: result, Message: "not now"}
			e.ledger.Rejected(reply, e.Cluster.Budgets(reply.Pod.Template), now.Add(-ago))
		}
	}
	run(t, retry, decision.CheckRetry, []row{
		{name: "a sibling was refused", given: rejected("web-1", decision.Forbidden, 0), want: "the request to evict default/web-1 was not accepted: not now",
			until: now.Add(10 * time.Second), topic: decision.Topic{Kind: cluster.KindPod, Namespace: "default", Name: "web-1"}},
		{name: "the wait is over", given: rejected("web-1", decision.Forbidden, 10*time.Second)},
		{name: "another workload", given: rejected("agent-a", decision.Forbidden, 0)},
		{name: "no answer for a sibling", given: rejected("web-1", decision.Unsure, time.Second), want: "default/web-1", until: now.Add(2 * time.Minute)},
		{name: "a PDB refused", given: rejected("web-1", decision.BudgetClosed, 0),
			check: decision.CheckBudget, want: "not now", until: now.Add(2 * time.Second), topic: decision.AnyOf(cluster.KindBudget, "default")},
		{name: "two PDBs refused", given: rejected("web-1", decision.SeveralBudgets, time.Hour), check: decision.CheckBudget, want: "not now"},
		{name: "no operator acted, and only the PDB's status has changed", app: fixture.Pods("web", "a a b", broker), objects: fixture.Objects{expecting(3, 3, 3)},
			given: func(e *env) {
				rejected("web-1", decision.BudgetClosed, time.Minute)(e)
				e.Cluster.Apply(cluster.NewBudget(expecting(3, 2, 3)), now)
			}, check: decision.CheckBudget, want: "no operator acted on the request to evict default/web-1", until: now.Add(9 * time.Minute)},
		{name: "no operator acted, and the PDB has opened", app: fixture.Pods("web", "a a b", broker), objects: fixture.Objects{expecting(3, 3, 3)},
			given: func(e *env) {
				rejected("web-1", decision.BudgetClosed, time.Minute)(e)
				e.Cluster.Apply(cluster.NewBudget(expecting(3, 3, 2)), now)
			}},
		{name: "the PDBs have changed since", given: func(e *env) {
			rejected("web-1", decision.BudgetClosed, 0)(e)
			e.Cluster.Apply(cluster.NewBudget(fixture.Budget("web", "web", 3, 1)), now)
		}},
	})
}
