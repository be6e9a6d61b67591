package survey

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"

	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/report"
)

func usagePolicy(provider, source, resource string) string {
	return fmt.Sprintf(`apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
metricsProviders: [%s]
profiles:
  - name: p
    plugins: {balance: {enabled: [LowNodeUtilization]}}
    pluginConfig: [{name: LowNodeUtilization, args: {metricsUtilization: %s, thresholds: {%s: 20}, targetThresholds: {%[3]s: 50}}}]
`, provider, source, resource)
}

func prometheusPolicy(url string) string {
	provider := fmt.Sprintf("{source: Prometheus, prometheus: {url: %q, authToken: {secretReference: {namespace: r, name: token}}}}", url)
	return usagePolicy(provider, "{source: Prometheus, prometheus: {query: load}}", "MetricResource")
}

// emptyList answers a list of any built-in resource.
func emptyList(path string) any {
	for kind := range scheme.Scheme.AllKnownTypes() {
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		if version := kind.GroupVersion().String(); strings.HasSuffix(path, version+"/"+resource.Resource) && (kind.Group == "") == strings.HasPrefix(path, "/api/") {
			return metav1.TypeMeta{APIVersion: version, Kind: kind.Kind + "List"}
		}
	}
	return nil
}

func TestPrometheusAndItsSecretAreReadOnlyForANamedPolicy(t *testing.T) {
	var queried, secretRead atomic.Bool
	prometheus := serve(t, func(*http.Request) (any, int) {
		queried.Store(true)
		return json.RawMessage(`{"status": "success", "data": {"resultType": "vector", "result": []}}`), http.StatusOK
	})
	installed := configMap("r/reseat-policy", prometheusPolicy(prometheus.Config.Host))
	connection := serve(t, func(r *http.Request) (any, int) {
		switch path := r.URL.Path; {
		case r.Method != http.MethodGet:
			t.Errorf("the survey sent %s %s", r.Method, path)
		case strings.HasSuffix(path, "/secrets/token"):
			secretRead.Store(true)
			return &corev1.Secret{Data: map[string][]byte{"prometheusAuthToken": []byte("test")}}, http.StatusOK
		case strings.HasSuffix(path, "/configmaps"):
			return &corev1.ConfigMapList{Items: []corev1.ConfigMap{*installed}}, http.StatusOK
		case strings.HasSuffix(path, "/reseat-policy"):
			return installed, http.StatusOK
		case strings.HasSuffix(path, "/reseat-ledger"):
			return nil, http.StatusNotFound
		}
		return emptyList(r.URL.Path), http.StatusOK
	})
	for name, request := range map[string]Request{
		"found": {}, "named": {ConfigMap: nameOf(installed)}, "a file": {PolicyFile: policyFile(t, installed.Data[policy.ConfigMapKey])},
	} {
		t.Run(name, func(t *testing.T) {
			in, err := Cluster(t.Context(), connection, request)
			if err != nil {
				t.Fatal(err)
			}
			allowed := name != "found"
			equal(t, []bool{allowed, allowed}, []bool{queried.Swap(false), secretRead.Swap(false)})
			equal(t, !allowed, strings.Contains(fmt.Sprint(in.Warnings), "pass --configmap r/reseat-policy"))
		})
	}
}

func readDump(t *testing.T, text string, pods ...*corev1.Pod) *report.Input {
	items := []any{configMap("r/reseat-policy", text), &corev1.Node{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}, ObjectMeta: metav1.ObjectMeta{Name: "a"}}}
	for _, pod := range pods {
		pod.APIVersion, pod.Kind = "v1", "Pod"
		items = append(items, pod)
	}
	list, err := json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
	equal(t, nil, err)
	in, err := Dumps(t.Context(), []string{"-"}, strings.NewReader(string(list)), Request{})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestADumpWarnsOfTheUsageThatItLacks(t *testing.T) {
	prometheus := serve(t, func(*http.Request) (any, int) {
		t.Error("Prometheus was queried for a dump")
		return nil, http.StatusNotFound
	})
	for want, text := range map[string]string{
		"a dump has no Prometheus samples": prometheusPolicy(prometheus.Config.Host),
		"the dump has no usage metrics":    usagePolicy("{source: KubernetesMetrics}", "{source: KubernetesMetrics}", "cpu"),
	} {
		in := readDump(t, text, f.Pod("p", "a"))
		says(t, in.Warnings, want)
		equal(t, "standard input", in.ClusterFrom)
	}
}

func TestTheControllersPodIsKnownOnlyWhenItIsAlone(t *testing.T) {
	controller := func(name string, options ...f.PodOption) *corev1.Pod {
		return f.Pod(name, "a", append([]f.PodOption{f.In("r"), f.Label(nameLabel, "reseat")}, options...)...)
	}
	alone := readDump(t, validPolicy, controller("one"), controller("failed", f.Phase(corev1.PodFailed)), controller("far", f.In("x")), f.Pod("p", "a", f.In("r")))
	equal(t, named("r/one"), alone.Settings.Self)
	equal(t, types.NamespacedName{}, readDump(t, validPolicy, controller("one"), controller("two")).Settings.Self)
}
