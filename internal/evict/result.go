package evict

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/reseat/reseat/internal/decision"
)

// conflictRetry is the hint after a write that only lost a race.
const conflictRetry = time.Second

// evacuations holds the words of KubeVirt's and Strimzi's webhooks. The status code is each webhook's own choice.
var evacuations = []string{"Eviction triggered evacuation", "Evacuation in progress", "will be rolled by the Strimzi Cluster Operator"}

// classify reads the answer to a write, and its hint at when to try again. Some answers differ only in their words.
func classify(err error) (decision.Result, time.Duration) {
	if err == nil {
		return decision.Accepted, 0
	}
	answer, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return decision.Unsure, 0
	}
	status := answer.Status()
	says := func(words string) bool { return strings.Contains(status.Message, words) }
	aboutBudget := status.Details != nil && strings.HasPrefix(status.Details.Kind, "poddisruptionbudget")
	// A proxy or a webhook may answer 404 too, but only the API server says which object it did not find.
	namesObject := status.Details != nil && status.Details.Name != "" && !apierrors.IsUnexpectedServerError(err) && !says("admission webhook")
	seconds, _ := apierrors.SuggestsClientDelay(err)
	hint := time.Duration(seconds) * time.Second

	switch code := status.Code; {
	case slices.ContainsFunc(evacuations, says):
		return decision.Evacuating, hint
	case code == http.StatusNotFound && !aboutBudget && namesObject, code == http.StatusConflict && !aboutBudget && says("UID in"):
		return decision.Gone, 0
	case code == http.StatusNotFound, code == http.StatusConflict:
		// The pod is still there: it or its PDB changed while the server was at work, or someone else has answered.
		return decision.Failed, max(hint, conflictRetry)
	case code == http.StatusTooManyRequests && apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause):
		return decision.BudgetClosed, hint
	case code == http.StatusTooManyRequests:
		return decision.Throttled, hint
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		return decision.Forbidden, hint
	case code == http.StatusInternalServerError && says("more than one PodDisruptionBudget"):
		return decision.SeveralBudgets, 0
	case code == http.StatusGatewayTimeout, code == http.StatusRequestTimeout, apierrors.IsServerTimeout(err),
		code >= http.StatusInternalServerError && (apierrors.IsUnexpectedServerError(err) || says("etcdserver:")):
		// A proxy's or etcd's failure says nothing of whether the write went through.
		return decision.Unsure, hint
	}
	return decision.Failed, hint
}

// describe adds the cause that names the PDB, which the message does not.
func describe(err error) string {
	if cause, ok := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); ok && cause.Message != "" {
		return err.Error() + " " + cause.Message
	}
	return err.Error()
}
