package guard

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

// ordinals is StatefulSet web with three pods at revision v1.
func ordinals(change func(*appsv1.StatefulSet), options ...fixture.PodOption) fixture.Objects {
	set := &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: fixture.Namespace, Name: "web"}, Spec: appsv1.StatefulSetSpec{Replicas: new(int32(3))},
		Status: appsv1.StatefulSetStatus{CurrentRevision: "v1", UpdateRevision: "v1"},
	}
	if change != nil {
		change(set)
	}
	return append(fixture.Pods("web", "a b c", append([]fixture.PodOption{fixture.Owner("StatefulSet", "web"), revision("v1")}, options...)...), set)
}

func revision(name string) fixture.PodOption { return fixture.Label("controller-revision-hash", name) }

func proposing(pod string) func(*env) { return func(e *env) { e.proposal.Pod = e.pod(pod) } }

func TestOrdering(t *testing.T) {
	firstUnready := ordinals(nil, unready)[:1]
	parallel := func(set *appsv1.StatefulSet) { set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement }
	run(t, ordering, decision.CheckAvailability, []row{
		{name: "all are Ready", app: ordinals(nil), given: proposing("web-2")},
		{name: "a lower one is not", app: ordinals(nil), objects: firstUnready, given: proposing("web-2"), want: "would not create it again until web-0 is available"},
		{name: "a lower one is missing", app: ordinals(nil)[1:], given: proposing("web-1"), want: "until web-0 is available"},
		{name: "the StatefulSet cannot be read", app: ordinals(nil)[:3], objects: firstUnready, given: proposing("web-1"), want: "until web-0 is available"},
		{name: "Parallel", app: ordinals(parallel), objects: firstUnready, given: proposing("web-2")},
		{name: "the unready one itself", app: ordinals(nil), objects: firstUnready},
		{name: "a higher one is yet to be made", app: slices.Delete(ordinals(nil), 2, 3), want: "has yet to create web-2"},
	})
}
