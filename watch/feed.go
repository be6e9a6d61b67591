package watch

import (
	"context"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/cluster"
)

const watchVerbs = "list, watch"

// feed keeps one kind current. Its Reflector calls list and watch one at a time.
type feed struct {
	resource
	client  kubernetes.Interface
	log     *zap.Logger
	state   *syncState
	store   forwarder
	waits   timing
	digests *digests

	listed bool
	// settle is how long the next watch must be open before the kind is current.
	settle time.Duration
	// denied is set from when a missing right is reported until a watch opens again.
	denied bool
	denial denial
}

func (f *feed) run(ctx context.Context) error {
	source := plainListWatch{&cache.ListWatch{ListWithContextFunc: f.listAll, WatchFuncWithContext: f.watch}}
	reflector := cache.NewReflectorWithOptions(source, f.example, f.store, cache.ReflectorOptions{Name: f.name, Backoff: &f.waits.retry})
	delay := f.waits.retry.DelayWithReset(clock.RealClock{}, time.Minute)
	for {
		err := reflector.ListAndWatchWithContext(ctx)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // whatever failed, it failed because it was told to stop
		}
		if !f.denied && f.denial.confirmed(err, f.waits.denial) {
			if f.essential() && !f.state.everSynced() {
				return f.deniedError(watchVerbs, err)
			}
			f.reportDenied(err)
		}
		if f.standsIn() {
			f.store.emit(f.unreadable()...)
			f.state.current(f.kind, 0)
			f.awaitRight(ctx)
		} else {
			f.state.stale(f.kind)
			pause(ctx, delay())
		}
	}
}

// standsIn reports whether the model holds an Unreadable for the kind, which keeps it in sync whatever happens.
func (f *feed) standsIn() bool { return f.denied && !f.essential() }

func (f *feed) reportDenied(err error) {
	f.denied = true
	if !f.essential() {
		f.warnDenied(f.log, watchVerbs)
		return
	}
	f.log.Error("Missing permission", zap.String("rule", rule(f.group, f.name, watchVerbs)),
		zap.String("consequence", "nothing is evicted"), zap.Error(apiCause(err)))
}

// awaitRight tries a watch, not a list, so that a role with only list does not fill and empty the model in turns.
func (f *feed) awaitRight(ctx context.Context) {
	for pause(ctx, f.waits.recheck) {
		options := metav1.ListOptions{ResourceVersion: "0", TimeoutSeconds: new(int64(1))}
		if probe, err := openStream(ctx, f.request(f.client), f.example, nil, options, func(bool) {}); err == nil {
			probe.Stop()
			return
		}
	}
}

// listAll sends the objects itself, and gives the Reflector only the version to watch from.
func (f *feed) listAll(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	if !f.standsIn() {
		f.state.stale(f.kind)
	}
	began, from := time.Now(), consistent
	// Only pods are worth it, and only once: a relist from a cache could take the model back in time.
	if f.kind == cluster.KindPod && !f.listed && f.lacksStreamingLists(ctx, f.client) {
		from = cached
	}
	version, err := f.list(ctx, f.client, from, f.digests, f.store.emit)
	if err != nil {
		f.failed(ctx, err)
		return nil, err
	}
	f.listed = true
	// The list shows the moment of its first page, so a long one leaves a backlog too.
	f.settle = min(time.Since(began)/10, f.waits.backlog)
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: version}}, nil
}

func (f *feed) watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	opened, err := openStream(ctx, f.request(f.client), f.example, f.digests, options, f.watchEnded)
	if err != nil {
		f.failed(ctx, err)
		return nil, err
	}
	if f.standsIn() {
		f.store.emit(cluster.Deleted{Object: (&cluster.Unreadable{Kind: f.kind}).Ref()})
	}
	if f.denied {
		f.log.Info("Permission granted", zap.String("rule", rule(f.group, f.name, watchVerbs)))
	}
	f.denied = false
	f.denial.doubt()
	f.state.current(f.kind, f.settle)
	return opened, nil
}

func (f *feed) watchEnded(routine bool) {
	f.settle = f.waits.backlog
	if routine {
		f.state.staleAfter(f.kind, f.waits.reopen)
	} else {
		f.state.stale(f.kind)
	}
}

func (f *feed) failed(ctx context.Context, err error) {
	f.settle = f.waits.backlog
	if ctx.Err() != nil || f.standsIn() {
		return
	}
	f.state.stale(f.kind)
	if !apierrors.IsForbidden(err) {
		f.denial.doubt()
		f.state.failed(f.name, err)
	}
}

// denial tells a missing right from an API server that is starting. The zero value believes the first 403.
type denial struct {
	doubted bool
	since   time.Time
}

// doubt notes an answer other than 403.
func (d *denial) doubt() { *d = denial{doubted: true} }

func (d *denial) confirmed(err error, after time.Duration) bool {
	if !apierrors.IsForbidden(err) {
		return false
	}
	if d.since.IsZero() {
		d.since = time.Now()
	}
	return !d.doubted || time.Since(d.since) >= after
}
