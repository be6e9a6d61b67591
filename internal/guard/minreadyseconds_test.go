package guard

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestMinReadySeconds(t *testing.T) {
	slow := fixture.Deployment("web", 3)
	slow.Spec.MinReadySeconds = 60
	readyFor := func(d time.Duration) *corev1.Pod {
		return replica("web-2", "b", func(p *corev1.Pod) { p.Status.Conditions[0].LastTransitionTime = metav1.NewTime(now.Add(-d)) })
	}
	run(t, minReadySeconds, decision.CheckAvailability, []row{
		{name: "the PDB needs the new pod", objects: fixture.Objects{slow, readyFor(10 * time.Second), fixture.Budget("web", "web", 3, 2)},
			want: "would be met only by counting a replica that has not been Ready for minReadySeconds", until: now.Add(50 * time.Second)},
		{name: "it does not", objects: fixture.Objects{slow, readyFor(10 * time.Second), fixture.Budget("web", "web", 3, 1)}},
		{name: "long enough", objects: fixture.Objects{slow, readyFor(time.Minute), fixture.Budget("web", "web", 3, 2)}},
	})
	run(t, maxUnavailable, decision.CheckAvailability, []row{
		{name: "no PDB", objects: fixture.Objects{slow, readyFor(10 * time.Second)}, want: "2 of 3 replicas have been Ready for minReadySeconds", until: now.Add(50 * time.Second)},
		{name: "the new pod itself", objects: fixture.Objects{slow, readyFor(10 * time.Second)}, given: proposing("web-2")},
	})
}
