package app

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/reseat/reseat/internal/controller"
	"github.com/reseat/reseat/internal/report"
	"github.com/reseat/reseat/internal/tracing"
)

func TestExplainTakesAWorkload(t *testing.T) {
	for _, args := range [][]string{{"deployment/web"}, {"deploy", "web"}, {"Deployments.apps/web"}} {
		e := askJSON[report.WorkloadExplanation](t, example(t), append([]string{"explain", "-n", "shop"}, args...)...)
		got := []string{e.Workload}
		for _, pod := range e.Pods {
			got = append(got, fmt.Sprint(pod.Pod, " ", pod.Outcome))
		}
		equal(t, []string{"Deployment/web", "shop/web-7d4b9-2hq7n Evict", "shop/web-7d4b9-8zc4t Evict", "shop/web-7d4b9-m5w9r Spared", "shop/web-7d4b9-x2k8p Spared"}, got)
	}
	says(t, ask(t, example(t), "explain", "pod/search-0", "-n", "shop").stdout, "shop/search-0 is held")
}

func TestPlanShowsOneNamespace(t *testing.T) {
	shop, other := askJSON[report.Plan](t, example(t), "plan", "-n", "shop"), askJSON[report.Plan](t, example(t), "plan", "-n", "sho")
	equal(t, []int{4, 3, 0, 0}, []int{len(shop.Evictions), len(shop.Held), len(other.Evictions), len(other.Held)})
}

func TestPlanShowsWhatApprovalsAndDrainsWouldMove(t *testing.T) {
	says(t, ask(t, installed(taintsPolicy+"safety: {mode: Approve}")+oneToMove, "plan").stdout, "once approved")
	drained := strings.Replace(nodeYAML("a", "", "unschedulable: true"), "metadata: {", `metadata: {annotations: {reseat/drain: "true"}, `, 1)
	plan := askJSON[report.Plan](t, installed(taintsPolicy)+drained+nodeYAML("b", "", "")+podsYAML("web", "", "a"), "plan")
	equal(t, "default/web-0 RequestedDrain Enforce", fmt.Sprint(plan.Evictions[0].Pod, " ", plan.Evictions[0].Name, " ", plan.Evictions[0].Mode))
}

func execute(t *testing.T, calledAs string, args ...string) (string, error) {
	var out bytes.Buffer
	root := newRootCommand(calledAs)
	root.SetArgs(append([]string{}, args...))
	root.SetOut(&out)
	root.SetErr(&out)
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

func TestAsAKubectlPluginItStartsNoController(t *testing.T) {
	help, err := execute(t, kubectlPlugin)
	if err != nil {
		t.Fatal(err)
	}
	says(t, help, "kubectl reseat [command]", "drain")
}

func TestRequestsRefuseBadFlagsBeforeTheyConnect(t *testing.T) {
	for want, args := range map[string][]string{
		"would match everything": {"drain", "-l", ""},
		"--selector: ":           {"history", "-l", "a in b"},
		"must not be negative":   {"move", "web-0", "--timeout", "-1s"},
		"only with --dry-run":    {"drain", "a", "--policy-config-file", "policy.yaml"},
		"text or json":           {"approve", "--all", "-o", "yaml"},
	} {
		_, err := execute(t, "reseat", append(args, "--kubeconfig", t.TempDir()+"/none")...)
		says(t, fmt.Sprint(err), want)
	}
}

func TestTraceFlagsNameTheirMistake(t *testing.T) {
	for want, flags := range map[string]traceFlags{
		"--otel-sample-rate must be a number": {Options: tracing.Options{Endpoint: "127.0.0.1:1"}, sampleRate: "NaN"},
		"must be HOST:PORT":                   {Options: tracing.Options{Endpoint: "http://127.0.0.1:1"}},
		"--otel-transport-ca-cert: open":      {Options: tracing.Options{Endpoint: "127.0.0.1:1", CACert: t.TempDir() + "/none"}},
	} {
		options := controller.Options{Log: zap.NewNop()}
		_, err := flags.start(t.Context(), &options)
		says(t, fmt.Sprint(err), want)
		flags.fallback = true
		if _, err := flags.start(t.Context(), &options); err != nil || options.Traces != nil {
			t.Errorf("with the fallback, got %v and the traces %v", err, options.Traces)
		}
	}
}
