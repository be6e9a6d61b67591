package policy

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
)

var (
	readsMetricsAPI = withArgs("LowNodeUtilization", "{thresholds: {cpu: 1}, targetThresholds: {cpu: 2}, metricsUtilization: {source: KubernetesMetrics}}")
	readsPrometheus = withArgs("LowNodeUtilization",
		"{thresholds: {MetricResource: 1}, targetThresholds: {MetricResource: 2}, metricsUtilization: {source: Prometheus, prometheus: {query: load}}}")
)

func TestProviders(t *testing.T) {
	policy := mustLoad(t, readsPrometheus+`metricsProviders:
- source: KubernetesMetrics
- {source: Prometheus, prometheus: {url: "http://prometheus.example", authToken: {secretReference: {namespace: a, name: b}}}}`)
	assertEqual(t, &Prometheus{URL: "http://prometheus.example", TokenSecret: &types.NamespacedName{Namespace: "a", Name: "b"}}, policy.Prometheus)
	assertEqual(t, []cluster.UsageSource{"load"}, policy.UsageSources())
	assertEqual(t, []cluster.UsageSource{cluster.MetricsAPI}, mustLoad(t, readsMetricsAPI+"metricsCollector: {enabled: true}").UsageSources())
	assertEqual(t, nil, mustLoad(t, minimal+"metricsCollector: {enabled: true}").UsageSources())
}

func TestProblemsOfProviders(t *testing.T) {
	const metricsAPI = "metricsProviders: [{source: KubernetesMetrics}]\n"
	const nothing = "line 2: warning: profiles: no strategy is enabled…"
	prometheus := func(block string) string {
		return "metricsProviders: [{source: Prometheus, prometheus: " + block + "}]"
	}
	runProblemCases(t,
		problemsOf("none", readsMetricsAPI, nothing, "line 6: warning: …args.metricsUtilization: LowNodeUtilization does not run, …metricsProviders entry with source: KubernetesMetrics"),
		problemsOf("the other one", readsPrometheus+metricsAPI, nothing, "line 6: warning: …with source: Prometheus"),
		problemsOf("unknown source", strings.Replace(readsMetricsAPI, "KubernetesMetrics", "Datadog", 1)+prometheus("{url: 'http://prometheus.example'}"),
			nothing, `line 6: warning: …source: "Datadog" is not valid…`, "line 6: warning: …does not run, as it has no valid source"),
		problemsOf("extended resource", strings.ReplaceAll(readsMetricsAPI, "cpu", "example.com/gpu")+metricsAPI, "line 6: warning: …counts by the pods' requests…"),
		problemsOf("both forms", minimal+metricsAPI+"metricsCollector: {enabled: true}", "line 4: error: …keep only one"),
		problemsOf("twice", minimal+"metricsProviders: [{source: KubernetesMetrics}, {source: KubernetesMetrics}]", "line 3: error: …listed twice"),
		problemsOf("unknown", minimal+"metricsProviders: [{source: prometheus}]", "line 3: warning: …did you mean Prometheus?"),
		problemsOf("no URL", minimal+prometheus("{}"), "line 3: error: …url: must be a URL…"),
		problemsOf("no scheme, unused", minimal+prometheus("{url: prometheus.example}"), "line 3: warning: …url: must be a URL…"),
		problemsOf("no scheme, used", readsPrometheus+prometheus("{url: prometheus.example}"), nothing, "line 6: warning: …does not run…", "line 7: warning: …url: must be a URL…"),
		problemsOf("half a secret", minimal+prometheus(`{url: "http://prometheus.example", authToken: {secretReference: {name: a}}}`), "line 3: error: …needs both…"),
	)
}
