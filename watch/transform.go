package watch

import (
	"slices"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/trim"
)

// trimmer is an informer's transform.
type trimmer struct {
	kind      cluster.Kind
	store     cache.Store
	evaluator *trim.Evaluator
	// previous holds the last informer's entries in order, until this one has its list. That takes a tenth of a store's room.
	previous atomic.Pointer[[]*entry]
}

// trim returns the entry that is there already if the model would see no change. So a
// heartbeat ends at the handler, and a relist leaves no second copy beside the model's.
func (t *trimmer) trim(object runtime.Object) *entry {
	e := newEntry(t.kind, object, t.evaluator)
	known := find(t.store, e.ref())
	if previous := t.previous.Load(); known == nil && previous != nil {
		if i, found := slices.BinarySearchFunc(*previous, e, compareEntries); found {
			known = (*previous)[i]
		}
	}
	if known != nil && cluster.Equal(known.update, e.update) {
		return known
	}
	return e
}

// transform is idempotent, since a list is trimmed as it arrives, and again once it is whole.
func (t *trimmer) transform(item any) (any, error) {
	if _, trimmed := item.(*entry); trimmed {
		t.previous.Store(nil)
		return item, nil
	}
	return t.trim(item.(runtime.Object)), nil
}

// handOver returns the trimmer for the next informer.
func (t *trimmer) handOver(store cache.Store) *trimmer {
	next := &trimmer{kind: t.kind, store: store}
	previous := t.previous.Load()
	if previous == nil && t.store != nil {
		var entries []*entry
		for _, item := range t.store.List() {
			entries = append(entries, item.(*entry))
		}
		slices.SortFunc(entries, compareEntries)
		previous = &entries
	}
	next.previous.Store(previous)
	return next
}

func compareEntries(a, b *entry) int { return a.ref().Compare(b.ref()) }
