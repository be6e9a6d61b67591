package guard

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/decision"
)

func TestWorkloadBackoff(t *testing.T) {
	futile := func(pod string, ago time.Duration) func(*env) {
		return func(e *env) { e.ledger.Futile(e.strategy.ID, e.pod(pod), "it came back", now.Add(-ago)) }
	}
	run(t, workloadBackoff, decision.CheckBackoff, []row{
		{name: "a sibling's move was futile", given: futile("web-1", time.Minute),
			want: "backs off for 5m0s, because its last eviction did not help: it came back", until: now.Add(4 * time.Minute)},
		{name: "the wait is over", given: futile("web-1", 5*time.Minute)},
		{name: "another workload", given: futile("agent-a", time.Minute)},
	})
}
