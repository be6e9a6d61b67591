package podmove

import (
	"cmp"
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/timers"
)

// shortestStay lets a command see how its move has ended, whatever the history keeps. It also has prunings share a pass.
const shortestStay = 2 * time.Second

// SetHistory follows the policy.
func (w *Writer) SetHistory(history policy.History) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history = history
	w.pruning.Add(struct{}{})
}

func (w *Writer) pruneNext(ctx context.Context) bool {
	key, stopped := w.pruning.Get()
	if stopped || ctx.Err() != nil {
		return false
	}
	defer w.pruning.Done(key)
	w.mu.Lock()
	history := w.history
	w.mu.Unlock()
	var all []*PodMove
	for _, item := range w.store.List() {
		all = append(all, item.(*PodMove))
	}
	surplus, next := expired(all, history, w.clock.Now())
	for _, m := range surplus {
		deleting, cancel := context.WithTimeout(ctx, writeTimeout)
		err := ignoreGone(w.client.In(m.Namespace).Delete(deleting, m.Name, *metav1.NewPreconditionDeleteOptions(string(m.UID))))
		if cancel(); err != nil && ctx.Err() == nil {
			w.mu.Lock()
			w.report(err)
			w.mu.Unlock()
			next = timers.Earliest(next, w.clock.Now().Add(time.Minute))
			break
		}
	}
	if !next.IsZero() {
		w.pruning.AddAfter(key, next.Sub(w.clock.Now()))
	}
	return true
}

// expired returns the PodMoves to delete now, and when the next will be due. Where there are too many,
// those that touched no pod go first, so that refused requests cannot push the real moves out.
func expired(all []*PodMove, history policy.History, now time.Time) (surplus []*PodMove, next time.Time) {
	ended := slices.DeleteFunc(all, func(m *PodMove) bool { return !m.Status.Phase.Ended() || m.DeletionTimestamp != nil })
	endOf := func(m *PodMove) time.Time { return cmp.Or(m.Status.FinishedAt, m.CreationTimestamp).Time }
	slices.SortFunc(ended, func(a, b *PodMove) int {
		switch {
		case a.Started() && !b.Started():
			return -1
		case b.Started() && !a.Started():
			return 1
		}
		return cmp.Or(endOf(b).Compare(endOf(a)), cmp.Compare(a.UID, b.UID))
	})
	kept := 0
	for _, m := range ended {
		due := endOf(m).Add(max(history.Keep, shortestStay))
		if kept >= history.Max {
			due = endOf(m).Add(shortestStay)
		}
		if due.After(now) {
			kept, next = kept+1, timers.Earliest(next, due)
		} else {
			surplus = append(surplus, m)
		}
	}
	return surplus, next
}
