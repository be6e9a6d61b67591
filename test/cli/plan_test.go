package cli

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/report"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const (
	policy = `apiVersion: descheduler/v1alpha2
triggers: [{event: NodeReady, after: 0s}]
profiles:
- name: p
  pluginConfig: [{name: RemovePodsViolatingNodeTaints}, {name: RemoveDuplicates}]
  plugins: {deschedule: {enabled: [RemovePodsViolatingNodeTaints]}, balance: {enabled: [RemoveDuplicates]}}
`
	dumpKinds = "nodes,pods,namespaces,services,pdb,pvc,pv,storageclasses,csinodes,priorityclasses,deployments,replicasets,statefulsets,daemonsets,jobs,cronjobs,configmaps"
)

func TestTheControllerEvictsWhatWasPlanned(t *testing.T) {
	ctx := begin(t, policy, cluster.Node{Name: "a"}, cluster.Node{Name: "b"}, cluster.Node{Name: "c"})
	must(t, env.Create(ctx, scenario.DaemonSet("agent")))
	must(t, env.Place(ctx, "web", []string{"b", "b"}))
	must(t, env.Place(ctx, "lone", []string{"a"}, fixture.Requires(corev1.LabelHostname, "a", "b")))
	must(t, env.Place(ctx, "cache", []string{"a"}, fixture.Scratch))
	_, err := env.AwaitReady(ctx, "agent", 3)
	must(t, err)
	must(t, env.Taint(ctx, "a", "broken"))

	proxy, err := env.StartProxy(env.Access)
	must(t, err)
	defer proxy.Close()
	plan, err := ask[report.Plan](ctx, proxy.Kubeconfig, "", "plan")
	must(t, err)
	var planned, routes []string
	for _, e := range plan.Evictions {
		planned = append(planned, fmt.Sprint(e.Pod, " ", e.Name, " ", e.Destination))
		routes = append(routes, fmt.Sprint(e.Workload, " ", e.Node, ">", e.Destination))
	}
	anyOrder := cmpopts.SortSlices(strings.Compare)
	if diff := cmp.Diff([]string{"Deployment/lone a>b", "Deployment/web b>c"}, routes, anyOrder); diff != "" || len(plan.Held) != 1 {
		t.Fatalf("held %+v; evictions (-want +got):\n%s", plan.Held, diff)
	}
	_, err = ask[report.NodeExplanation](ctx, proxy.Kubeconfig, "", "explain", "node", "a")
	must(t, err)
	for _, write := range proxy.Requests(func(r cluster.Request) bool { return r.Method != http.MethodGet }) {
		t.Errorf("a write: %s %s", write.Method, write.Path)
	}

	for _, format := range []string{"yaml", "json"} {
		dump, err := env.Kubectl(ctx, "get", dumpKinds, "--all-namespaces", "-o", format)
		must(t, err)
		dumped, err := ask[report.Plan](ctx, filepath.Join(t.TempDir(), "absent"), dump, "plan", "-f", "-")
		must(t, err)
		dumped.At, dumped.Cluster.Source = plan.At, plan.Cluster.Source
		if diff := cmp.Diff(plan, dumped); diff != "" {
			t.Errorf("the plans differ (-live +%s):\n%s", format, diff)
		}
	}

	controller := startController(t)
	must(t, env.AwaitLayout(ctx, "lone", scenario.Layout{"b": 1}))
	must(t, env.AwaitLayout(ctx, "web", scenario.Layout{"b": 1, "c": 1}))
	_, err = controller.WaitFor(ctx, cluster.Message("Pod not evicted", "pod", plan.Held[0].Pod, "check", string(plan.Held[0].Refusal.Check)))
	must(t, err)
	must(t, controller.Stop(ctx))
	var evicted []string
	for _, line := range controller.Lines(cluster.Message("Evicted pod")) {
		evicted = append(evicted, fmt.Sprint(line.Field("pod"), " ", line.Field("strategy"), " ", line.Field("destination")))
	}
	if diff := cmp.Diff(planned, evicted, anyOrder); diff != "" {
		t.Errorf("(-planned +evicted):\n%s", diff)
	}
}

func TestExplainReadsABackOffFromTheLedger(t *testing.T) {
	ctx := begin(t, policy+"safety: {replacementTimeout: 2s}", cluster.Node{Name: "a"}, cluster.Node{Name: "b"})
	// No scheduler has this name, so the first replacement finds no node.
	must(t, env.Place(ctx, "web", []string{"a", "a"}, fixture.Scheduler("absent")))
	must(t, env.Taint(ctx, "a", "broken"))
	controller := startController(t)
	_, err := controller.WaitFor(ctx, cluster.Message("Evicted pod"))
	must(t, err)
	backsOff := func(ctx context.Context, flags ...string) error {
		pods, err := env.Pods(ctx, "web")
		if err != nil {
			return err
		}
		left := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "a" })
		if left < 0 {
			return fmt.Errorf("no replica is left on a: %v", scenario.LayoutOf(pods))
		}
		e, err := ask[report.PodExplanation](ctx, env.Kubeconfig, "", append([]string{"explain", "pod", pods[left].Name}, flags...)...)
		if o := e.Refusal; err == nil && (o == nil || o.Check != decision.CheckBackoff || !strings.Contains(o.Reason, "found no node") || !o.UntilTime.After(e.At)) {
			return fmt.Errorf("no back-off in: %s", e.Summary)
		}
		return err
	}
	must(t, cluster.Until(ctx, func(ctx context.Context) error { return backsOff(ctx) }))
	if err := backsOff(ctx, "--ledger="); err == nil || !strings.Contains(err.Error(), "no back-off") {
		t.Errorf("without the ledger, want no back-off; got %v", err)
	}
}

func TestThePolicyIsFoundWithFewPermissions(t *testing.T) {
	ctx := begin(t, policy, cluster.Node{Name: "a"})
	must(t, env.Apply(ctx, `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: viewer, namespace: default}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: viewer}, rules: [
  {apiGroups: [""], resources: [nodes, pods], verbs: [list]},
  {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]},
  {apiGroups: [""], resources: [configmaps], resourceNames: [reseat-policy], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: viewer},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: viewer}, subjects: [{kind: ServiceAccount, name: viewer, namespace: default}]}
`))
	viewer, err := env.ServiceAccount(ctx, "default", "viewer")
	must(t, err)
	var plan report.Plan
	must(t, cluster.Until(ctx, func(ctx context.Context) (err error) { // until the role is in force
		plan, err = ask[report.Plan](ctx, viewer.Kubeconfig, "", "plan")
		return err
	}))
	warnings := strings.Join(plan.Warnings, "\n")
	if plan.Policy.Source != "ConfigMap reseat/reseat-policy" || !strings.Contains(warnings, "the ledger reseat/reseat-ledger cannot be read") || !strings.Contains(warnings, "deployments") {
		t.Errorf("policy from %s, with the warnings:\n%s", plan.Policy.Source, warnings)
	}
}

func TestPrometheusIsQueriedOnlyForANamedPolicy(t *testing.T) {
	var queries atomic.Int32
	prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		queries.Add(1)
		fmt.Fprint(w, `{"status": "success", "data": {"resultType": "vector", "result": []}}`)
	}))
	defer prometheus.Close()
	ctx := begin(t, `apiVersion: descheduler/v1alpha2
metricsProviders: [{source: Prometheus, prometheus: {url: "`+prometheus.URL+`"}}]
profiles:
- name: p
  pluginConfig:
  - name: LowNodeUtilization
    args: {thresholds: {MetricResource: 20}, targetThresholds: {MetricResource: 70}, metricsUtilization: {source: Prometheus, prometheus: {query: load}}}
  plugins: {balance: {enabled: [LowNodeUtilization]}}
`, cluster.Node{Name: "a"})
	plan, err := ask[report.Plan](ctx, env.Kubeconfig, "", "plan")
	must(t, err)
	if queries.Load() != 0 || !strings.Contains(strings.Join(plan.Warnings, "\n"), "pass --configmap reseat/reseat-policy") {
		t.Errorf("a policy that was found made %d queries, with the warnings %q", queries.Load(), plan.Warnings)
	}
	plan, err = ask[report.Plan](ctx, env.Kubeconfig, "", "plan", "--configmap", "reseat/reseat-policy")
	must(t, err)
	if queries.Load() != 1 {
		t.Errorf("a named policy made %d queries, with the warnings %q", queries.Load(), plan.Warnings)
	}
}
