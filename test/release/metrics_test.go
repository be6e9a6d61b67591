package release

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/scenario"
)

// enumeratedLabels are those on whose values a query may select.
var enumeratedLabels = []string{"result", "event", "check", "outcome", "scope", "step"}

func describeMetrics(t *testing.T, got facts, text string) {
	t.Helper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(text))
	must(t, err)
	for name, family := range families {
		// The rest of the runtime's and the process's vary with Go's version and the platform.
		if (strings.HasPrefix(name, "go_") || strings.HasPrefix(name, "process_")) && name != "go_goroutines" && name != "process_cpu_seconds_total" {
			continue
		}
		got.add("%s is a %s", name, strings.ToLower(family.GetType().String()))
		for _, series := range family.GetMetric() {
			for _, label := range series.GetLabel() {
				if got.add("%s has %s", name, label.GetName()); slices.Contains(enumeratedLabels, label.GetName()) {
					got.add("%s has %s=%s", name, label.GetName(), label.GetValue())
				}
			}
			for _, bucket := range series.GetHistogram().GetBucket() {
				got.add("%s has le=%v", name, bucket.GetUpperBound())
			}
		}
	}
}

// A metric with labels shows only once it has a series, so the cluster has a consolidation, a futile move and a refusal.
func TestMetricsAndRoutes(t *testing.T) {
	t.Parallel()
	s := clusters.Borrow(t)
	s.AddPlainNodes("a", "b", "c")
	s.Place("ballast", scenario.Layout{"b": 1}, fixture.Requests("2", "1Gi"))
	s.Place("small", scenario.Layout{"c": 1})
	s.Place("returning", scenario.Layout{"a": 1}, fixture.Requests("1", "1Gi"), fixture.Scheduler("test"))
	s.SetPolicy(policy("triggers: [{event: NodeReady, after: 0s}]", taints))
	s.Taint("a")
	r := s.Launch(s.NewProxy(s.Installation.Access))
	s.Bind("returning", "a")
	r.Await("Pod not evicted", "check", "backoff")
	r.Await("Pod replaced", "helped", "false")
	r.SetPolicy(policy("triggers: [{event: NodeReady, after: 0s}, {event: UtilizationChanged, after: 0s}]", consolidation))
	r.Await("Node emptied", "node", "c")
	r.Await("Pod replaced", "helped", "true")
	r.SetPolicy(policy("", failedPods))
	r.AwaitMetric(1, "reseat_consolidations_total", `step="Lifted"`)

	got := facts{}
	for _, route := range []string{"/healthz", "/healthz/Descheduler", "/readyz", "/metrics"} {
		for _, method := range []string{http.MethodGet, http.MethodHead} {
			status, _, err := r.Request(method, route)
			must(t, err)
			got.add("%s %s answers %d", method, route, status)
		}
	}
	_, metrics, err := r.Request(http.MethodGet, "/metrics")
	must(t, err)
	describeMetrics(t, got, metrics)
	wantPinned(t, "metrics.txt", got)

	// The source gives each message's own fields, but not those that the encoder adds to every line.
	for _, line := range r.Lines(nil) {
		if _, err := time.Parse(time.RFC3339, line.Field("ts")); err != nil || line.Field("level") == "" || line.Field("msg") == "" {
			t.Errorf("a line lacks ts, level or msg: %s", line.Text)
		}
	}
}
