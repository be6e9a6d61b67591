package e2e

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

func TestAJobOutlastsANodeThatReturns(t *testing.T) {
	s := begin(t, fragile, "a")
	template := scenario.Deployment("report", 1, fixture.RestartPolicy(corev1.RestartPolicyNever)).Spec.Template
	jobs := s.Client.BatchV1().Jobs(scenario.Namespace)
	_, err := jobs.Create(s.Ctx, &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Name: "report"}, Spec: batchv1.JobSpec{Template: template, BackoffLimit: new(int32(0))}}, metav1.CreateOptions{})
	s.Must(err)
	s.AwaitLayout("report", layout{"a": 1})
	job, web := s.PodNames("report")[0], s.Place("web", layout{"a": 1})["a"][0]
	s.AddPlainNodes("b")
	p := onUnknown(time.Second)
	r := s.start(p)

	s.Must(s.StopKubelet("a"))
	r.Await("Pod replaced", "pod", web, "node", "b")
	r.WantRest(p)
	s.Must(s.StartKubelet(s.Ctx, "a"))
	s.AwaitLayout("report", layout{"a": 1})
	s.setPodState(job, cluster.PodSucceeded)
	s.Until(func() error {
		got, err := jobs.Get(s.Ctx, "report", metav1.GetOptions{})
		if err == nil && (got.Status.Succeeded != 1 || got.Status.Failed != 0) {
			err = fmt.Errorf("the Job's status is %+v", got.Status)
		}
		return err
	})
	r.WantEvicted(web)
}

func TestAnOrderedStatefulSetLosesNoPodThatItWouldNotRecreate(t *testing.T) {
	s := begin(t, steady, "a")
	set := scenario.StatefulSet("db", 3, fixture.Scheduler("manual"))
	set.Spec.PodManagementPolicy = appsv1.OrderedReadyPodManagement
	s.Must(s.Create(s.Ctx, set))
	s.AddPlainNodes("b")
	for _, node := range []string{"b", "a", "a"} {
		s.Bind("db", node)
	}
	s.AwaitLayout("db", layout{"a": 2, "b": 1})
	s.setPodState("default/db-0", cluster.PodUnready)
	p := policy{strategy: taints, top: "safety: {maxUnavailable: 100%}"}
	r := s.start(p)

	s.Taint("a")
	r.WantWords(r.Await("Pod not evicted", "pod", "default/db-1", "count", "2", "check", "availability"), "reason", "until db-0 is available")
	r.WantRest(p)
	r.WantEvicted()

	s.setPodState("default/db-0", cluster.PodRunning)
	s.AwaitEvictions(1)
	s.Bind("db", "b")
	s.AwaitEvictions(2)
	s.Bind("db", "b")
	s.AwaitLayout("db", layout{"b": 3})
	r.WantEvicted("default/db-1", "default/db-2")
}

func TestDowntimeIsHeldOrAnnounced(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.Place("web", layout{"a": 1})["a"][0]
	r := s.start(policy{strategy: taints, top: "safety: {allowDowntime: false}"})
	s.Taint("a")
	r.Await("Pod not evicted", "pod", pod, "setting", "safety.allowDowntime, or moves.surge")
	r.WantEvicted()

	r.SetPolicy(onTaints.String())
	r.Await("Evicted pod", "pod", pod, "downtime", "true")
	s.awaitOutput([]string{"get", "events", "--field-selector", "reason=Downtime"}, "Warning", scenario.Bare(pod))
}

func TestATeamOptsOutByItself(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.Place("web", layout{"a": 1, "b": 1})["a"][0]
	s.kubectl("annotate", "deployment", "web", "descheduler.alpha.kubernetes.io/evict=no")
	r := s.start(onTaints)
	s.Taint("a")
	r.WantWords(r.Await("Pod not evicted", "pod", pod, "check", "protection"), "reason", "its Deployment web is annotated")
	r.WantEvicted()

	s.kubectl("annotate", "deployment", "web", "descheduler.alpha.kubernetes.io/evict-")
	r.Await("Pod replaced", "pod", pod, "node", "b")
}
