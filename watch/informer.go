package watch

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

// informer is a client-go shared informer that lasts for one list and the watches that follow from it. Left to relist
// by itself it would back off for up to 30 s, and would not tell when its handlers have had the new list. Reseat evicts
// nothing until they have, so its owner starts another instead.
type informer struct {
	example runtime.Object
	// list is the fall-back where the server does not stream one. unsupported is set when it never does.
	list  func(ctx context.Context, unsupported bool) (runtime.Object, error)
	watch watchFunc
	// listing, if set, takes the objects of a streaming list in the informer's place.
	listing   *listing
	transform cache.TransformFunc
	handler   cache.ResourceEventHandler
	listener  listener
	waits     timing

	shared cache.SharedIndexInformer
	cancel context.CancelCauseFunc
	// streamed is set once a streaming list was asked for, unsupported once that was refused for good,
	// and received once a whole list has come.
	streamed, unsupported, received atomic.Bool
	events                          atomic.Int64
	// listMu is held during a plain list, which client-go does not wait for when it stops.
	listMu sync.Mutex

	// mu orders the calls to the listener.
	mu               sync.Mutex
	handled, watched bool
}

// listener hears whether an informer's handler is up to date. It gets one call at a time.
type listener interface {
	// watching says that the handler has had the whole list, and that a watch is open.
	watching()
	// watchEnded is routine for the time-out that every watch has.
	watchEnded(routine bool)
	// failed reports an attempt to resume the watch that will be repeated.
	failed(error)
}

var (
	errRelist      = errors.New("the watch cannot resume")
	errNoStreaming = errors.New("no streaming list")
)

// store is empty until run.
func (i *informer) store() cache.Store {
	if i.shared == nil {
		i.shared = cache.NewSharedIndexInformer(&cache.ListWatch{ListWithContextFunc: i.listOnce, WatchFuncWithContext: i.open}, i.example, 0, nil)
	}
	return i.shared.GetStore()
}

// run returns when ctx ends, when a request fails, or with errRelist.
func (i *informer) run(ctx context.Context) error {
	ctx, i.cancel = context.WithCancelCause(ctx)
	defer i.cancel(nil)
	i.store()
	registration, err := i.shared.AddEventHandler(i.handler)
	err = errors.Join(err, i.shared.SetTransform(i.transform),
		i.shared.SetWatchErrorHandler(func(_ *cache.Reflector, err error) { i.end(err) }))
	if err != nil {
		return err
	}
	var running sync.WaitGroup
	running.Go(func() { i.shared.RunWithContext(ctx) })
	select {
	case <-registration.HasSyncedChecker().Done():
		i.note(ctx, &i.handled)
	case <-ctx.Done():
	}
	running.Wait()
	// What is left of this list must not reach the model after the start of the next.
	i.listMu.Lock()
	defer i.listMu.Unlock()
	return context.Cause(ctx)
}

// note sets one of the two conditions for being up to date.
func (i *informer) note(ctx context.Context, condition *bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if *condition = true; i.handled && i.watched && ctx.Err() == nil {
		i.listener.watching()
	}
}

func (i *informer) watchEnded(routine bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.watched {
		i.watched = false
		i.listener.watchEnded(routine)
	}
}

// end tells the listener first, since the events that the informer still holds are lost.
func (i *informer) end(cause error) {
	i.watchEnded(false)
	i.cancel(cause)
}

func (i *informer) listOnce(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	i.listMu.Lock()
	defer i.listMu.Unlock()
	if i.received.Load() || ctx.Err() != nil {
		return nil, errRelist
	}
	list, err := i.list(ctx, i.unsupported.Load())
	i.received.Store(err == nil)
	return list, err
}

func (i *informer) open(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	if options.SendInitialEvents != nil {
		return i.stream(ctx, options)
	}
	for delay := i.waits.retry.DelayFunc(); ; {
		opened, err := openStream(ctx, i.watch, options, i.inspect, i.endIfBrief(time.Now()))
		if err == nil {
			i.note(ctx, &i.watched)
			return opened, nil
		}
		if !utilnet.IsConnectionRefused(err) && !apierrors.IsTooManyRequests(err) {
			return nil, err
		}
		i.mu.Lock()
		i.listener.failed(err)
		i.mu.Unlock()
		if !pause(ctx, delay()) {
			return nil, ctx.Err()
		}
	}
}

// endIfBrief spares a watch that closes at once client-go's own back-off, which would end in a relist anyway.
func (i *informer) endIfBrief(opened time.Time) func(routine bool) {
	events := i.events.Load()
	return func(routine bool) {
		if i.watchEnded(routine); time.Since(opened) < time.Second && i.events.Load() == events {
			i.cancel(errRelist)
		}
	}
}

// stream asks for a streaming list, once: client-go would repeat one that breaks off without a pause.
// Any failure leaves it to the plain list, which also reports an outage.
func (i *informer) stream(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	if i.streamed.Swap(true) {
		return nil, errNoStreaming
	}
	streamCtx, giveUp := context.WithCancel(ctx)
	silence := time.AfterFunc(i.waits.silence, giveUp)
	if i.listing != nil {
		i.listing.begin()
	}
	inspect := func(event apiwatch.Event) (pass bool) {
		if !i.received.Load() {
			silence.Reset(i.waits.silence)
		}
		diverted := i.listing != nil && !i.received.Load()
		switch {
		case event.Type == apiwatch.Error && !i.received.Load():
			// With an etcd that is too old, the refusal comes as an event. A cache that lags gives a time-out instead.
			i.unsupported.Store(strings.Contains(apierrors.FromObject(event.Object).Error(), "RequestWatchProgress"))
		case endsInitialEvents(event):
			if silence.Stop(); diverted {
				i.listing.end()
			}
			i.received.Store(true)
			i.note(ctx, &i.watched)
		case diverted && event.Type != apiwatch.Bookmark:
			i.listing.take(event)
			return false
		default:
			i.inspect(event)
		}
		return true
	}
	opened, err := openStream(streamCtx, i.watch, options, inspect, i.watchEnded)
	if err != nil {
		i.unsupported.Store(apierrors.IsInvalid(err)) // the feature gate is off
		return nil, errNoStreaming
	}
	return opened, nil
}

func endsInitialEvents(event apiwatch.Event) bool {
	object, ok := event.Object.(metav1.Object)
	return ok && event.Type == apiwatch.Bookmark && object.GetAnnotations()[metav1.InitialEventsAnnotationKey] == "true"
}

func (i *informer) inspect(event apiwatch.Event) (pass bool) {
	if i.events.Add(1); event.Type == apiwatch.Error {
		i.end(errRelist)
	}
	return true
}
