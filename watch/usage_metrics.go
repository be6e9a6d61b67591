package watch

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

// metricsReader reads the metrics.k8s.io API.
type metricsReader struct{ config *rest.Config }

func (r metricsReader) read(ctx context.Context, into *cluster.Usage) ([]string, error) {
	config := rest.CopyConfig(r.config)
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
			addNodeMetrics(into, node)
		}
	}
	for options := (metav1.ListOptions{Limit: batchSize}); ; {
		pods, err := client.PodMetricses(metav1.NamespaceAll).List(ctx, options)
		if err != nil {
			return nil, explainMetricsError(err)
		}
		for i := range pods.Items {
			if pod := &pods.Items[i]; !staleSample(pod.Timestamp.Time) {
				addPodMetrics(into, pod)
			}
		}
		if options.Continue = pods.Continue; options.Continue == "" {
			return skipped, nil
		}
	}
}

func explainMetricsError(err error) error {
	switch {
	case apierrors.IsForbidden(err):
		return fmt.Errorf("the RBAC rule %s is missing: %w", rule(metricsv1beta1.GroupName, "nodes, pods", "list"), err)
	case apierrors.IsNotFound(err):
		return fmt.Errorf("the cluster does not serve %s; install metrics-server: %w", metricsv1beta1.SchemeGroupVersion, err)
	}
	return err
}

func addNodeMetrics(usage *cluster.Usage, node *metricsv1beta1.NodeMetrics) {
	usage.Nodes[node.Name] = cluster.Sample{
		At:     node.Timestamp.Add(-node.Window.Duration),
		CPU:    node.Usage.Cpu().MilliValue(),
		Memory: node.Usage.Memory().Value(),
	}
}

func addPodMetrics(usage *cluster.Usage, pod *metricsv1beta1.PodMetrics) {
	var sum cluster.PodSample
	for _, container := range pod.Containers {
		sum.CPU += container.Usage.Cpu().MilliValue()
		sum.Memory += container.Usage.Memory().Value()
	}
	usage.Pods[cluster.PodName{Namespace: pod.Namespace, Name: pod.Name}] = sum
}
