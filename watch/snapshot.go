package watch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/expression"
)

// Snapshot lists the cluster once. Undated states count as old, and the model is not marked Loaded.
// progress, if not nil, hears the number of objects so far.
func Snapshot(ctx context.Context, client kubernetes.Interface, log *zap.Logger, progress func(objects int)) (*cluster.Cluster, error) {
	return SnapshotWith(ctx, client, log, nil, progress)
}

// SnapshotWith is Snapshot for Reseat's own use, which also evaluates a policy's expressions.
func SnapshotWith(ctx context.Context, client kubernetes.Interface, log *zap.Logger, expressions expression.Set, progress func(objects int)) (*cluster.Cluster, error) {
	model, evaluator := cluster.New(), newEvaluator(expressions, log)
	objects := 0
	wanted, scaled := slices.Clone(resources), map[cluster.Ref]bool{}
	custom := newCustomOwners(func(r resource) { wanted = append(wanted, r) }, func(owner cluster.Ref) { scaled[owner] = true })
	devices := newDeviceUse(func(r resource) { wanted = append(wanted, r) })
	emit := func(updates ...cluster.Update) {
		for _, update := range updates {
			custom.notice(update)
			devices.notice(update)
			model.Apply(update, time.Time{})
			if _, isObject := update.(cluster.Object); isObject {
				if objects++; progress != nil && objects%batchSize == 0 {
					progress(objects)
				}
			}
		}
	}
	for i := 0; i < len(wanted); i++ { //nolint:intrange // the pods add to it
		r := wanted[i]
		_, err := r.list(ctx, client, false, &listing{kind: r.kind, evaluator: evaluator, emit: emit})
		err = r.unlessUnserved(ctx, client, err)
		switch older, hasOlder := r.older(); {
		case err == nil:
		case r.absent(err) && hasOlder:
			wanted = append(wanted, older)
		case r.absent(err):
			for _, update := range r.standIn(true) {
				model.Apply(update, time.Time{})
			}
		case !apierrors.IsForbidden(err):
			return nil, fmt.Errorf("listing %s: %w", r.name(), err)
		case r.essential():
			return nil, r.deniedError("list", err)
		default:
			if devices.needs(r) {
				r.warnDenied(log, "list")
			}
			for _, update := range r.standIn(false) {
				model.Apply(update, time.Time{})
			}
		}
		if progress != nil {
			progress(objects)
		}
	}
	scales := newScaleReader(client, log, time.Hour)
	for owner := range scaled {
		update, err := scales.read(ctx, owner)
		if err != nil {
			log.Warn("Cannot read a replica count", zap.String("workload", owner.String()), zap.Error(err))
			break
		}
		model.Apply(update, time.Time{})
	}
	return model, nil
}
