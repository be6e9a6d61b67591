package engine_test

import (
	"slices"
	"testing"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
)

const low70 = "LowNodeUtilization {thresholds: {cpu: 20}, targetThresholds: {cpu: 70}}"

// thirds is an app whose pods each take 30% of a node.
func thirds(name, nodes string, options ...f.PodOption) f.Objects {
	return f.App(name, nodes, append([]f.PodOption{f.CPU("1200m")}, options...)...)
}

func TestAReceiverMustFitThePod(t *testing.T) {
	on := []string{low70}
	workers := func(options ...f.PodOption) f.Objects {
		return slices.Concat(f.Nodes("a b"), thirds("web", "a a a", options...), f.App("api", "b", f.CPU("1600m")))
	}
	const none = "no available node below 20% cpu (`thresholds`) could run the pod"
	checkStates(t, []state{
		{"a control-plane node", on, []f.Objects{workers(), f.Nodes("m", f.Tainted("node-role.kubernetes.io/control-plane"))}, "", "a=3", "web-0", none},
		{"a node that is too small", on, []f.Objects{workers(), f.Nodes("m", f.Cores("1"))}, "", "a=3", "web-0", none},
		{"a node with a pod to avoid", on, []f.Objects{workers(f.Avoids("db", host)), f.Nodes("m"), f.App("db", "m")},
			"", "a=3", "web-0", "fits none of the nodes that are below 20% cpu"},
		{"control: for the replica that tolerates it", on, []f.Objects{workers(onlyReplicas("2", f.Tolerates("pool"))), f.Nodes("m", f.Tainted("pool"))}, "web-2", "a=2 m=1", "", ""},
		{"numberOfNodes counts those alone", []string{"LowNodeUtilization {thresholds: {cpu: 20}, targetThresholds: {cpu: 70}, numberOfNodes: 1}"},
			[]f.Objects{workers(), f.Nodes("c"), f.Nodes("m", f.Tainted("pool"))}, "", "a=3", "web-0", "only 1 could run the pod"},
	})
}

func TestAReceiverIsFilledToItsTarget(t *testing.T) {
	checkStates(t, []state{
		{"from two nodes", []string{low70}, []f.Objects{f.Nodes("a b new"), thirds("api", "a a a"), thirds("web", "b b b")}, "api-0 web-0", "b=2 new=1", "", ""},
		{"from one, a pod at a time", []string{low70}, []f.Objects{f.Nodes("a new"), f.App("web", repeat("a", 4), f.CPU("1"))}, "web-0 web-1", "a=2 new=2", "", ""},
		{"around the mean", []string{"LowNodeUtilization {useDeviationThresholds: true, thresholds: {cpu: 40}, targetThresholds: {cpu: 10}}"},
			[]f.Objects{f.Nodes("a b new"), thirds("api", "a a a"), thirds("web", "b b b")}, "api-0 web-0", "b=2 new=1", "", ""},
		{"and no further", []string{low70}, []f.Objects{f.Nodes("a b c new"), thirds("api", "a a a"), thirds("db", "b b b"), thirds("web", "c c c")},
			"api-0 db-0", "c=3", "", ""},
		{"control: a node that was never underutilized", []string{low70}, []f.Objects{f.Nodes("a b"), thirds("web", "a a a b")},
			"", "a=3 b=1", "web-0", "no available node is below 20% cpu"},
	})
	for wait, want := range map[time.Duration]string{5 * time.Minute: "api-0 web-0", time.Hour: "api-0"} {
		t.Run("a node overloaded "+wait.String()+" later", func(t *testing.T) {
			r := newEnv(t, f.Policy(low70), f.Nodes("a b new"), thirds("api", "a a a"), thirds("db", "b", f.Scratch), f.App("cache", "b", f.Scratch, f.CPU("1200m")))
			r.run(wait)
			r.apply(thirds("web", "b")...)
			r.run(time.Hour)
			r.expectEvicted(want)
		})
	}
}

func TestAReceiverGoesOnWithItsNextUsageSample(t *testing.T) {
	p := f.Policy("LowNodeUtilization {thresholds: {cpu: 20}, targetThresholds: {cpu: 70}, metricsUtilization: {source: KubernetesMetrics}}",
		"metricsProviders: [{source: KubernetesMetrics}]")
	r := newEnv(t, p, f.Nodes("a b new"), thirds("api", "a a a"), thirds("web", "b b b"))
	// Each pod uses what it requests. A node that a move has disturbed is unmeasured until the next sample.
	sample := func() {
		usage := &cluster.Usage{Source: cluster.MetricsAPI, Nodes: map[string]cluster.Sample{}, Pods: map[cluster.PodKey]cluster.PodSample{}}
		for _, node := range r.FakeCluster.Objects().Nodes() {
			usage.Nodes[node.Name] = cluster.Sample{At: r.clock.Now(), CPU: node.Load.CPU}
			for _, pod := range node.Pods {
				usage.Pods[cluster.PodKeyOf(pod.Namespace, pod.Name)] = cluster.PodSample{CPU: pod.Requests.CPU}
			}
		}
		r.FakeCluster.Apply(usage)
		r.run(3 * time.Minute)
	}
	sample()
	r.expectEvicted("api-0")
	sample()
	r.expectEvicted("api-0 web-0")
}

func TestANodeIsNotRatedByAResourceThatItLacks(t *testing.T) {
	nodes := slices.Concat(f.Nodes("g1 g2", hasGPUs("8")), f.Nodes("c1 c2"), f.App("train", "g2", usesGPUs("6")))
	checkStates(t, []state{
		{"a threshold on GPUs alone", []string{"HighNodeUtilization {thresholds: {" + gpu + ": 30}}"},
			[]f.Objects{nodes, f.App("api", "c1 c2", f.CPU("3")), f.App("web", "g1", usesGPUs("1"))}, "web-0", "g2=1", "api-0", "node c1 has no allocatable " + gpu},
		{"with one on CPU, plain nodes go by that", []string{"HighNodeUtilization {thresholds: {cpu: 30, " + gpu + ": 30}}"},
			[]f.Objects{nodes, f.App("api", "c2 g1", f.CPU("2")), f.App("web", "c1")}, "web-0", "g2=1", "", ""},
		{"a node whose GPUs have gone missing", []string{"HighNodeUtilization {thresholds: {cpu: 30, " + gpu + ": 30}}"},
			[]f.Objects{nodes, f.App("api", "c2 g1", f.CPU("2")), f.App("web", "c1", usesGPUs("1"))}, "", "c1=1", "web-0", "cannot rate it"},
		{"a plain node is no receiver", []string{"LowNodeUtilization {thresholds: {" + gpu + ": 20}, targetThresholds: {" + gpu + ": 80}}"},
			[]f.Objects{nodes, f.App("web", "g2", usesGPUs("1")), f.App("api", "g1", usesGPUs("3"))}, "", "g2=1", "web-0", "no available node is below 20% " + gpu},
	})
}
