// Package usagefixture supplies usage to tests the way a cluster does: from the
// metrics API behind the real API server, and from a real Prometheus.
package usagefixture

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/reseat/reseat/test/cluster"
)

const (
	patience     = time.Minute
	groupVersion = "metrics.k8s.io/v1beta1"
	root         = "/apis/" + groupVersion
)

const registration = `
apiVersion: v1
kind: Service
metadata: {name: metrics-server, namespace: kube-system}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta1.metrics.k8s.io}
spec:
  group: metrics.k8s.io
  version: v1beta1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: metrics-server, namespace: kube-system, port: %d}
`

// Sample is a measured load.
type Sample struct {
	// CPU and Memory are quantities, such as "500m" and "1Gi". Empty is zero.
	CPU, Memory string
	// At is when the sample's window ended. Zero means at the time of each request.
	At     time.Time
	Window time.Duration
}

func (s Sample) measured() (metav1.Time, metav1.Duration, corev1.ResourceList) {
	usage := corev1.ResourceList{}
	for name, amount := range map[corev1.ResourceName]string{corev1.ResourceCPU: s.CPU, corev1.ResourceMemory: s.Memory} {
		if amount != "" {
			usage[name] = resource.MustParse(amount)
		}
	}
	if s.At.IsZero() {
		s.At = time.Now()
	}
	return metav1.NewTime(s.At), metav1.Duration{Duration: s.Window}, usage
}

// MetricsAPI stands in for metrics-server. It is safe for concurrent use.
type MetricsAPI struct {
	mu    sync.Mutex
	nodes map[string]Sample
	// pods is keyed by namespace/name.
	pods map[string]podSample
}

type podSample struct {
	Sample
	meta metav1.ObjectMeta
}

// StartMetricsAPI registers metrics.k8s.io with the cluster until the test ends, and returns once it is served.
// The cluster's Reset removes the Service that it needs, so reset first.
func StartMetricsAPI(t testing.TB, c *cluster.Cluster) *MetricsAPI {
	t.Helper()
	m := &MetricsAPI{nodes: map[string]Sample{}, pods: map[string]podSample{}}
	server := httptest.NewTLSServer(http.HandlerFunc(m.serve))
	t.Cleanup(server.Close)

	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	if err := c.Apply(ctx, fmt.Sprintf(registration, server.Listener.Addr().(*net.TCPAddr).Port)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		if _, err := c.Kubectl(ctx, "delete", "-n", "kube-system", "--ignore-not-found", "apiservice/v1beta1.metrics.k8s.io", "service/metrics-server"); err != nil {
			t.Error(err)
		}
	})
	err := cluster.Until(ctx, func(ctx context.Context) error {
		return c.Client.Discovery().RESTClient().Get().AbsPath(root, "nodes").MaxRetries(0).Do(ctx).Error()
	})
	if err != nil {
		t.Fatalf("the metrics API is not served: %v", err)
	}
	return m
}

// SetNode sets a node's sample.
func (m *MetricsAPI) SetNode(name string, sample Sample) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.nodes[name] = sample
}

// SetPod sets a pod's sample.
func (m *MetricsAPI) SetPod(namespace, name string, sample Sample) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pods[namespace+"/"+name] = podSample{sample, metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

func (m *MetricsAPI) serve(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var answer any
	switch r.URL.Path {
	case root:
		answer = metav1.APIResourceList{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: groupVersion,
			APIResources: []metav1.APIResource{
				{Name: "nodes", Kind: "NodeMetrics", Verbs: []string{"list"}},
				{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"list"}},
			},
		}
	case root + "/nodes":
		answer = m.nodeList()
	case root + "/pods":
		from, _ := strconv.Atoi(r.URL.Query().Get("continue"))
		limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
		answer = m.podList(from, limit)
	default:
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // the client may have gone
}

func (m *MetricsAPI) nodeList() metricsv1beta1.NodeMetricsList {
	list := metricsv1beta1.NodeMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: groupVersion, Kind: "NodeMetricsList"}}
	for name, sample := range m.nodes {
		at, window, usage := sample.measured()
		list.Items = append(list.Items, metricsv1beta1.NodeMetrics{ObjectMeta: metav1.ObjectMeta{Name: name}, Timestamp: at, Window: window, Usage: usage})
	}
	return list
}

func (m *MetricsAPI) podList(from, limit int) metricsv1beta1.PodMetricsList {
	list := metricsv1beta1.PodMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: groupVersion, Kind: "PodMetricsList"}}
	keys := slices.Sorted(maps.Keys(m.pods))[from:]
	if limit > 0 && len(keys) > limit {
		keys, list.Continue = keys[:limit], strconv.Itoa(from+limit)
	}
	for _, key := range keys {
		at, window, usage := m.pods[key].measured()
		list.Items = append(list.Items, metricsv1beta1.PodMetrics{
			ObjectMeta: m.pods[key].meta, Timestamp: at, Window: window,
			Containers: []metricsv1beta1.ContainerMetrics{{Name: "main", Usage: usage}},
		})
	}
	return list
}
