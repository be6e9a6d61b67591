package watch

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/trim"
)

// forwarder is a Reflector's store that keeps nothing: the model is the store.
type forwarder struct {
	kind cluster.Kind
	// ctx is held because a store's methods take none.
	ctx context.Context
	out chan<- Message
}

func (f forwarder) emit(updates ...cluster.Update) {
	send(f.ctx, f.out, Message{Updates: updates, At: time.Now()})
}

func (f forwarder) Add(item any) error {
	if object := trim.Object(item.(runtime.Object)); object != nil {
		f.emit(object)
	}
	return nil
}

func (f forwarder) Update(item any) error {
	object := trim.Object(item.(runtime.Object))
	if object == nil {
		return f.Delete(item) // the model may have had a use for it before
	}
	f.emit(object)
	return nil
}

func (f forwarder) Delete(item any) error {
	object, err := meta.Accessor(item)
	if err != nil {
		return err
	}
	f.emit(cluster.Deleted{Object: cluster.Ref{Kind: f.kind, Namespace: object.GetNamespace(), Name: object.GetName()}})
	return nil
}

// Replace has nothing to do: the list has been sent as it arrived.
func (forwarder) Replace([]any, string) error { return nil }

func (forwarder) Resync() error { return nil }
