package survey

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/report"
)

// ReadHistory lists the PodMoves of a namespace, or with none all. It never fails: an answer without them is still worth having.
func ReadHistory(ctx context.Context, api podmove.Client, namespace string, in *report.Input) {
	var err error
	switch in.History, err = api.List(ctx, namespace); {
	case err == nil:
	case errors.Is(err, podmove.ErrNoCRD):
		in.NoHistory = "There is no history: " + err.Error() + "."
	case apierrors.IsForbidden(err):
		in.NoHistory = "You may not list PodMoves, which hold the history."
	default:
		in.NoHistory = "The history cannot be read."
		in.Warnings = append(in.Warnings, "the history cannot be read: "+err.Error())
	}
}
