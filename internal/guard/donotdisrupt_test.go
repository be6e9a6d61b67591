package guard

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestDoNotDisrupt(t *testing.T) {
	app := func(value string, options ...fixture.PodOption) fixture.Objects {
		return fixture.App("web", "a", append(options, fixture.Annotated(cluster.AnnotationDoNotDisrupt, value))...)
	}
	run(t, doNotDisrupt, decision.CheckProtection, []row{
		{name: "plain pod"},
		{name: "despite the evict annotation", app: app("true", waiver), want: `it is annotated karpenter.sh/do-not-disrupt: "true"`, never: true},
		{name: "a no", app: app("Off")},
		{name: "no value", app: app(""), want: `do-not-disrupt: ""`, never: true},
		{name: "a duration that cannot be read", app: app("1d"), want: `"1d"`, never: true},
		{name: "a negative duration", app: app("-5m"), want: `"-5m"`, never: true},
		{name: "running", app: app("30m", fixture.Aged(10*time.Minute)), want: "runs from its start at 2026-03-02T11:50:00Z", until: now.Add(20 * time.Minute)},
		{name: "just over", app: app("30m", fixture.Aged(30*time.Minute))},
		{name: "over, in quotes", app: app(`"1h30m"`)},
		{name: "not started", app: app("30m", func(p *corev1.Pod) { p.Status.StartTime = nil }), want: "it has not started"},
		{name: "failed", app: app("true", fixture.Phase(corev1.PodFailed))},
		{name: "succeeded within the duration", app: app("48h", fixture.Phase(corev1.PodSucceeded))},
		{name: "a plan waits too", plan: true, app: app("25h"), want: "pod default/web-0 stays", until: now.Add(time.Hour)},
	})
}
