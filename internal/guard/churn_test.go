package guard

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestChurn(t *testing.T) {
	const once = "safety: {churn: {movesPerReplica: 1, per: 6h}}"
	thrice := spent("web-1", 3*time.Hour, 2*time.Hour, time.Hour)
	run(t, churn, decision.CheckChurn, []row{
		{name: "used up", kind: decision.OptionalMove, policy: once, given: thrice,
			want: "rebalanced 3 times in 6h0m0s, and churn allows 1 for each of its replicas (3)", until: now.Add(3 * time.Hour), topic: decision.Topic(web)},
		{name: "over the limit, two must expire", kind: decision.OptionalMove, policy: once, given: thrice, app: fixture.App("web", "a a"),
			want: "its replicas (2)", until: now.Add(4 * time.Hour)},
		{name: "one has expired", kind: decision.OptionalMove, policy: once, given: spent("web-1", 6*time.Hour, 2*time.Hour, time.Hour)},
		{name: "two for each replica by default", kind: decision.OptionalMove, given: thrice},
		{name: "switched off", kind: decision.OptionalMove, policy: "safety: {churn: {movesPerReplica: 0}}", given: thrice},
		{name: "required move", policy: once, given: thrice},
	})
}
