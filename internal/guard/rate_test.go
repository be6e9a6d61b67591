package guard

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/decision"
)

func TestRate(t *testing.T) {
	const slow = "safety: {evictionsPerSecond: 0.5, burst: 2}"
	run(t, rate, decision.CheckRate, []row{
		{name: "within the burst", policy: slow, given: spent("web-1", 0)},
		{name: "the bucket is empty", policy: slow, given: spent("web-1", 0, 0),
			want: "paced at 0.5 a second, after a burst of 2", until: now.Add(2 * time.Second), line: decision.Limit(decision.CheckRate)},
		{name: "a token is back", policy: slow, given: spent("web-1", 2*time.Second, 2*time.Second)},
	})
}
