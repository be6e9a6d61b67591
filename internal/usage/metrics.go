package usage

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"

	"github.com/reseat/reseat/internal/cluster"
)

const pageSize = 500

// metricsReader reads the metrics.k8s.io API.
type metricsReader struct{ server *rest.Config }

func (r metricsReader) read(ctx context.Context, into *cluster.Usage) ([]string, error) {
	config := rest.CopyConfig(r.server)
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	client, err := metricsclient.NewForConfig(config) // client-go keeps the connection for the next poll
	if err != nil {
		return nil, err
	}
	nodes, err := client.NodeMetricses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, explainMetricsError(err)
	}
	var skipped []string
	for i := range nodes.Items {
		if node := &nodes.Items[i]; staleSample(node.Timestamp.Time) {
			skipped = append(skipped, fmt.Sprintf("node %s was last measured at %s", node.Name, node.Timestamp.UTC().Format(time.RFC3339)))
		} else {
			AddNodeMetrics(into, node)
		}
	}
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		if options.Continue, err = readPods(ctx, client.RESTClient(), options, into); err != nil {
			return nil, explainMetricsError(err)
		}
		if options.Continue == "" {
			return skipped, nil
		}
	}
}

func explainMetricsError(err error) error {
	switch {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("the RBAC rule {apiGroups: [%q], resources: [nodes, pods], verbs: [list]} is missing: %w", metricsv1beta1.GroupName, err)
	case apierrors.IsNotFound(err):
		return fmt.Errorf("the cluster does not serve %s; install metrics-server: %w", metricsv1beta1.SchemeGroupVersion, err)
	}
	return err
}

// AddNodeMetrics records a node's sample, dated from the start of its window.
func AddNodeMetrics(usage *cluster.Usage, node *metricsv1beta1.NodeMetrics) {
	usage.Nodes[node.Name] = cluster.Sample{
		At:     node.Timestamp.Add(-node.Window.Duration),
		CPU:    node.Usage.Cpu().MilliValue(),
		Memory: node.Usage.Memory().Value(),
	}
}

// AddPodMetrics records the sum of a pod's containers.
func AddPodMetrics(usage *cluster.Usage, pod *metricsv1beta1.PodMetrics) {
	var sum cluster.PodSample
	for _, container := range pod.Containers {
		sum.CPU += container.Usage.Cpu().MilliValue()
		sum.Memory += container.Usage.Memory().Value()
	}
	usage.Pods[cluster.PodKeyOf(pod.Namespace, pod.Name)] = sum
}
