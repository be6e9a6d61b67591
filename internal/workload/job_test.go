package workload_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/workload"
)

func TestJob(t *testing.T) {
	wantAwaited(t, cluster.KindJob, false)
	if !workload.For(cluster.KindJob).NoReplicaCount {
		t.Error("a Job is expected to replace every pod")
	}
}

func TestRunsOnce(t *testing.T) {
	alsoJob := func(p *corev1.Pod) {
		fixture.Owner("Workflow", "web")(p)
		p.OwnerReferences = append(p.OwnerReferences, metav1.OwnerReference{APIVersion: "batch/v1", Kind: "Job", Name: "web"})
	}
	for name, test := range map[string]struct {
		owner fixture.PodOption
		want  bool
	}{
		"ReplicaSet":     {owner: ownedBy("apps/v1", "ReplicaSet")},
		"Job":            {owner: ownedBy("batch/v1", "Job"), want: true},
		"Volcano's Job":  {owner: ownedBy("batch.volcano.sh/v1alpha1", "Job"), want: true},
		"a second owner": {owner: alsoJob, want: true},
	} {
		if got := workload.RunsOnce(pod("web-0", "a", test.owner).Template); got != test.want {
			t.Errorf("%s: got %t, want %t", name, got, test.want)
		}
	}
}
