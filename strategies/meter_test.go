package strategies_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/strategies"
)

func TestExtendedResourceCountsByRequestsBesideUsage(t *testing.T) {
	const gpu = "example.com/gpu"
	withGPUs := func(n *corev1.Node) { n.Status.Allocatable[gpu] = resource.MustParse("2") }
	takesGPU := func(p *corev1.Pod) {
		p.Spec.Containers[0].Resources.Requests = corev1.ResourceList{gpu: resource.MustParse("1")}
	}
	p := f.Policy("LowNodeUtilization {thresholds: {cpu: 20, example.com/gpu: 20}, targetThresholds: {cpu: 60, example.com/gpu: 60}, metricsUtilization: {source: KubernetesMetrics}}",
		"metricsProviders: [{source: KubernetesMetrics}]")
	scene := &strategies.Scene{Cluster: f.Cluster(f.Nodes("full idle busy", withGPUs), f.App("train", "full full", takesGPU)), Now: f.Now(), Nodes: p.NodeSelector}
	scene.Cluster.Apply(&cluster.Usage{Source: cluster.MetricsAPI, Nodes: map[string]cluster.Sample{
		"full": {At: f.Now()}, "idle": {At: f.Now(), Memory: 1 << 30}, "busy": {At: f.Now(), CPU: 3900},
	}}, f.Now())
	levelOf := p.Strategies[0].Strategy.(strategies.Gauge).Classifier(scene)
	for node, want := range map[string]strategies.Level{"full": strategies.Over, "idle": strategies.Under, "busy": strategies.Over} {
		if got := levelOf(scene.Cluster.Node(node)); got != want {
			t.Errorf("node %s is at level %v, want %v", node, got, want)
		}
	}
}
