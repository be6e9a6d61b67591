package cluster_test

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/reseat/reseat/test/cluster"
)

func startProxy(t *testing.T, c *cluster.Cluster) *cluster.Proxy {
	t.Helper()
	proxy, err := c.StartProxy(c.Access)
	must(t, err)
	t.Cleanup(proxy.Close)
	return proxy
}

func TestProxyFaults(t *testing.T) {
	ctx, c := emptyCluster(t, "a")
	deploy(ctx, t, c, 1)
	victim := awaitPods(ctx, t, c, 1, ready)[0].Name
	proxy := startProxy(t, c)
	evict := func(ctx context.Context) error {
		return proxy.Client.CoreV1().Pods("default").EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: victim}})
	}

	proxy.Intercept(cluster.Request.IsEviction, 1, cluster.Reply(apierrors.NewTooManyRequests("busy", 0)))
	if err := evict(ctx); !apierrors.IsTooManyRequests(err) {
		t.Errorf("Reply: got %v, want 429", err)
	}

	remove := proxy.Intercept(cluster.Request.IsEviction, -1, cluster.Hang)
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if err := evict(brief); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("Hang: got %v, want a time-out", err)
	}
	remove()

	proxy.Intercept(cluster.Request.IsEviction, 1, cluster.DropReply)
	if err := evict(ctx); err == nil {
		t.Error("DropReply: the client got an answer")
	}
	awaitPods(ctx, t, c, 0, func(pod corev1.Pod) bool { return pod.Name == victim })

	var statuses []int
	for _, request := range proxy.Requests(cluster.Request.IsEviction) {
		statuses = append(statuses, request.Status)
	}
	if diff := cmp.Diff([]int{0, 0, http.StatusCreated}, statuses); diff != "" {
		t.Errorf("the API server's answers (-want +got):\n%s", diff)
	}
}

func TestProxyCutsAndRestores(t *testing.T) {
	ctx, c := emptyCluster(t)
	proxy := startProxy(t, c)
	nodes := proxy.Client.CoreV1().Nodes()
	open, err := nodes.Watch(ctx, metav1.ListOptions{ResourceVersion: "0"})
	must(t, err)

	proxy.Cut()
	for event := range open.ResultChan() {
		t.Logf("the watch is ending: %s", event.Type)
	}
	must(t, ctx.Err())
	if _, err := nodes.List(ctx, metav1.ListOptions{}); err == nil {
		t.Error("a list passed the cut")
	}

	proxy.Restore()
	_, err = nodes.List(ctx, metav1.ListOptions{})
	must(t, err)
}

func TestProxyExpiresAFrozenWatch(t *testing.T) {
	ctx, c := emptyCluster(t)
	proxy := startProxy(t, c)
	nodes := proxy.Client.CoreV1().Nodes()
	list, err := nodes.List(ctx, metav1.ListOptions{})
	must(t, err)
	resume := func() <-chan watch.Event {
		w, err := nodes.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
		must(t, err)
		t.Cleanup(w.Stop)
		return w.ResultChan()
	}

	events := resume()
	proxy.FreezeWatches()
	must(t, c.AddNode(ctx, cluster.Node{Name: "a"}))
	proxy.ExpireWatches()
	for event := range events {
		t.Errorf("the frozen watch delivered %s", event.Type)
	}
	if event := <-resume(); event.Type != watch.Error || !apierrors.IsResourceExpired(apierrors.FromObject(event.Object)) {
		t.Errorf("resuming gave %v, want 410", event)
	}
	if event := <-resume(); event.Type != watch.Added {
		t.Errorf("the next watch gave %v, want the new node", event)
	}
}
