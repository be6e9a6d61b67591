package strategies

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reseat/reseat/internal/cluster"
)

// metricResource is the one resource that a Prometheus query measures.
const metricResource corev1.ResourceName = "MetricResource"

// unknownSource has no samples, so every node is skipped and none is judged by requests instead.
const unknownSource cluster.UsageSource = "unknown"

func inMetricsAPI(name corev1.ResourceName) bool {
	return name == corev1.ResourceCPU || name == corev1.ResourceMemory
}

type metricsArgs struct {
	Source        string `json:"source"`
	MetricsServer bool   `json:"metricsServer"`
	Prometheus    *struct {
		Query string `json:"query"`
	} `json:"prometheus"`
}

// source checks the block against the resources that have thresholds. With no block, load is requests,
// as it is with one that asks for nothing, such as an older release's `metricsServer: false`.
func (a *metricsArgs) source(resources []corev1.ResourceName, problems *Problems) cluster.UsageSource {
	if a == nil || *a == (metricsArgs{}) {
		return ""
	}
	const kubernetes, prometheus = "KubernetesMetrics", "Prometheus"
	path := field.NewPath("metricsUtilization")
	switch {
	case a.Source == kubernetes && a.MetricsServer:
		problems.fail(field.Forbidden(path.Child("metricsServer"), "is the old form of source: KubernetesMetrics; set only one"))
	case a.Source == kubernetes && a.Prometheus != nil:
		problems.fail(field.Forbidden(path.Child("prometheus"), "needs source: Prometheus"))
	case a.Source == kubernetes || a.MetricsServer:
		for _, name := range resources {
			if !inMetricsAPI(name) && name != corev1.ResourcePods {
				problems.warn(field.Forbidden(field.NewPath("thresholds", string(name)),
					"KubernetesMetrics measures only cpu and memory, so this resource counts by the pods' requests; upstream evicts nothing with it"))
			}
		}
		return cluster.MetricsAPI
	case a.Source != prometheus:
		problems.warn(field.NotSupported(path.Child("source"), a.Source, []string{kubernetes, prometheus}))
		return unknownSource
	case a.Prometheus == nil || a.Prometheus.Query == "":
		problems.fail(field.Required(path.Child("prometheus", "query"), "source: Prometheus needs a query"))
	case len(resources) != 1 || resources[0] != metricResource:
		problems.fail(field.Forbidden(field.NewPath("thresholds"), "with Prometheus the only key is "+string(metricResource)))
	default:
		return cluster.UsageSource(a.Prometheus.Query)
	}
	return ""
}

// meter reads load, in percent, from requests or from usage samples.
type meter struct {
	source cluster.UsageSource
	usage  *cluster.Usage
}

func newMeter(s *Scene, source cluster.UsageSource) meter {
	return meter{source, cluster.Find[*cluster.Usage](s.Cluster, cluster.KindUsage, "", string(source))}
}

// measures reports whether the node has a sample that is newer than Reseat's last move there.
func (m meter) measures(node *cluster.NodeInfo) bool {
	if m.source == "" {
		return true
	}
	if m.usage == nil {
		return false
	}
	sample, ok := m.usage.Nodes[node.Name]
	return ok && !sample.At.Before(node.Disturbed)
}

// sampled reports whether a resource's load comes from a sample. The others count by requests.
func (m meter) sampled(name corev1.ResourceName) bool {
	if m.source == cluster.MetricsAPI {
		return inMetricsAPI(name)
	}
	return m.source != "" && name == metricResource
}

func (m meter) node(node *cluster.NodeInfo, name corev1.ResourceName) float64 {
	if !m.sampled(name) {
		return percentOf(node, name, node.Load.Get(name))
	}
	sample := m.usage.Nodes[node.Name]
	if name == metricResource {
		return 100 * sample.Ratio
	}
	return percentOf(node, name, pick(name, sample.CPU, sample.Memory))
}

// pod is how much of a resource the pod takes; 0 if it has no sample.
func (m meter) pod(pod *cluster.Pod, name corev1.ResourceName) int64 {
	if !m.sampled(name) {
		return pod.Room().Get(name)
	}
	if m.usage == nil {
		return 0
	}
	sample := m.usage.Pods[cluster.PodKeyOf(pod.Namespace, pod.Name)]
	return pick(name, sample.CPU, sample.Memory)
}

func pick(name corev1.ResourceName, cpu, memory int64) int64 {
	if name == corev1.ResourceCPU {
		return cpu
	}
	return memory
}
