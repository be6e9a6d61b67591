package scenario

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/reseat/reseat/test/cluster"
)

// Layout counts pods per node. Pods with no node count under "".
type Layout map[string]int

// LayoutOf counts these pods.
func LayoutOf(pods []corev1.Pod) Layout {
	layout := Layout{}
	for i := range pods {
		layout[pods[i].Spec.NodeName]++
	}
	return layout
}

// IsReady tells whether a pod is Ready and not terminating.
func IsReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// IsUnschedulable tells whether the scheduler has tried a pod and found no node.
func IsUnschedulable(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
	})
}

// Pods returns a workload's pods that are not terminating, by name.
func (e Environment) Pods(ctx context.Context, app string) ([]corev1.Pod, error) {
	list, err := e.Client.CoreV1().Pods(e.namespace()).List(ctx, metav1.ListOptions{LabelSelector: AppLabel + "=" + app})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil }), nil
}

// AwaitReady waits until a workload has exactly n pods, all Ready, and returns them.
func (e Environment) AwaitReady(ctx context.Context, app string, n int) (pods []corev1.Pod, err error) {
	err = cluster.Until(ctx, func(ctx context.Context) error {
		if pods, err = e.readyPods(ctx, app); err == nil && len(pods) != n {
			return fmt.Errorf("%s is at %v, want %d pods", app, LayoutOf(pods), n)
		}
		return err
	})
	return pods, err
}

// AwaitLayout waits until a workload's pods are all Ready, and laid out like this.
func (e Environment) AwaitLayout(ctx context.Context, app string, want Layout) error {
	return cluster.Until(ctx, func(ctx context.Context) error {
		pods, err := e.readyPods(ctx, app)
		if got := LayoutOf(pods); err == nil && !maps.Equal(got, want) {
			return fmt.Errorf("%s is at %v, want %v", app, got, want)
		}
		return err
	})
}

// readyPods fails unless all are Ready.
func (e Environment) readyPods(ctx context.Context, app string) ([]corev1.Pod, error) {
	pods, err := e.Pods(ctx, app)
	for i := range pods {
		if !IsReady(&pods[i]) {
			return nil, fmt.Errorf("%s is at %v, and %s is not Ready", app, LayoutOf(pods), pods[i].Name)
		}
	}
	return pods, err
}

// WatchReady follows every change to a workload's pods until the context ends. lowest gives the fewest that were
// Ready at one time so far.
func (e Environment) WatchReady(ctx context.Context, app string) (lowest func() int, err error) {
	pods, selector := e.Client.CoreV1().Pods(e.namespace()), AppLabel+"="+app
	list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	ready := map[types.UID]bool{}
	for i := range list.Items {
		if IsReady(&list.Items[i]) {
			ready[list.Items[i].UID] = true
		}
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = selector
			return pods.Watch(ctx, options)
		},
	})
	if err != nil {
		return nil, err
	}
	var fewest atomic.Int64
	fewest.Store(int64(len(ready)))
	go func() {
		for event := range watcher.ResultChan() {
			pod, ok := event.Object.(*corev1.Pod)
			switch {
			case !ok:
				fewest.Store(-1) // changes were lost, so no bound is proven
			case event.Type != watch.Deleted && IsReady(pod):
				ready[pod.UID] = true
			default:
				delete(ready, pod.UID)
				fewest.Store(min(fewest.Load(), int64(len(ready))))
			}
		}
	}()
	return func() int { return int(fewest.Load()) }, nil
}
