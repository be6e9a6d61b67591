package guard

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/decision"
)

func TestNodeBackoff(t *testing.T) {
	gaveUp := func(node string, times int, ago time.Duration) func(*env) {
		return func(e *env) {
			for range times {
				e.ledger.GiveUp(node, "a pod came back", e.Cluster, now.Add(-ago))
			}
		}
	}
	run(t, nodeBackoff, decision.CheckBackoff, []row{
		{name: "just given up", plan: true, given: gaveUp("a", 1, time.Minute),
			want: "the last plan for node a was given up: a pod came back", until: now.Add(4 * time.Minute)},
		{name: "another node", plan: true, given: gaveUp("b", 1, time.Minute)},
		{name: "the wait is over", plan: true, given: gaveUp("a", 1, time.Hour)},
		{name: "given up twice", plan: true, given: gaveUp("a", 2, time.Hour),
			want: "given up 2 times with the same 3 nodes and 6 pods", topic: decision.AnyOf(decision.TopicScores, "")},
		{name: "a single move", given: gaveUp("a", 1, time.Minute)},
	})
}
