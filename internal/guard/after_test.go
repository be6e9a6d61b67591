package guard

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/decision"
)

func TestAfter(t *testing.T) {
	from := func(at time.Time) func(*env) {
		return func(e *env) { e.proposal.Reason, e.proposal.NotBefore = "node a is tainted", at }
	}
	run(t, after, decision.CheckAfter, []row{
		{name: "undated"},
		{name: "just old enough", given: from(now)},
		{name: "too young", given: from(now.Add(time.Minute)),
			want: "node a is tainted, but that state may be temporary, so Reseat waits until 2026-03-02T12:01:00Z", until: now.Add(time.Minute), topic: decision.NodeTopic("a")},
	})
}
