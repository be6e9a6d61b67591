package watch

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/reseat/reseat/internal/cluster"
)

// Snapshot lists the cluster once. Undated states count as old, and the model is not marked Loaded.
// progress, if not nil, hears the number of objects so far.
func Snapshot(ctx context.Context, client kubernetes.Interface, log *zap.Logger, progress func(objects int)) (*cluster.Cluster, error) {
	model := cluster.New()
	objects := 0
	apply := func(updates ...cluster.Update) {
		for _, update := range updates {
			model.Apply(update, time.Time{})
			if object, ok := update.(cluster.Object); ok && object.Ref().Kind != cluster.KindUnreadable {
				objects++
			}
		}
		if progress != nil {
			progress(objects)
		}
	}
	for _, r := range resources {
		switch _, err := r.list(ctx, client, consistent, nil, apply); {
		case err == nil:
		case !apierrors.IsForbidden(err):
			return nil, fmt.Errorf("listing %s: %w", r.name, err)
		case r.essential():
			return nil, r.deniedError("list", err)
		default:
			r.warnDenied(log, "list")
			apply(r.unreadable()...)
		}
	}
	return model, nil
}
