package watch

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/trim"
)

const watchVerbs = "list, watch"

// feed keeps one kind current, with one informer after another.
type feed struct {
	resource
	client kubernetes.Interface
	log    *zap.Logger
	state  *syncState
	waits  timing
	emit   func(...cluster.Update)
	// needed reports whether a missing permission is worth a warning.
	needed func(resource) bool
	// evaluation is nil but for pods and nodes.
	evaluation *evaluation

	// began is when the running informer started.
	began time.Time
	// listed is set once an informer has been up to date.
	listed bool

	// resumed is set once the running informer has lost a watch.
	resumed bool
	// denied is set from when a permission is found missing until a watch opens again, and warned once that is logged.
	denied, warned bool
	denial         denial
	// missing is the same for a kind that the server lacks, which nobody needs telling.
	missing bool
	// misses counts the kind's versions that the server has lacked since a watch was last open.
	misses int
}

func (f *feed) run(ctx context.Context) error {
	delay := f.waits.retry.DelayWithReset(clock.RealClock{}, time.Minute)
	for {
		current, evaluator := f.evaluation.begin(ctx)
		err := f.unlessUnserved(ctx, f.client, f.newInformer(evaluator).run(current))
		if ctx.Err() != nil {
			return nil //nolint:nilerr // whatever failed, it failed because it was told to stop
		}
		if f.absent(err) {
			if f.misses++; f.misses < len(f.versions()) {
				f.resource, _ = f.older()
				continue
			}
		}
		if f.missing = f.missing || f.absent(err); !errors.Is(err, errRelist) {
			f.failed(err)
		}
		if !f.denied && f.denial.confirmed(err, f.waits.denial) {
			if f.essential() && !f.state.everSynced() {
				return f.deniedError(watchVerbs, err)
			}
			f.reportDenied(err)
		}
		if f.standsIn() {
			f.emit(f.standIn(f.missing)...)
			f.state.current(f.kind, 0)
			f.awaitPermission(ctx)
		} else {
			f.state.stale(f.kind)
			pause(ctx, delay())
		}
	}
}

func (f *feed) newInformer(evaluator *trim.Evaluator) *informer {
	items := &listing{kind: f.kind, evaluator: evaluator, emit: f.emit}
	i := &informer{example: f.example, watch: f.watcher(f.client, evaluator), listing: items, listener: f, waits: f.waits}
	// Only pods are worth a list from the cache, and only once: a relist from it could take the model back in time.
	mayBeCached := f.kind == cluster.KindPod && !f.listed
	i.list = func(ctx context.Context, unsupported bool) (runtime.Object, error) {
		version, err := f.list(ctx, f.client, mayBeCached && unsupported, items)
		return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: version}}, err
	}
	i.transform = func(item any) (any, error) { return newEntry(f.kind, item.(runtime.Object), evaluator), nil }
	i.handler = &handler{store: i.store(), emit: f.emit}
	f.began, f.resumed = time.Now(), false
	return i
}

// standsIn reports whether the model holds a stand-in for the kind, which keeps it in sync whatever happens.
func (f *feed) standsIn() bool { return f.missing || (f.denied && !f.essential()) }

func (f *feed) reportDenied(err error) {
	f.denied = true
	if !f.essential() {
		f.warnOnceNeeded()
		return
	}
	f.warned = true
	f.log.Error("Missing permission", zap.String("rule", rule(f.group(), f.name(), watchVerbs)),
		zap.String("consequence", "nothing is evicted"), zap.Error(apiCause(err)))
}

func (f *feed) warnOnceNeeded() {
	if f.denied && !f.warned && f.needed(f.resource) {
		f.warned = true
		f.warnDenied(f.log, watchVerbs)
	}
}

// awaitPermission tries a watch, not a list, so that a role with only list does not fill and empty the model in turns.
func (f *feed) awaitPermission(ctx context.Context) {
	for pause(ctx, f.waits.recheck) {
		options := metav1.ListOptions{ResourceVersion: "0", TimeoutSeconds: new(int64(1))}
		for _, version := range f.versions() {
			if probe, err := openStream(ctx, version.watcher(f.client, nil), options, func(apiwatch.Event) bool { return true }, func(bool) {}); err == nil {
				probe.Stop()
				f.resource = version
				return
			}
		}
		f.warnOnceNeeded()
	}
}

// watching implements listener.
func (f *feed) watching() {
	f.listed = true
	if f.standsIn() {
		f.emit(cluster.Deleted{Object: (&cluster.Unreadable{Kind: f.kind}).Ref()})
	}
	if f.warned {
		f.log.Info("Permission granted", zap.String("rule", rule(f.group(), f.name(), watchVerbs)))
	}
	f.denied, f.warned, f.missing, f.misses = false, false, false, 0
	f.denial.doubt()
	// A list shows the moment of its first page, so a long one leaves a backlog too.
	backlog := min(time.Since(f.began)/10, f.waits.backlog)
	if f.resumed {
		backlog = f.waits.backlog
	}
	f.state.current(f.kind, backlog)
}

// watchEnded implements listener.
func (f *feed) watchEnded(routine bool) {
	switch f.resumed = true; {
	case f.standsIn():
	case routine:
		f.state.staleAfter(f.kind, f.waits.reopen)
	default:
		f.state.stale(f.kind)
	}
}

// failed implements listener.
func (f *feed) failed(err error) {
	if f.resumed = true; f.standsIn() {
		return
	}
	f.state.stale(f.kind)
	if !apierrors.IsForbidden(err) {
		f.denial.doubt()
		f.state.failed(f.name(), apiCause(err))
	}
}
