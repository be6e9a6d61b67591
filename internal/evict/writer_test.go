package evict

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/trim"
)

func serve(t *testing.T, handler http.HandlerFunc) kubernetes.Interface {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: "application/json"}})
}

func refuse(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}

func evictionRequest() decision.Request {
	return decision.Request{
		Pod:      trim.Pod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "web", UID: "u1"}}),
		Strategy: decision.Strategy{Profile: "default", Name: "PodLifeTime"}, Reason: "too old", GracePeriodSeconds: new(int64(7)),
	}
}

// The answers that only a real API server can vouch for are in test/io.
func TestClassify(t *testing.T) {
	pods, budgets := corev1.Resource("pods"), policyv1.Resource("poddisruptionbudgets")
	for _, c := range []struct {
		err  error
		want decision.Result
	}{
		{apierrors.NewTooManyRequests(`admission webhook denied the request: Eviction triggered evacuation of VMI "ns/vm"`, 0), decision.Evacuating},
		{apierrors.NewTooManyRequests(`admission webhook denied the request: Evacuation in progress`, 0), decision.Evacuating},
		{apierrors.NewForbidden(pods, "vm", errors.New("Eviction triggered evacuation of VMI")), decision.Evacuating},
		{apierrors.NewInternalError(errors.New("the pod will be rolled by the Strimzi Cluster Operator")), decision.Evacuating},
		{apierrors.NewTooManyRequests("VMI vm is configured with an eviction strategy but is not live-migratable", 0), decision.Throttled},
		{apierrors.NewTooManyRequests("slow down", 1), decision.Throttled},
		{apierrors.NewConflict(budgets, "web", errors.New("the object has been modified")), decision.Failed},
		{apierrors.NewConflict(pods, "web", errors.New("the ResourceVersion in the precondition (1) does not match")), decision.Failed},
		{apierrors.NewNotFound(budgets, "web"), decision.Failed},
		{apierrors.NewNotFound(pods, "web"), decision.Gone},
		{apierrors.NewGenericServerResponse(http.StatusNotFound, "POST", pods, "web", "<html>", 0, true), decision.Failed},
		{&apierrors.StatusError{ErrStatus: metav1.Status{Code: http.StatusNotFound, Message: `admission webhook "x" denied the request: no such tenant`}}, decision.Failed},
		{apierrors.NewUnauthorized(""), decision.Forbidden},
		{apierrors.NewBadRequest("denied by a webhook"), decision.Failed},
		{apierrors.NewInternalError(errors.New("failed calling webhook")), decision.Failed},
		{apierrors.NewInternalError(errors.New("etcdserver: request timed out")), decision.Unsure},
		{apierrors.NewTimeoutError("", 0), decision.Unsure},
		{apierrors.NewServerTimeout(pods, "create", 0), decision.Unsure},
		{apierrors.NewGenericServerResponse(http.StatusBadGateway, "POST", pods, "web", "<html>", 0, true), decision.Unsure},
		{io.ErrUnexpectedEOF, decision.Unsure},
	} {
		if got, _ := classify(c.err); got != c.want {
			t.Errorf("%v: got %s, want %s", c.err, got, c.want)
		}
	}
}

func TestEvictionIsSentOnceWithItsPrecondition(t *testing.T) {
	var requests atomic.Int32
	var sent policyv1.Eviction
	replies := make(chan decision.Reply, 2)
	writer := New(serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if err := json.NewDecoder(r.Body).Decode(&sent); err != nil || r.URL.Path != "/api/v1/namespaces/ns/pods/web/eviction" {
			t.Errorf("%s: %v", r.URL, err)
		}
		w.Header().Set("Retry-After", "3")
		refuse(w, apierrors.NewTooManyRequests("slow down", 3))
	}), replies)
	request := evictionRequest()
	writer.Evict(t.Context(), request)
	writer.Wait()

	want := decision.Reply{Pod: request.Pod, Result: decision.Throttled, Message: "slow down", RetryAfter: 3 * time.Second}
	if got := <-replies; got != want || requests.Load() != 1 || len(replies) != 0 {
		t.Errorf("%+v after %d requests", got, requests.Load())
	}
	diff := cmp.Diff(policyv1.Eviction{
		TypeMeta: metav1.TypeMeta{APIVersion: "policy/v1", Kind: "Eviction"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "web", Annotations: map[string]string{
			"requested-by": "reseat", "reason": "triggered by default/PodLifeTime: too old",
		}},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions("u1"), GracePeriodSeconds: new(int64(7))},
	}, sent)
	if diff != "" {
		t.Error(diff)
	}
}

func TestEvictionWithoutAnAnswer(t *testing.T) {
	replies := make(chan decision.Reply)
	writer := New(serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}), replies)
	writer.timeout = 50 * time.Millisecond
	writer.Evict(t.Context(), evictionRequest())
	if got := <-replies; got.Result != decision.Unsure {
		t.Errorf("got %+v", got)
	}

	ctx, cancel := context.WithCancel(t.Context())
	writer.Evict(ctx, evictionRequest())
	writer.Taint(ctx, decision.TaintRequest{Node: "n1", Key: cluster.ConsolidatingTaint})
	cancel()
	writer.Wait()
	if len(writer.lastTaint) != 0 {
		t.Error("a finished request is remembered")
	}
}
