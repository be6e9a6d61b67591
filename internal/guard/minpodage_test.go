package guard

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestMinPodAge(t *testing.T) {
	const anHour = "{minPodAge: 1h}"
	neverStarted := func(p *corev1.Pod) { p.Status.StartTime = nil }
	run(t, minPodAge, decision.CheckProtection, []row{
		{name: "not set", pods: fixture.Aged(0)},
		{name: "just old enough", evictor: anHour, pods: fixture.Aged(time.Hour)},
		{name: "too young", evictor: anHour, pods: fixture.Aged(20 * time.Minute), want: "it started 20m0s ago, and minPodAge is 1h0m0s", until: now.Add(40 * time.Minute)},
		{name: "never started, and old", evictor: anHour, pods: neverStarted},
		{name: "never started, and young", evictor: anHour, app: fixture.App("web", "a", fixture.Aged(time.Minute), neverStarted),
			want: "it was created 1m0s ago", until: now.Add(59 * time.Minute)},
		{name: "waived", evictor: anHour, app: fixture.App("web", "a", fixture.Aged(0), waiver)},
	})
}
