package watch

import (
	"k8s.io/client-go/tools/cache"

	"github.com/reseat/reseat/internal/cluster"
)

// handler is an informer's event handler. It passes each change to the goroutine that owns the model.
type handler struct {
	store cache.Store
	emit  func(...cluster.Update)
}

// OnAdd implements cache.ResourceEventHandler. The model is the cache, so the object does not stay
// in the informer's store, where the keys alone would take 45 MiB for 150,000 lone replicas.
func (h *handler) OnAdd(item any, _ bool) {
	_ = h.store.Delete(item) // an entry always has a key
	h.emit(item.(*entry).update)
}

// OnUpdate implements cache.ResourceEventHandler. The model itself tells a new object of the same name by its UID.
func (h *handler) OnUpdate(_, item any) { h.OnAdd(item, false) }

// OnDelete implements cache.ResourceEventHandler.
func (h *handler) OnDelete(item any) {
	if e, ok := item.(*entry); ok {
		h.emit(cluster.Deleted{Object: e.ref()})
	}
}
