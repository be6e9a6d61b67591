package guard

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestSameRevision(t *testing.T) {
	onDelete := func(set *appsv1.StatefulSet) {
		set.Spec.UpdateStrategy.Type, set.Status.UpdateRevision = appsv1.OnDeleteStatefulSetStrategyType, "v2"
	}
	partitioned := func(set *appsv1.StatefulSet) {
		set.Spec.UpdateStrategy.RollingUpdate, set.Status.UpdateRevision = &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(2))}, "v2"
	}
	agent := func(generation string) fixture.Objects {
		set := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: fixture.Namespace, Name: "web", Annotations: map[string]string{appsv1.DeprecatedTemplateGeneration: "2"}}}
		set.Spec.UpdateStrategy.Type, set.Status.DesiredNumberScheduled = appsv1.OnDeleteDaemonSetStrategyType, 3
		return append(fixture.Pods("web", "a", daemon, fixture.Label("pod-template-generation", generation)), set)
	}
	run(t, sameRevision, decision.CheckRollout, []row{
		{name: "one revision", app: ordinals(nil)},
		{name: "OnDelete", app: ordinals(onDelete), want: "it runs revision v1, and StatefulSet web would create it again at v2"},
		{name: "a healthy pod's removal", kind: decision.Removal, app: ordinals(onDelete), want: "at v2"},
		{name: "a broken pod's removal", kind: decision.Removal, app: ordinals(onDelete, unready), given: inBadState},
		{name: "an old pod that is unready for a moment", kind: decision.Removal, app: ordinals(onDelete, unready), want: "at v2"},
		{name: "updated already", app: ordinals(onDelete, revision("v2"))},
		{name: "waived", app: ordinals(onDelete, waiver)},
		{name: "below the partition", app: ordinals(partitioned)},
		{name: "a raised partition would downgrade it", app: ordinals(partitioned, revision("v2")), want: "it runs revision v2, and StatefulSet web would create it again at v1"},
		{name: "an outdated DaemonSet pod", kind: decision.Removal, app: agent("1"), want: "at generation 2"},
		{name: "a current one", kind: decision.Removal, app: agent("2")},
	})
}
