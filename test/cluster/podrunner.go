package cluster

import (
	"context"
	"fmt"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
)

const (
	podWorkers = 8
	retryDelay = 100 * time.Millisecond
)

// podRunner starts and ends the pods of every running kubelet.
type podRunner struct {
	kubelets *kubelets
	pods     cache.Store
	queue    workqueue.TypedDelayingInterface[podTask]
	halt     func()
	// addresses counts the pod IPs that were given out.
	addresses atomic.Uint32
}

// podTask tells a pod's start from its end, and from a namesake's, so that each waits for its own delay.
type podTask struct {
	key         string
	uid         types.UID
	terminating bool
}

func taskFor(pod *corev1.Pod) podTask {
	return podTask{key: cache.MetaObjectToName(pod).String(), uid: pod.UID, terminating: pod.DeletionTimestamp != nil}
}

// listsOnly keeps an informer from trying a streaming list first, which not every etcd supports.
type listsOnly struct{ *cache.ListWatch }

func (listsOnly) IsWatchListSemanticsUnSupported() bool { return true }

func startPodRunner(ctx context.Context, kubelets *kubelets) (*podRunner, error) {
	r := &podRunner{kubelets: kubelets, queue: workqueue.NewTypedDelayingQueue[podTask]()}
	client := kubelets.client.CoreV1().RESTClient()
	var podInformer cache.Controller
	r.pods, podInformer = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: listsOnly{cache.NewListWatchFromClient(client, "pods", "", fields.OneTermNotEqualSelector("spec.nodeName", ""))},
		ObjectType:    &corev1.Pod{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(pod any) { r.enqueue(pod.(*corev1.Pod)) },
			UpdateFunc: func(_, pod any) { r.enqueue(pod.(*corev1.Pod)) },
		},
	})
	_, nodeInformer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: listsOnly{cache.NewListWatchFromClient(client, "nodes", "", fields.Everything())},
		ObjectType:    &corev1.Node{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(node any) { kubelets.nodeChanged(node.(*corev1.Node)) },
			UpdateFunc: func(_, node any) { kubelets.nodeChanged(node.(*corev1.Node)) },
			DeleteFunc: func(node any) {
				if missed, ok := node.(cache.DeletedFinalStateUnknown); ok {
					node = missed.Obj
				}
				kubelets.nodeDeleted(node.(*corev1.Node))
			},
		},
	})
	r.halt = background(func(ctx context.Context) {
		var group sync.WaitGroup
		group.Go(func() { podInformer.RunWithContext(ctx) })
		group.Go(func() { nodeInformer.RunWithContext(ctx) })
		for range podWorkers {
			group.Go(func() { r.work(ctx) })
		}
		<-ctx.Done()
		r.queue.ShutDown()
		group.Wait()
	})
	if !cache.WaitForCacheSync(ctx.Done(), podInformer.HasSynced, nodeInformer.HasSynced) {
		r.halt()
		return nil, fmt.Errorf("the kubelets could not list pods and nodes: %w", context.Cause(ctx))
	}
	return r, nil
}

func (r *podRunner) enqueue(pod *corev1.Pod) {
	switch {
	case pod.DeletionTimestamp != nil:
		r.queue.AddAfter(taskFor(pod), r.kubelets.options.PodStopDelay)
	case pod.Status.StartTime == nil:
		r.queue.AddAfter(taskFor(pod), r.kubelets.options.PodStartDelay)
	default:
		r.queue.Add(taskFor(pod))
	}
}

func (r *podRunner) revisit(matches func(*corev1.Pod) bool) {
	for _, object := range r.pods.List() {
		if pod := object.(*corev1.Pod); matches(pod) {
			r.enqueue(pod)
		}
	}
}

func (r *podRunner) work(ctx context.Context) {
	for {
		task, shutDown := r.queue.Get()
		if shutDown {
			return
		}
		if err := r.sync(ctx, task); err != nil && !apierrors.IsNotFound(err) {
			r.queue.AddAfter(task, retryDelay)
		}
		r.queue.Done(task)
	}
}

func (r *podRunner) sync(ctx context.Context, task podTask) error {
	object, exists, err := r.pods.GetByKey(task.key)
	if err != nil || !exists {
		return err
	}
	pod := object.(*corev1.Pod)
	k := r.kubelets.runningOn(pod.Spec.NodeName)
	if k == nil || taskFor(pod) != task {
		return nil
	}
	if task.terminating {
		return r.finish(ctx, pod)
	}
	// The node controller marks the pods of an unready node unready; answering that would never end.
	if !k.ready.Load() {
		return nil
	}
	return r.report(ctx, pod, r.kubelets.wantedState(pod))
}

// finish gives the pod a last phase before it goes, as a real kubelet does.
func (r *podRunner) finish(ctx context.Context, pod *corev1.Pod) error {
	last := PodFailed // a task that was cut short
	if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		last = PodSucceeded // a server that shut down cleanly
	}
	if err := r.report(ctx, pod, last); err != nil {
		return err
	}
	if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace == 0 {
		return nil // only a finalizer holds it
	}
	return r.kubelets.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64(0)),
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
	})
}

func (r *podRunner) report(ctx context.Context, pod *corev1.Pod, state PodState) error {
	if pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed {
		return nil
	}
	updated := pod.DeepCopy()
	state.Apply(updated)
	if updated.Status.PodIP == "" && state != PodUntouched { // without one, a pod is no endpoint. Nothing listens there.
		n := r.addresses.Add(1)
		updated.Status.PodIP = netip.AddrFrom4([4]byte{10, 128 + byte(n>>16), byte(n >> 8), byte(n)}).String()
	}
	if equality.Semantic.DeepEqual(pod.Status, updated.Status) {
		return nil
	}
	_, err := r.kubelets.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	return err
}
