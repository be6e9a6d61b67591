package io_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/telemetry"
	"github.com/reseat/reseat/internal/trim"
	testcluster "github.com/reseat/reseat/test/cluster"
)

const (
	alertsFile    = "../../deploy/monitoring/alerts.yaml"
	dashboardFile = "../../deploy/monitoring/dashboard.json"
)

func promtool(t *testing.T, args ...string) {
	t.Helper()
	binary, err := testcluster.Binary("promtool")
	must(t, err)
	if out, err := exec.CommandContext(t.Context(), binary, args...).CombinedOutput(); err != nil {
		t.Errorf("%v:\n%s", err, out)
	}
}

// queries returns every "expr" in a YAML or JSON file, with Grafana's variables filled in.
func queries(t *testing.T, path string) (found []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	var root any
	must(t, yaml.Unmarshal(text, &root))
	var walk func(any)
	walk = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				walk(item)
			}
		case map[string]any:
			if query, ok := value["expr"].(string); ok {
				found = append(found, strings.NewReplacer("$__rate_interval", "5m", "$job", "reseat").Replace(query))
			}
			for _, item := range value {
				walk(item)
			}
		}
	}
	if walk(root); len(found) == 0 {
		t.Fatalf("%s has no queries", path)
	}
	return found
}

// exposed returns the metrics page once each metric has a series.
func exposed() string {
	metrics := telemetry.NewMetrics("test")
	reporter := telemetry.NewReporter(zap.NewNop(), metrics, nil)
	c := decision.Case{Proposal: decision.Proposal{Pod: trim.Pod(&corev1.Pod{})}}
	reporter.Evicted(decision.Eviction{Case: c})
	reporter.Held(decision.Hold{Cases: []decision.HeldCase{{Case: c}}})
	reporter.Replaced(decision.Outcome{})
	reporter.BackedOff(decision.Backoff{})
	reporter.Consolidating(decision.Consolidation{})
	reporter.Timed(decision.Strategy{}, time.Millisecond)
	metrics.PolicyLoaded("hash")
	page := httptest.NewRecorder()
	metrics.Handler().ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return page.Body.String()
}

func TestAlertRules(t *testing.T) {
	promtool(t, "check", "rules", "--lint-fatal", alertsFile)
	promtool(t, "test", "rules", "testdata/alerts_test.yaml")
}

func TestDashboardQueriesParse(t *testing.T) {
	var rules []map[string]any
	for _, query := range queries(t, dashboardFile) {
		rules = append(rules, map[string]any{"record": "panel", "expr": query})
	}
	text, err := json.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": rules}}})
	must(t, err)
	path := filepath.Join(t.TempDir(), "rules.json")
	must(t, os.WriteFile(path, text, 0o600))
	promtool(t, "check", "rules", "--lint=none", path)
}

func TestQueriesNameExposedMetrics(t *testing.T) {
	page := exposed()
	// Of a query's words with an underscore, those that are not called as functions are metrics.
	word := regexp.MustCompile(`\w+_\w+\(?`)
	for _, query := range append(queries(t, alertsFile), queries(t, dashboardFile)...) {
		metrics := 0
		for _, name := range word.FindAllString(query, -1) {
			if strings.HasSuffix(name, "(") {
				continue
			}
			if metrics++; !strings.Contains(page, "\n"+name+" ") && !strings.Contains(page, "\n"+name+"{") {
				t.Errorf("%s is not exposed, in %s", name, query)
			}
		}
		if metrics == 0 {
			t.Errorf("%s names no metric", query)
		}
	}
}

func TestMetricsAndAlertsAreDocumented(t *testing.T) {
	doc, err := os.ReadFile("../../docs/observability.md")
	must(t, err)
	alerts, err := os.ReadFile(alertsFile)
	must(t, err)
	for _, match := range regexp.MustCompile(`(?:# TYPE|alert:) ((?:reseat_|descheduler_|Reseat)\w+)`).FindAllStringSubmatch(exposed()+string(alerts), -1) {
		if !strings.Contains(string(doc), "`"+match[1]+"`") {
			t.Errorf("%s is not in the docs", match[1])
		}
	}
}
