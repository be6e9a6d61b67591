package guard

import (
	"fmt"
	"testing"
	"time"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

func TestStrategyBackoff(t *testing.T) {
	futile := func(workloads int, ago time.Duration) func(*env) {
		return func(e *env) {
			for i := range workloads {
				e.ledger.Futile(e.strategy.ID, trim.Pod(fixture.Pod(fmt.Sprint("other-", i), "b")), "it came back", now.Add(-ago))
			}
		}
	}
	run(t, strategyBackoff, decision.CheckBackoff, []row{
		{name: "four in a row", given: futile(4, time.Minute)},
		{name: "five in a row", given: futile(5, time.Minute),
			want: "RemoveDuplicates is paused after 5 evictions in a row that did not help; the last: it came back", until: now.Add(4 * time.Minute)},
		{name: "a plan", given: futile(5, time.Minute), plan: true, want: "RemoveDuplicates is paused"},
		{name: "the pause is over", given: futile(5, 5*time.Minute)},
	})
}
