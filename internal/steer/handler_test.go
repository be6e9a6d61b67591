package steer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	testingclock "k8s.io/utils/clock/testing"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

var expectWeb = decision.Expectation{Move: 1, Namespace: fixture.Namespace, Controller: "web"}

func newHandler(expectations ...decision.Expectation) *handler {
	h := &handler{expectations: &Expectations{}, clock: testingclock.NewFakePassiveClock(time.Unix(0, 0)), gated: func(string) {}, probed: func(string) {}, timed: func(time.Duration) {}}
	for _, expectation := range expectations {
		h.expectations.Expect(expectation)
	}
	return h
}

func creation(edit func(*admissionv1.AdmissionRequest), options ...fixture.PodOption) []byte {
	pod := fixture.Pod("web-1", "", append([]fixture.PodOption{fixture.Owner("ReplicaSet", "web")}, options...)...)
	request := &admissionv1.AdmissionRequest{
		UID: "7", Kind: metav1.GroupVersionKind{Version: "v1", Kind: "Pod"}, Namespace: fixture.Namespace, Operation: admissionv1.Create, Object: runtime.RawExtension{Object: pod},
	}
	if edit != nil {
		edit(request)
	}
	body, err := json.Marshal(admissionv1.AdmissionReview{Request: request})
	if err != nil {
		panic(err)
	}
	return body
}

func post(h http.Handler, body []byte) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	request, _ := http.NewRequestWithContext(context.Background(), http.MethodPost, "/", bytes.NewReader(body))
	h.ServeHTTP(answer, request)
	return answer
}

func gates(t *testing.T, h *handler, body []byte) bool {
	t.Helper()
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(post(h, body).Body.Bytes(), &review); err != nil || !review.Response.Allowed || review.Response.UID != "7" {
		t.Fatalf("got %+v and %v, want the request admitted", review.Response, err)
	}
	return len(review.Response.Patch) > 0
}

func TestOnlyAnExpectedPodIsGated(t *testing.T) {
	for name, body := range map[string][]byte{
		"another owner's":      creation(nil, fixture.Owner("ReplicaSet", "api")),
		"a bare pod":           creation(nil, func(p *corev1.Pod) { p.OwnerReferences = nil }),
		"in another namespace": creation(func(r *admissionv1.AdmissionRequest) { r.Namespace = "other" }),
		"a dry run":            creation(func(r *admissionv1.AdmissionRequest) { r.DryRun = new(true) }),
		"an update":            creation(func(r *admissionv1.AdmissionRequest) { r.Operation = admissionv1.Update }),
		"with a node":          creation(nil, func(p *corev1.Pod) { p.Spec.NodeName = "a" }),
		"with another gate":    creation(nil, func(p *corev1.Pod) { p.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/queue"}} }),
		"another scheduler's":  creation(nil, fixture.Scheduler("other")),
	} {
		t.Run(name, func(t *testing.T) {
			h := newHandler(expectWeb)
			if gates(t, h, body) {
				t.Error("it was gated")
			}
			if !gates(t, h, creation(nil)) || gates(t, h, creation(nil)) {
				t.Error("want the next pod of the owner gated, and no further one")
			}
		})
	}
	t.Run("by name", func(t *testing.T) {
		named := expectWeb
		named.Name = "web-0"
		if h := newHandler(named); gates(t, h, creation(nil)) || !gates(t, h, creation(nil, func(p *corev1.Pod) { p.Name = "web-0" })) {
			t.Error("want only web-0 gated")
		}
	})
	t.Run("a creation that was refused after the webhook is gated again", func(t *testing.T) {
		h := newHandler(expectWeb)
		first := gates(t, h, creation(nil))
		h.clock = testingclock.NewFakePassiveClock(h.clock.Now().Add(claimLasts))
		if !first || !gates(t, h, creation(nil)) || gates(t, h, creation(nil)) {
			t.Error("want both tries gated, and no further pod")
		}
	})
	t.Run("forgotten", func(t *testing.T) {
		h := newHandler(expectWeb)
		if h.expectations.Forget(expectWeb.Move); gates(t, h, creation(nil)) {
			t.Error("it was gated")
		}
	})
}

func TestABadRequestIsRefused(t *testing.T) {
	for body, want := range map[string]int{"": 400, "{}": 400, `{"request":7}`: 400, strings.Repeat(" ", maxReview+1): 413} {
		if got := post(newHandler(), []byte(body)).Code; got != want {
			t.Errorf("%.20q: got %d, want %d", body, got, want)
		}
	}
}

// BenchmarkHandler takes a pod of 8 KB. When busy, one goroutine uses a whole core and the expectations, as the engine could.
func BenchmarkHandler(b *testing.B) {
	body := creation(nil, func(p *corev1.Pod) {
		for i := range 100 {
			p.Spec.Containers[0].Env = append(p.Spec.Containers[0].Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: strings.Repeat("x", 40)})
		}
	})
	for _, busy := range []bool{false, true} {
		b.Run(fmt.Sprint("busy=", busy), func(b *testing.B) {
			h, took := newHandler(), []time.Duration{}
			h.timed = func(d time.Duration) { took = append(took, d) }
			ctx := b.Context()
			go func() {
				for garbage := map[int][]byte{}; busy && ctx.Err() == nil; {
					for i := range 1000 {
						garbage[i] = make([]byte, 64)
					}
					h.expectations.Expect(expectWeb)
					h.expectations.Forget(expectWeb.Move)
				}
			}()
			for b.Loop() {
				post(h, body)
			}
			slices.Sort(took)
			b.ReportMetric(float64(took[len(took)*99/100].Microseconds()), "p99-µs")
		})
	}
}
