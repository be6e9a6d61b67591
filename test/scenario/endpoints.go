package scenario

import (
	"context"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/test/cluster"
)

// Endpoints is the history of a Service's ready endpoints.
type Endpoints struct {
	mu sync.Mutex
	// bySlice counts the ready endpoints of each EndpointSlice.
	bySlice map[string]int
	counts  []int
}

// Serve gives a workload a Service. Once that has a ready endpoint, it follows every change until the context ends.
func (e Environment) Serve(ctx context.Context, app string) (*Endpoints, error) {
	service := &corev1.Service{ObjectMeta: meta(app), Spec: corev1.ServiceSpec{Selector: selector(app).MatchLabels, Ports: []corev1.ServicePort{{Port: 80}}}}
	if err := e.Create(ctx, service); err != nil {
		return nil, err
	}
	client, own := e.Client.DiscoveryV1().EndpointSlices(Namespace), discoveryv1.LabelServiceName+"="+app
	var endpoints *Endpoints
	var version string
	err := cluster.Until(ctx, func(ctx context.Context) error {
		list, err := client.List(ctx, metav1.ListOptions{LabelSelector: own})
		if err != nil {
			return err
		}
		endpoints, version = &Endpoints{bySlice: map[string]int{}}, list.ResourceVersion
		for i := range list.Items {
			endpoints.bySlice[list.Items[i].Name] = readyIn(&list.Items[i])
		}
		if endpoints.note(); endpoints.counts[0] == 0 {
			return errors.New("Service " + app + " has no ready endpoint")
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, version, &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.LabelSelector = own
			return client.Watch(ctx, options)
		},
	})
	if err != nil {
		return nil, err
	}
	go func() {
		for event := range watcher.ResultChan() {
			endpoints.take(event)
		}
	}()
	return endpoints, nil
}

func readyIn(slice *discoveryv1.EndpointSlice) (n int) {
	for _, endpoint := range slice.Endpoints {
		if ptr.Deref(endpoint.Conditions.Ready, true) {
			n++
		}
	}
	return n
}

func (e *Endpoints) take(event watch.Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch slice, ok := event.Object.(*discoveryv1.EndpointSlice); {
	case !ok:
		clear(e.bySlice) // changes were lost, so no bound is proven
	case event.Type == watch.Deleted:
		delete(e.bySlice, slice.Name)
	default:
		e.bySlice[slice.Name] = readyIn(slice)
	}
	e.note()
}

func (e *Endpoints) note() {
	sum := 0
	for _, n := range e.bySlice {
		sum += n
	}
	if len(e.counts) == 0 || e.counts[len(e.counts)-1] != sum {
		e.counts = append(e.counts, sum)
	}
}

// Counts returns each number of ready endpoints that the Service has had, in order.
func (e *Endpoints) Counts() []int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return append([]int(nil), e.counts...)
}
