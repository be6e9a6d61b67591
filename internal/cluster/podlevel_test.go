package cluster_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

func cpuList(amount string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(amount)}
}

func TestAPodLevelResizeHoldsWhatTheSchedulerCounts(t *testing.T) {
	ordinary := trim.Pod(f.Pod("p", "a")).Detail
	for name, c := range map[string]struct {
		allocated, actual string
		infeasible        bool
		want              int64
	}{
		"at rest":              {"2", "2", false, 2000},
		"shrinking":            {"2", "3", false, 3000},
		"shrinking, but later": {"4", "2", false, 4000},
		"growing":              {"1", "1", false, 2000},
		"unable to grow":       {"1", "1", true, 1000},
	} {
		t.Run(name, func(t *testing.T) {
			in := f.Pod("p", "a")
			in.Spec.Resources = &corev1.ResourceRequirements{Requests: cpuList("2")}
			in.Status.AllocatedResources, in.Status.Resources = cpuList(c.allocated), &corev1.ResourceRequirements{Requests: cpuList(c.actual)}
			if c.infeasible {
				in.Status.Conditions = append(in.Status.Conditions, corev1.PodCondition{Type: corev1.PodResizePending, Reason: corev1.PodReasonInfeasible})
			}
			pod := trim.Pod(in)
			equal(t, []int64{c.want, 2000}, []int64{pod.Room().CPU, pod.Requests.CPU})
			equal(t, name == "at rest", pod.Detail == ordinary)
		})
	}
}

func TestScoresAssumeLessForAPodWithPodLevelRequests(t *testing.T) {
	in := f.Pod("p", "a")
	in.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Requests: cpuList("1")}}, {}}
	equal(t, 1100, trim.Pod(in).ScoredCPU)
	in.Spec.Resources = &corev1.ResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("1Gi")}}
	equal(t, 1000, trim.Pod(in).ScoredCPU)
}
