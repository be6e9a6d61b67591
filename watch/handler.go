package watch

import (
	"sync"

	"k8s.io/client-go/tools/cache"

	"github.com/reseat/reseat/internal/cluster"
)

// batchSize is how many objects of a list go to the model at once.
const batchSize = 500

// handler is an informer's event handler. It passes each change to the goroutine that owns the model.
type handler struct {
	kind  cluster.Kind
	store cache.Store
	emit  func(...cluster.Update)

	mu sync.Mutex
	// batch holds objects of the list that have not gone out, and listed is set once all have.
	batch  []cluster.Update
	listed bool
}

// OnAdd implements cache.ResourceEventHandler.
func (h *handler) OnAdd(item any, inInitialList bool) {
	update := item.(*entry).update
	if !inInitialList {
		h.change(update)
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.batch = append(h.batch, update); len(h.batch) == batchSize {
		h.emit(h.batch...)
		h.batch = nil
	}
}

// OnUpdate implements cache.ResourceEventHandler. The model itself tells a new object of the same name by its UID.
func (h *handler) OnUpdate(old, item any) {
	if item != old {
		h.change(item.(*entry).update)
	}
}

// OnDelete implements cache.ResourceEventHandler.
func (h *handler) OnDelete(item any) {
	if tombstone, ok := item.(cache.DeletedFinalStateUnknown); ok {
		item = tombstone.Obj
	}
	if e, ok := item.(*entry); ok {
		h.change(cluster.Deleted{Object: e.ref()})
	}
}

func (h *handler) change(update cluster.Update) {
	h.endList()
	h.emit(update)
}

// endList sends the rest of the list, and has the model drop what the list lacked.
func (h *handler) endList() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.listed {
		has := func(ref cluster.Ref) bool { return find(h.store, ref) != nil }
		h.emit(append(h.batch, cluster.Listed{Kind: h.kind, Has: has})...)
		h.batch, h.listed = nil, true
	}
}
