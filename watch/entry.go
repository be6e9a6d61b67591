package watch

import (
	"strconv"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/trim"
)

// entry is an API object on its way through an informer. Its update is the compact form, or a Deleted for an object of no use.
type entry struct {
	update cluster.Update
	// version stands in for the resourceVersion. An informer drops an update that repeats it.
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
