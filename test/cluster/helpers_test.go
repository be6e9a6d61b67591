package cluster_test

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
)

var (
	shared      *cluster.Cluster
	startShared = sync.OnceValue(func() (err error) {
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
		defer cancel()
		shared, err = cluster.Start(ctx, cluster.Options{})
		return err
	})
)

func TestMain(m *testing.M) {
	code := m.Run()
	if shared != nil {
		if err := shared.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}

// emptyCluster returns the shared cluster with the given nodes and nothing else, and a context for one test.
func emptyCluster(t *testing.T, nodes ...string) (context.Context, *cluster.Cluster) {
	t.Helper()
	must(t, startShared())
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	must(t, shared.Reset(ctx))
	for _, name := range nodes {
		must(t, shared.AddNode(ctx, cluster.Node{Name: name}))
	}
	return ctx, shared
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// deploy makes the Deployment "web" in the default namespace.
func deploy(ctx context.Context, t *testing.T, c *cluster.Cluster, replicas int) {
	t.Helper()
	_, err := c.Kubectl(ctx, "create", "deployment", "web", "--image=web", fmt.Sprintf("--replicas=%d", replicas))
	must(t, err)
}

// awaitPods waits until exactly n pods of the default namespace match, and returns them.
func awaitPods(ctx context.Context, t *testing.T, c *cluster.Cluster, n int, matches func(corev1.Pod) bool) []corev1.Pod {
	t.Helper()
	var pods []corev1.Pod
	must(t, cluster.Until(ctx, func(ctx context.Context) error {
		list, err := c.Client.CoreV1().Pods("default").List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		pods = nil
		for _, pod := range list.Items {
			if matches(pod) {
				pods = append(pods, pod)
			}
		}
		if len(pods) != n {
			return fmt.Errorf("%d of %d pods match, want %d", len(pods), len(list.Items), n)
		}
		return nil
	}))
	return pods
}

func ready(pod corev1.Pod) bool {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.Status == corev1.ConditionTrue && !terminating(pod)
		}
	}
	return false
}

func terminating(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }

func awaitNode(ctx context.Context, t *testing.T, c *cluster.Cluster, name string, want corev1.ConditionStatus) {
	t.Helper()
	must(t, cluster.Until(ctx, func(ctx context.Context) error {
		node, err := c.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, condition := range node.Status.Conditions {
			if condition.Type == corev1.NodeReady && condition.Status == want {
				return nil
			}
		}
		return fmt.Errorf("node %s has conditions %v, want Ready %s", name, node.Status.Conditions, want)
	}))
}
