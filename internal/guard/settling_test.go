package guard

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/decision"
)

func TestSettling(t *testing.T) {
	received := func(ago time.Duration) func(*env) {
		return func(e *env) { e.Cluster.Node("a").Received = now.Add(-ago) }
	}
	run(t, settling, decision.CheckChurn, []row{
		{name: "it has taken no pod", plan: true},
		{name: "a minute ago", plan: true, given: received(time.Minute), want: "node a has just received pods", until: now.Add(9 * time.Minute)},
		{name: "ten minutes ago", plan: true, given: received(10 * time.Minute)},
	})
}
