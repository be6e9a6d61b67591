package cluster

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Fault answers a request in the API server's place. It may pass the request, altered or not, to forward.
type Fault func(w http.ResponseWriter, r *http.Request, forward http.Handler)

// Reply answers with an error, such as apierrors.NewTooManyRequests or NewInternalError, and does not forward.
func Reply(err apierrors.APIStatus) Fault {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
		}
		w.WriteHeader(int(status.Code))
		_ = json.NewEncoder(w).Encode(status) // the client may have gone
	}
}

// Hang is a Fault that neither forwards nor answers, until the client gives up.
func Hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	<-r.Context().Done()
	abort()
}

// DropReply is a Fault that lets the request take effect, and then breaks it without an answer.
func DropReply(_ http.ResponseWriter, r *http.Request, forward http.Handler) {
	forward.ServeHTTP(httptest.NewRecorder(), r)
	abort()
}
