package watch

import (
	"slices"
	"strconv"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/trim"
)

// entry is all that an informer's store keeps of an API object. Its update is the
// compact form, which the model shares, or a Deleted for an object of no use.
type entry struct {
	update cluster.Update
	// version stands in for the resourceVersion. It changes only when the compact form does.
	version uint64
}

func (e *entry) ref() cluster.Ref {
	if deleted, ok := e.update.(cluster.Deleted); ok {
		return deleted.Object
	}
	return e.update.(cluster.Object).Ref()
}

// GetObjectMeta gives the informer the key and the version.
func (e *entry) GetObjectMeta() metav1.Object {
	ref := e.ref()
	return &metav1.ObjectMeta{Namespace: ref.Namespace, Name: ref.Name, ResourceVersion: strconv.FormatUint(e.version, 10)}
}

// GetObjectKind and DeepCopyObject let a list hold entries. They are immutable.
func (*entry) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }
func (e *entry) DeepCopyObject() runtime.Object { return e }

// entryList is a whole list, trimmed.
type entryList struct {
	metav1.TypeMeta
	metav1.ListMeta
	Items []*entry
}

func (l *entryList) DeepCopyObject() runtime.Object {
	return &entryList{l.TypeMeta, *l.DeepCopy(), slices.Clone(l.Items)}
}

var versions atomic.Uint64

func newEntry(kind cluster.Kind, object runtime.Object, evaluator *trim.Evaluator) *entry {
	meta := object.(metav1.Object)
	e := &entry{version: versions.Add(1)}
	if trimmed := evaluator.Object(object); trimmed != nil {
		e.update = trimmed
	} else {
		e.update = cluster.Deleted{Object: cluster.Ref{Kind: kind, Namespace: meta.GetNamespace(), Name: meta.GetName()}}
	}
	return e
}

func find(store cache.Store, ref cluster.Ref) *entry {
	item, _, _ := store.GetByKey(cache.NewObjectName(ref.Namespace, ref.Name).String()) // this store has no errors
	e, _ := item.(*entry)
	return e
}
