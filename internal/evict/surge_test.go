package evict

import (
	"errors"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/reseat/reseat/internal/decision"
)

// Forbidden turns surge off for the whole cluster, so a refusal that concerns one pod must not read as that.
func TestOnlyAMissingPermissionForbidsAPatch(t *testing.T) {
	forbidden := func(why string) *apierrors.StatusError {
		return apierrors.NewForbidden(corev1.Resource("pods"), "web", errors.New(why))
	}
	for answer, want := range map[*apierrors.StatusError]decision.Result{
		forbidden(`User "reseat" cannot patch resource "pods" in API group ""`): decision.Forbidden,
		forbidden(`admission webhook "labels.example.com" denied the request`):  decision.Failed,
		apierrors.NewUnauthorized("the token has expired"):                      decision.Failed,
	} {
		replies := make(chan decision.Reply, 1)
		writer := New(serve(t, func(w http.ResponseWriter, _ *http.Request) { refuse(w, answer) }), replies)
		writer.Attach(t.Context(), decision.AttachRequest{Pod: evictionRequest().Pod})
		if got := <-replies; got.Result != want {
			t.Errorf("%v: got %v, want %v", answer, got.Result, want)
		}
	}
}
