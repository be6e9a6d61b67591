package watch

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/reseat/reseat/internal/cluster"
)

// Snapshot lists the cluster once. Undated states count as old, and the model is not marked Loaded.
// progress, if not nil, hears the number of objects so far.
func Snapshot(ctx context.Context, client kubernetes.Interface, log *zap.Logger, progress func(objects int)) (*cluster.Cluster, error) {
	model := cluster.New()
	objects := 0
	for _, r := range resources {
		list, err := r.list(ctx, client, false, func(object runtime.Object) *entry {
			e := newEntry(r.kind, object)
			if _, useful := e.update.(cluster.Object); useful {
				if objects++; progress != nil && objects%batchSize == 0 {
					progress(objects)
				}
			}
			return e
		})
		switch {
		case err == nil:
			for _, item := range list.Items {
				model.Apply(item.update, time.Time{})
			}
		case !apierrors.IsForbidden(err):
			return nil, fmt.Errorf("listing %s: %w", r.name(), err)
		case r.essential():
			return nil, r.deniedError("list", err)
		default:
			r.warnDenied(log, "list")
			model.Apply(&cluster.Unreadable{Kind: r.kind}, time.Time{})
		}
		if progress != nil {
			progress(objects)
		}
	}
	return model, nil
}
