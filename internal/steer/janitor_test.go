package steer

import (
	"testing"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

func gatedPod(name string, age time.Duration) *corev1.Pod {
	return fixture.Pod(name, "", fixture.Aged(age), func(p *corev1.Pod) {
		p.Spec.SchedulingGates = []corev1.PodSchedulingGate{{Name: "example.com/queue"}, {Name: cluster.SteerGate}}
	})
}

func TestNoGateLasts(t *testing.T) {
	pods := []*corev1.Pod{gatedPod("old", time.Minute), gatedPod("new", 2*time.Second), gatedPod("from-a-clock-that-is-ahead", -time.Hour)}
	client, clock := fake.NewClientset(pods[0], pods[1], pods[2]), clocktesting.NewFakeClock(fixture.Now())
	j := NewJanitor(client, zap.NewNop(), clock)
	for _, pod := range pods {
		j.Notice(trim.Pod(pod))
	}
	for i, wantAt := range []time.Duration{0, 3 * time.Second, 5 * time.Second} {
		namespace, at := j.next()
		if at.After(clock.Now()) {
			clock.SetTime(at)
		}
		if got := clock.Since(fixture.Now()); got != wantAt {
			t.Fatalf("look %d is at %s, want %s", i, got, wantAt)
		}
		j.sweep(t.Context(), namespace, false)
		for k, pod := range pods {
			now, err := client.CoreV1().Pods(pod.Namespace).Get(t.Context(), pod.Name, metav1.GetOptions{})
			if err != nil {
				t.Fatal(err)
			}
			if gates := now.Spec.SchedulingGates; (len(gates) == 1) != (k <= i) || gates[0].Name != "example.com/queue" {
				t.Errorf("at %s, %s has the gates %v", wantAt, pod.Name, gates)
			}
		}
	}
	if namespace, _ := j.next(); namespace != "" || len(j.firstSeen) > 0 {
		t.Errorf("it still means to look at %q", namespace)
	}
}

func TestTheCertificateIsRenewedInTime(t *testing.T) {
	clock := clocktesting.NewFakeClock(time.Now())
	c := certificate{clock: clock}
	bundle := func() string {
		pem, err := c.bundleFor("reseat-webhook.reseat.svc")
		if err != nil {
			t.Fatal(err)
		}
		return string(pem)
	}
	first := bundle()
	serving, _ := c.get(nil)
	if err := serving.Leaf.VerifyHostname("reseat-webhook.reseat.svc"); err != nil || !c.renewAt.Before(serving.Leaf.NotAfter.Add(-30*24*time.Hour)) {
		t.Errorf("it is renewed at %s and expires at %s; %v", c.renewAt, serving.Leaf.NotAfter, err)
	}
	if clock.Step(renewAfter - time.Hour); bundle() != first {
		t.Error("it was renewed early")
	}
	if clock.Step(time.Hour); bundle() == first {
		t.Error("it was not renewed")
	}
}
