package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
)

// evictions notes when a watch first shows each evicted pod as terminating. It is the one clock for all contenders.
type evictions struct {
	mu   sync.Mutex
	seen map[types.UID]eviction
	// news is signalled after each addition, and closed when the watch has ended.
	news chan struct{}
}

type eviction struct {
	slot int
	at   time.Time
}

// watchFrom starts a watch that resumes by itself.
func watchFrom(ctx context.Context, version string, open cache.WatchFuncWithContext) (*watchtools.RetryWatcher, error) {
	return watchtools.NewRetryWatcherWithContext(ctx, version, &cache.ListWatch{WatchFuncWithContext: open})
}

func watchEvictions(ctx context.Context, client kubernetes.Interface) (*evictions, error) {
	pods := client.CoreV1().Pods(metav1.NamespaceAll)
	list, err := pods.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return nil, err
	}
	watcher, err := watchFrom(ctx, list.ResourceVersion, pods.Watch)
	if err != nil {
		return nil, err
	}
	e := &evictions{seen: map[types.UID]eviction{}, news: make(chan struct{}, 1)}
	go func() {
		defer close(e.news)
		for event := range watcher.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok && event.Type == watch.Modified {
				e.note(pod, time.Now())
			}
		}
	}()
	return e, nil
}

func (e *evictions) note(pod *corev1.Pod, now time.Time) {
	evicted := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.DisruptionTarget })
	slot, err := strconv.Atoi(pod.Annotations[slotAnnotation])
	if !evicted || pod.DeletionTimestamp == nil || err != nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if _, known := e.seen[pod.UID]; !known {
		e.seen[pod.UID] = eviction{slot, now}
	}
	select {
	case e.news <- struct{}{}:
	default:
	}
}

// await waits until all of the pods are evicted, and returns when the first was.
func (e *evictions) await(ctx context.Context, pods []types.UID) (time.Time, error) {
	for {
		times := e.timesOf(pods)
		if len(times) == len(pods) {
			return slices.MinFunc(times, time.Time.Compare), nil
		}
		select {
		case _, open := <-e.news:
			if !open {
				return time.Time{}, fmt.Errorf("the watch on pods ended after %d of %d evictions", len(times), len(pods))
			}
		case <-ctx.Done():
			return time.Time{}, fmt.Errorf("%d of %d pods were evicted: %w", len(times), len(pods), context.Cause(ctx))
		}
	}
}

func (e *evictions) timesOf(pods []types.UID) []time.Time {
	e.mu.Lock()
	defer e.mu.Unlock()
	var times []time.Time
	for _, uid := range pods {
		if seen, ok := e.seen[uid]; ok {
			times = append(times, seen.at)
		}
	}
	return times
}

// take returns the evictions so far, and forgets them.
func (e *evictions) take() map[types.UID]eviction {
	e.mu.Lock()
	defer e.mu.Unlock()
	taken := e.seen
	e.seen = map[types.UID]eviction{}
	return taken
}
