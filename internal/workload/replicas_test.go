package workload_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/workload"
)

func TestReplicas(t *testing.T) {
	member := func(name, node string, options ...fixture.PodOption) *corev1.Pod {
		return fixture.Pod(name, node, append(options, fixture.Owner("StatefulSet", "web"))...)
	}
	// Each case adds web-1 or web-2 to a Ready web-0, in a StatefulSet of two.
	for name, test := range map[string]struct {
		pod   *corev1.Pod
		given func(*cluster.Cluster, *cluster.Pod)
		want  workload.Replicas
	}{
		"Ready":            {pod: member("web-1", "a"), want: workload.Replicas{Existing: 2, Available: 2}},
		"unready":          {pod: member("web-1", "a", fixture.Phase(corev1.PodRunning)), want: workload.Replicas{Existing: 2, Available: 1}},
		"without a node":   {pod: member("web-1", "", fixture.Phase(corev1.PodPending)), want: workload.Replicas{Existing: 2, Available: 1}},
		"on a lost node":   {pod: member("web-1", "lost"), want: workload.Replicas{Existing: 2, Available: 1}},
		"its node is gone": {pod: member("web-1", "gone"), want: workload.Replicas{Existing: 1, Available: 1, Awaited: 1}},
		"failed":           {pod: member("web-1", "a", fixture.Phase(corev1.PodFailed)), want: workload.Replicas{Existing: 1, Available: 1, Finished: 1}},
		"terminating":      {pod: member("web-1", "a", terminating), want: workload.Replicas{Existing: 1, Available: 1, Awaited: 1}},
		"scaled away":      {pod: member("web-2", "a"), want: workload.Replicas{Existing: 1, Available: 1}},
		"another revision": {pod: member("web-1", "a", fixture.Label("controller-revision-hash", "v2")), want: workload.Replicas{Existing: 2, Available: 2, Mixed: true}},
		"evicted, with room reserved": {
			pod: member("web-1", "a", terminating), want: workload.Replicas{Existing: 1, Available: 1, Reserved: 1},
			given: func(c *cluster.Cluster, p *cluster.Pod) {
				c.SetEvicting(p, true)
				c.Reserve(p, "a")
			},
		},
	} {
		c := fixture.Cluster(fixture.Nodes("a"), fixture.Nodes("lost", fixture.Condition(corev1.ConditionUnknown)), fixture.Objects{statefulSet(2), member("web-0", "a"), test.pod})
		if test.given != nil {
			test.given(c, c.Pod(fixture.Namespace, test.pod.Name))
		}
		if got := workload.Of(c, ref(cluster.KindStatefulSet, "web")).Replicas(fixture.Now()); got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}
