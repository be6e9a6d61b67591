package guard

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestGroupMates(t *testing.T) {
	// groups has two, of which the one named has a leader with the annotation.
	groups := func(annotated int, key, value string) fixture.Objects {
		both := []fixture.Objects{fixture.Group("web", 0, "a b"), fixture.Group("web", 1, "b c")}
		fixture.Annotated(key, value)(both[annotated][0].(*corev1.Pod))
		return slices.Concat(both...)
	}
	worker := func(e *env) { e.proposal.Pod = e.pod("web-0-1") }
	run(t, groupMates, decision.CheckProtection, []row{
		{name: "no group"},
		{name: "another group's leader", app: groups(1, cluster.AnnotationEvict, "false"), given: worker},
		{name: "its leader has opted out", app: groups(0, cluster.AnnotationEvict, "false"), given: worker, never: true,
			want: "group would restart, and pod default/web-0 must stay", topic: decision.Topic{Kind: cluster.KindPod, Namespace: fixture.Namespace, Name: "web-0"}},
		{name: "its leader is out of scope", app: groups(0, "note", ""), policy: "profile scope: {podSelector: leaderworkerset.sigs.k8s.io/worker-index=1}", given: worker,
			never: true, want: "pod default/web-0 must stay: it is outside the scope"},
		{name: "do-not-disrupt", app: groups(0, cluster.AnnotationDoNotDisrupt, "true"), given: worker, never: true, want: "do-not-disrupt"},
		{name: "the leaders roll out", app: groups(0, "note", ""), check: decision.CheckRollout, want: "StatefulSet web is rolling out", given: func(e *env) {
			worker(e)
			e.Cluster.Apply(&cluster.Owner{Workload: e.pod("web-0").Workload, Replicas: 2, RollingOut: true, Ordinals: &cluster.Ordinals{}}, now)
		}},
	})
}
