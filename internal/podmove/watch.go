package podmove

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/reseat/reseat/internal/decision"
)

// rules is the RBAC rules that the Writer needs.
const rules = `{apiGroups: [reseat.github.io], resources: [podmoves], verbs: [list, watch, create, delete]}, ` +
	`{apiGroups: [reseat.github.io], resources: [podmoves/status], verbs: [patch]}`

// watch returns once the first list has been sent, or with false when ctx ends.
func (w *Writer) watch(ctx context.Context, changes chan<- decision.PodMoveChange, workers *sync.WaitGroup) bool {
	send := func(change decision.PodMoveChange) {
		select {
		case changes <- change:
		case <-ctx.Done():
		}
	}
	if !w.awaitAPI(ctx, send) {
		return false
	}
	informer := w.client.Informer(metav1.NamespaceAll)
	handler, err := informer.AddEventHandler(cache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    func(item any, inherited bool) { w.changed(nil, item.(*PodMove), inherited, send) },
		UpdateFunc: func(old, item any) { w.changed(old.(*PodMove), item.(*PodMove), false, send) },
		DeleteFunc: func(item any) {
			if unseen, ok := item.(cache.DeletedFinalStateUnknown); ok {
				item = unseen.Obj
			}
			w.changed(item.(*PodMove), nil, false, send)
		},
	})
	// The cluster's own watches report an outage.
	quiet := func(context.Context, *cache.Reflector, error) {}
	if err = errors.Join(err, informer.SetTransform(slim), informer.SetWatchErrorHandlerWithContext(quiet)); err != nil {
		panic(err) // only an informer that has run refuses these
	}
	workers.Go(func() { informer.RunWithContext(ctx) })
	if !cache.WaitFor(ctx, "", handler.HasSyncedChecker()) {
		return false
	}
	w.mu.Lock()
	w.store, w.absent = informer.GetStore(), false
	w.mu.Unlock()
	send(decision.PodMoveChange{Listed: true})
	w.log.Info("PodMoves synced")
	return true
}

// awaitAPI waits for the CRD and the permission, either of which may come at any time.
func (w *Writer) awaitAPI(ctx context.Context, send func(decision.PodMoveChange)) bool {
	var told string
	for delay := time.Second; ; delay = min(2*delay, 30*time.Second) {
		err := w.readable(ctx)
		if err == nil {
			return true
		}
		if reason := unavailable(err); reason != "" && reason != told {
			w.mu.Lock()
			w.absent, told = true, reason
			clear(w.unwritten)
			w.mu.Unlock()
			w.wakeFlush()
			send(decision.PodMoveChange{Unavailable: true})
			// No warning: an installation that never had them lacks nothing.
			w.log.Info("PodMoves unavailable", zap.String("reason", reason), zap.String("consequence", "moves leave no history, and none can be requested or approved"))
		}
		select {
		case <-ctx.Done():
			return false
		case <-w.clock.After(delay):
		}
	}
}

// unavailable is empty for a fault that may pass by itself.
func unavailable(err error) string {
	switch {
	case errors.Is(err, ErrNoCRD):
		return err.Error()
	case apierrors.IsForbidden(err):
		return "Reseat's role lacks " + rules
	}
	return ""
}

func (w *Writer) readable(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	err := w.client.Served(ctx)
	if err == nil {
		_, err = w.client.In(metav1.NamespaceAll).List(ctx, metav1.ListOptions{Limit: 1})
	}
	return err
}

// slim keeps of a PodMove that has ended only what pruning reads.
func slim(item any) (any, error) {
	m, ok := item.(*PodMove)
	if !ok {
		return item, nil
	}
	m.ManagedFields = nil
	if s := &m.Status; s.Phase.Ended() {
		m.Labels, m.Annotations, m.Spec = nil, nil, Spec{Origin: m.Spec.Origin}
		m.Status = Status{Phase: s.Phase, StartedAt: s.StartedAt, FinishedAt: s.FinishedAt}
	}
	return m, nil
}

// open is false for a PodMove that is being deleted, so that a finalizer cannot keep a request from being cancelled.
func open(m *PodMove) bool {
	return m != nil && m.Spec.Origin != Probe && !m.Status.Phase.Ended() && m.DeletionTimestamp == nil
}

func (w *Writer) changed(old, m *PodMove, inherited bool, send func(decision.PodMoveChange)) {
	switch {
	case m != nil && m.Spec.Origin == Probe:
		w.answers.Add(m.Key())
	case m != nil && m.Status.Phase.Ended():
		w.pruning.AddAfter(struct{}{}, shortestStay)
	}
	switch {
	case open(m) && (!open(old) || old.UID != m.UID || old.Spec != m.Spec):
		compact := m.Compact()
		compact.Inherited = inherited
		send(decision.PodMoveChange{Put: compact})
	case open(old) && !open(m):
		send(decision.PodMoveChange{Gone: old.Key()})
	}
}
