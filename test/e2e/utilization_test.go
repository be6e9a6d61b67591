package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/io/usagefixture"
	"github.com/reseat/reseat/test/scenario"
)

const lowAndHigh text = `apiVersion: descheduler/v1alpha1
kind: DeschedulerPolicy
strategies:
  LowNodeUtilization:
    enabled: true
    params:
      nodeResourceUtilizationThresholds:
        thresholds: {cpu: 60, memory: 60, pods: 70}
        targetThresholds: {cpu: 80, memory: 80, pods: 80}
  HighNodeUtilization:
    enabled: true
    params:
      nodeResourceUtilizationThresholds:
        thresholds: {cpu: 60, memory: 60, pods: 70}
  RemoveDuplicates: {enabled: true}
  RemovePodsViolatingInterPodAntiAffinity: {enabled: true}
  RemovePodsViolatingNodeAffinity:
    enabled: true
    params: {nodeAffinityType: [requiredDuringSchedulingIgnoredDuringExecution]}
  RemovePodsViolatingNodeTaints: {enabled: true}
` + noWaits

func TestEverythingUnderutilized(t *testing.T) {
	s := begin(t, steady, "a", "b", "c", "d")
	s.InstallWith(scenario.Consolidation)
	apps := []string{"web", "api", "jobs"}
	for _, app := range apps {
		s.Place(app, layout{"a": 1, "b": 1, "c": 1, "d": 1}, fixture.Requests("330m", "1Gi"))
	}
	r := s.start(lowAndHigh)

	emptied := r.AwaitCount(2, "Node emptied")
	if second := r.AwaitCount(2, "Consolidating node")[1]; second.Index < emptied[0].Index {
		t.Errorf("a second node was begun before the first was empty: %s", second.Text)
	}
	empty := []string{emptied[0].Field("node"), emptied[1].Field("node")}
	for _, app := range apps {
		for node := range scenario.LayoutOf(s.AwaitReady(app, 4)) {
			if slices.Contains(empty, node) {
				t.Errorf("%s still runs on node %s", app, node)
			}
		}
	}
	r.WantRest(lowAndHigh)
	for _, node := range s.Nodes() {
		if got, want := scenario.HasTaint(&node, "reseat/consolidating"), slices.Contains(empty, node.Name); got != want {
			t.Errorf("node %s: tainted is %t, want %t", node.Name, got, want)
		}
	}
	r.WantCount(3, "Evicted pod", "node", empty[0], "strategy", "HighNodeUtilization")
	r.WantCount(3, "Evicted pod", "node", empty[1], "strategy", "HighNodeUtilization")
	r.WantCount(2, "Consolidating node")
	r.WantCount(0, "Consolidation lifted")
	r.WantCount(0, "Pod replaced", "helped", "false")
}

func TestUsageFromTheMetricsAPI(t *testing.T) {
	s := begin(t, steady, "hot", "cold", "unmeasured")
	pods := s.Place("web", layout{"hot": 4})["hot"]
	// By its requests, this node would be overloaded too.
	s.Place("batch", layout{"unmeasured": 2}, fixture.Requests("1700m", "4Gi"))
	metrics := usagefixture.StartMetricsAPI(t, s.Cluster)
	metrics.SetNode("hot", usagefixture.Sample{CPU: "3400m"})
	metrics.SetNode("cold", usagefixture.Sample{CPU: "100m"})
	for _, pod := range pods {
		metrics.SetPod(scenario.Namespace, scenario.Bare(pod), usagefixture.Sample{CPU: "800m"})
	}

	r := s.start(policy{
		strategy: lowUsage, top: "metricsProviders: [{source: KubernetesMetrics}]",
		args: "metricsUtilization: {source: KubernetesMetrics}, thresholds: {cpu: 30}, targetThresholds: {cpu: 70}",
	})
	r.WantWords(r.Await("Evicted pod", "node", "hot", "destination", "cold"), "reason", "overloaded", "85%")
	metrics.SetNode("hot", usagefixture.Sample{CPU: "2600m"})
	r.Await("Pod replaced", "node", "cold", "helped", "true")
	s.AwaitLayout("web", layout{"hot": 3, "cold": 1})
	r.WantEvictedAmong(1, pods)
}

func TestUsageFromPrometheus(t *testing.T) {
	s := begin(t, steady, "hot", "cold")
	prometheus := usagefixture.StartPrometheus(t)
	pods := s.Place("web", layout{"hot": 4})["hot"]
	prometheus.SetLoad(t, "hot", 0.9)
	prometheus.SetLoad(t, "cold", 0.1)

	p := policy{
		strategy: lowUsage, top: fmt.Sprintf("metricsProviders: [{source: Prometheus, prometheus: {url: %q}}]", prometheus.URL),
		args: "metricsUtilization: {source: Prometheus, prometheus: {query: " + usagefixture.Query + "}}, " +
			"thresholds: {MetricResource: 30}, targetThresholds: {MetricResource: 70}",
	}
	r := s.start(p)
	r.WantWords(r.Await("Evicted pod", "node", "hot", "destination", "cold"), "reason", "overloaded", "90%")
	r.Await("Pod replaced", "node", "cold", "helped", "true")
	// The load does not show the eviction yet, so it is no reason for another.
	r.WantRest(p)
	r.WantEvictedAmong(1, pods)
}
