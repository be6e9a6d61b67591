package evict

import (
	"context"
	"fmt"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/decision"
)

// Evict asks the Eviction API once, and returns without waiting for the answer.
func (w *Writer) Evict(ctx context.Context, request decision.Request) {
	pod := request.Pod
	eviction := &policyv1.Eviction{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Annotations: map[string]string{
			"requested-by": controllerName,
			"reason":       fmt.Sprintf("triggered by %s/%s: %s", request.Strategy.Profile, request.Strategy.Name, request.Reason),
		}},
		DeleteOptions: &metav1.DeleteOptions{
			// A StatefulSet's replacement has the same name.
			Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
			GracePeriodSeconds: request.GracePeriodSeconds,
		},
	}
	awaitTurn := w.takeTurn()
	w.underWay.Go(func() {
		done := awaitTurn()
		defer done()
		w.attempt(ctx, decision.Reply{ID: request.ID, Pod: pod}, func(ctx context.Context) error {
			// client-go's own retries would carry out a decision long after it was made.
			return w.client.PolicyV1().RESTClient().Post().AbsPath("/api/v1").
				Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
				MaxRetries(0).Body(eviction).Do(ctx).Error()
		})
	})
}
