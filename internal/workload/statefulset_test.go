package workload_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/workload"
)

func statefulSet(replicas int32) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{ObjectMeta: meta("web"), Spec: appsv1.StatefulSetSpec{Replicas: &replicas}}
}

func TestReadStatefulSet(t *testing.T) {
	partition := func(n int32) appsv1.StatefulSetUpdateStrategy {
		return appsv1.StatefulSetUpdateStrategy{RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: &n}}
	}
	for name, test := range map[string]struct {
		strategy appsv1.StatefulSetUpdateStrategy
		revision string
		want     bool
	}{
		"one revision":          {revision: "v1"},
		"rolling out":           {revision: "v2", want: true},
		"partition not reached": {revision: "v2", strategy: partition(1), want: true},
		"partition reached":     {revision: "v2", strategy: partition(2)},
		"OnDelete":              {revision: "v2", strategy: appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}},
	} {
		t.Run(name, func(t *testing.T) {
			set := statefulSet(3)
			set.Spec.UpdateStrategy = test.strategy
			set.Status = appsv1.StatefulSetStatus{CurrentRevision: "v1", UpdateRevision: test.revision, UpdatedReplicas: 1}
			if got := workload.ReadOwner(set); got.Replicas != 3 || got.RollingOut != test.want {
				t.Errorf("got %+v, want 3 replicas and RollingOut %t", got, test.want)
			}
		})
	}
}

func TestStatefulSetScalesDownByOrdinal(t *testing.T) {
	set := statefulSet(2)
	set.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 5}
	w := load(cluster.KindStatefulSet, set)
	for name, want := range map[string]bool{"web-4": true, "web-5": false, "web-6": false, "web-7": true, "my-9-web-5": false, "web-x": false} {
		if got := w.ScaledDown(pod(name, "a")); got != want {
			t.Errorf("ScaledDown(%s) = %t, want %t", name, got, want)
		}
	}
}

func TestStatefulSetPods(t *testing.T) {
	wantIdentity(t, cluster.KindStatefulSet, "web-5d4f", fixture.Owner("StatefulSet", "web"), fixture.Label("controller-revision-hash", "web-5d4f"))
	wantAwaited(t, cluster.KindStatefulSet, true)
}
