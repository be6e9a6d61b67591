package podmove

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

const (
	// maxUnwritten bounds the memory while the API server takes no writes. What does not fit is still in the log.
	maxUnwritten = 10_000
	maxRefusals  = 10
	writeTimeout = 10 * time.Second
)

type queue = workqueue.TypedRateLimitingInterface[types.NamespacedName]

// Writer keeps the PodMoves in step with the moves, for one term as the leader. No call of it waits for the API server.
type Writer struct {
	client Client
	log    *zap.Logger
	clock  clock.WithTicker
	// answers has the PodMoves that a command waits for, so that a long plan does not keep it waiting. records has the rest.
	answers, records queue
	// pruning holds the one key of the next pruning.
	pruning workqueue.TypedDelayingInterface[struct{}]

	// progressed wakes Flush.
	progressed chan struct{}

	mu sync.Mutex
	// unwritten holds the latest state of each PodMove, until the API server has it.
	unwritten map[types.NamespacedName]*PodMove
	// store is nil until the first list.
	store   cache.Store
	history policy.History
	// absent is set while there is no CRD, or no permission. fault is the last that was logged.
	absent bool
	fault  string
}

// NewWriter returns a Writer that writes nothing until Run.
func NewWriter(client Client, log *zap.Logger, clock clock.WithTicker) *Writer {
	newQueue := func() queue {
		retry := workqueue.NewTypedItemExponentialFailureRateLimiter[types.NamespacedName](100*time.Millisecond, 30*time.Second)
		return workqueue.NewTypedRateLimitingQueueWithConfig(retry, workqueue.TypedRateLimitingQueueConfig[types.NamespacedName]{Clock: clock})
	}
	return &Writer{
		client: client, log: log, clock: clock, answers: newQueue(), records: newQueue(), unwritten: map[types.NamespacedName]*PodMove{},
		progressed: make(chan struct{}, 1),
		pruning:    workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[struct{}]{Clock: clock}),
	}
}

// Record has a move's progress written.
func (w *Writer) Record(p decision.Progress) {
	if p.Object.Name == "" {
		return
	}
	m := Of(&p)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.absent && w.store == nil {
		return
	}
	if m.Spec.Origin != Request && w.unwritten[p.Object] == nil && len(w.unwritten) >= maxUnwritten {
		w.report(errors.New("too many wait to be written, so some are dropped"))
		return
	}
	if w.unwritten[p.Object] = m; m.Spec.Origin == Request {
		w.answers.Add(p.Object)
	} else {
		w.records.Add(p.Object)
	}
}

// Run sends the open PodMoves and each change to them, and writes, until ctx ends.
func (w *Writer) Run(ctx context.Context, changes chan<- decision.PodMoveChange) {
	var workers sync.WaitGroup
	defer workers.Wait()
	defer w.pruning.ShutDown()
	defer w.answers.ShutDown()
	defer w.records.ShutDown()
	if !w.watch(ctx, changes, &workers) {
		return
	}
	for _, q := range []queue{w.answers, w.records, w.records} {
		workers.Go(func() {
			for w.writeNext(ctx, q) {
			}
		})
	}
	workers.Go(func() {
		for w.pruneNext(ctx) {
		}
	})
	<-ctx.Done()
}

// Flush waits until all is written, or ctx ends.
func (w *Writer) Flush(ctx context.Context) {
	for !w.flushed() {
		select {
		case <-ctx.Done():
			return
		case <-w.progressed:
		}
	}
}

func (w *Writer) wakeFlush() {
	select {
	case w.progressed <- struct{}{}:
	default:
	}
}

func (w *Writer) flushed() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.unwritten) == 0 || w.absent || w.fault != ""
}

func (w *Writer) writeNext(ctx context.Context, q queue) bool {
	name, stopped := q.Get()
	if stopped || ctx.Err() != nil {
		return false
	}
	defer q.Done(name)
	defer w.wakeFlush()
	w.mu.Lock()
	m := w.unwritten[name]
	w.mu.Unlock()
	err := w.write(ctx, name, m)

	w.mu.Lock()
	defer w.mu.Unlock()
	if ctx.Err() == nil {
		w.report(err)
	}
	// An outage passes. What the API server goes on refusing, as under a quota, is given up.
	if refused := apierrors.IsInvalid(err) || apierrors.IsForbidden(err); err != nil && (!refused || q.NumRequeues(name) < maxRefusals) {
		q.AddRateLimited(name)
		return true
	}
	if q.Forget(name); w.unwritten[name] == m {
		delete(w.unwritten, name)
	}
	return true
}

// write answers a probe where m is nil. It never creates a request.
func (w *Writer) write(ctx context.Context, name types.NamespacedName, m *PodMove) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	api, known := w.client.In(name.Namespace), w.known(name)
	switch {
	case known != nil && known.Spec.Origin == Probe:
		return ignoreGone(api.Delete(ctx, name.Name, metav1.DeleteOptions{}))
	case m == nil, known != nil && m.UID != "" && m.UID != known.UID:
		return nil
	case known == nil && m.Spec.Origin == Controller && m.Spec.Pod != "":
		meta := metav1.ObjectMeta{Name: m.Name, Labels: m.statusLabels()}
		_, err := api.Create(ctx, &PodMove{ObjectMeta: meta, Spec: m.Spec}, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return ignoreGone(err)
		}
	}
	patch, err := statusPatch(m.Status)
	if err == nil {
		_, err = api.Patch(ctx, name.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	}
	return ignoreGone(err)
}

// ignoreGone passes over an object or a namespace that is gone, or going.
func ignoreGone(err error) error {
	if apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}

func (w *Writer) known(name types.NamespacedName) *PodMove {
	item, _, _ := w.store.GetByKey(name.String()) // a store in memory cannot fail
	m, _ := item.(*PodMove)
	return m
}

// report logs a lasting fault once. It needs mu.
func (w *Writer) report(err error) {
	if err == nil {
		w.fault = ""
	} else if w.fault == "" {
		w.fault = err.Error()
		w.log.Warn("Cannot write PodMoves", zap.Error(err))
	}
}
