package e2e

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// webhookProbe is a pod that does not exist. The webhook refuses its eviction, which shows that the API server calls it.
const webhookProbe = "webhook-probe"

// admitEvictions has the API server ask a webhook on loopback about each eviction. A nil status allows it.
func (s *environment) admitEvictions(admit func(pod string) *metav1.Status) {
	s.T.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(request.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		refusal := &metav1.Status{Code: http.StatusBadRequest}
		if review.Request.Name != webhookProbe {
			refusal = admit(review.Request.Name)
		}
		review.Request, review.Response = nil, &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: refusal == nil, Result: refusal}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(review) // the API server reports a broken answer
	}))
	s.T.Cleanup(server.Close)

	const name = "evictions.example.com"
	configurations := s.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	_, err := configurations.Create(s.Ctx, &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name: name, AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNoneOnDryRun),
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create},
				Rule:       registrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods/eviction"}},
			}},
		}},
	}, metav1.CreateOptions{})
	s.Must(err)
	s.T.Cleanup(func() { // the next test gets this cluster
		ctx, cancel := context.WithTimeout(context.WithoutCancel(s.Ctx), time.Minute)
		defer cancel()
		s.Must(configurations.Delete(ctx, name, metav1.DeleteOptions{}))
		s.Must(s.awaitProbe(ctx, apierrors.IsNotFound))
	})
	s.Must(s.awaitProbe(s.Ctx, apierrors.IsBadRequest))
}

func (s *environment) awaitProbe(ctx context.Context, wanted func(error) bool) error {
	return cluster.Until(ctx, func(ctx context.Context) error {
		err := s.Client.CoreV1().Pods(scenario.Namespace).EvictV1(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: webhookProbe}})
		if !wanted(err) {
			return fmt.Errorf("the probe's eviction gave: %w", err)
		}
		return nil
	})
}
