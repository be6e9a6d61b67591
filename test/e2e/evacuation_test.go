package e2e

import (
	"fmt"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// operated is an owner whose operator the test plays.
type operated struct{ apiVersion, kind, name string }

func (o operated) pod(name, node string) *corev1.Pod {
	pod := fixture.Pod(name, node, fixture.Label(scenario.AppLabel, o.name), fixture.Owner(o.kind, o.name))
	pod.OwnerReferences[0].APIVersion = o.apiVersion
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: name, Labels: pod.Labels, OwnerReferences: pod.OwnerReferences},
		Spec:       pod.Spec,
	}
}

// closeBudget gives an app a PDB that needs all its pods, and waits for its status.
func (s *environment) closeBudget(app string, pods int32) {
	s.T.Helper()
	s.Must(s.Create(s.Ctx, scenario.PDB(app, app, pods)))
	s.Until(func() error {
		pdb, err := s.Client.PolicyV1().PodDisruptionBudgets(scenario.Namespace).Get(s.Ctx, app, metav1.GetOptions{})
		if err == nil && pdb.Status.CurrentHealthy != pods {
			err = fmt.Errorf("PDB %s has %d healthy pods", app, pdb.Status.CurrentHealthy)
		}
		return err
	})
}

func TestKubeVirtEvacuationsKeepTheCap(t *testing.T) {
	s := begin(t, steady, "a", "b")
	vm := func(name string) operated { return operated{"kubevirt.io/v1", "VirtualMachineInstance", name} }
	for i := range 8 {
		name := fmt.Sprint("vm", i)
		s.Must(s.Create(s.Ctx, vm(name).pod(name, "a")))
		s.closeBudget(name, 1)
	}
	s.admitEvictions(func(pod string) *metav1.Status {
		return &metav1.Status{Code: http.StatusTooManyRequests, Message: fmt.Sprintf(`Eviction triggered evacuation of VMI "default/%s"`, pod)}
	})
	p := policy{strategy: taints, top: "maxNoOfPodsToEvictTotal: 1"}
	r := s.start(p)

	s.Taint("a")
	first := r.Await("Evicted pod", "background", "true").Field("pod")
	r.Await("Pod not evicted", "check", "cap")
	name := scenario.Bare(first)
	s.Must(s.Create(s.Ctx, vm(name).pod(name+"-target", "b")))
	s.AwaitReady(name, 2)
	s.setPodState(first, cluster.PodSucceeded)
	r.Await("Pod replaced", "pod", first, "node", "b", "helped", "true")
	r.WantRest(p)
	r.WantEvicted(first)

	// The completed pod stays, and the PDB expects it. The VM can move again all the same.
	s.AddPlainNodes("c")
	r.SetPolicy(policy{strategy: taints}.String())
	s.Taint("b")
	r.Await("Evicted pod", "pod", first+"-target", "background", "true")
	r.WantCount(0, "Eviction failed")
	s.WantEvicted()
}

func TestStrimziRollsOneBrokerAtATime(t *testing.T) {
	for name, refusal := range map[string]*metav1.Status{
		"the webhook refuses": {Code: http.StatusInternalServerError, Message: "The pod will be rolled by the Strimzi Cluster Operator"},
		"the PDB refuses":     nil,
	} {
		t.Run(name, func(t *testing.T) {
			s := begin(t, steady, "a", "b")
			kafka := operated{"core.strimzi.io/v1beta2", "StrimziPodSet", "kafka"}
			s.Must(s.Create(s.Ctx, kafka.pod("kafka-0", "a"), kafka.pod("kafka-1", "a"), kafka.pod("kafka-2", "a")))
			s.closeBudget("kafka", 3)
			s.admitEvictions(func(pod string) *metav1.Status {
				_, err := s.Client.CoreV1().Pods(scenario.Namespace).Patch(s.Ctx, pod, types.MergePatchType,
					[]byte(`{"metadata":{"annotations":{"strimzi.io/manual-rolling-update":"true"}}}`), metav1.PatchOptions{})
				if err != nil {
					return &metav1.Status{Message: err.Error()}
				}
				return refusal
			})
			r := s.start(onTaints)
			s.KeepAvailable("kafka", 2)

			s.Taint("a")
			var rolled []string
			for i := range 3 {
				pod := r.AwaitCount(i+1, "Evicted pod", "background", "true")[i].Field("pod")
				rolled = append(rolled, pod)
				r.WantRest(onTaints)
				r.WantEvicted(rolled...)

				// The replacement has no node until the test gives it one.
				s.deletePod(pod)
				replacement := kafka.pod(scenario.Bare(pod), "")
				replacement.Spec.SchedulerName = "manual"
				s.Until(func() error { return s.Create(s.Ctx, replacement) })
				r.WantRest(onTaints)
				r.WantEvicted(rolled...)
				s.Bind("kafka", "b")
				r.Await("Pod replaced", "pod", pod, "node", "b")
			}
			s.AwaitLayout("kafka", layout{"b": 3})
			r.WantEvicted("default/kafka-0", "default/kafka-1", "default/kafka-2")
			r.WantCount(0, "Eviction failed")
			s.WantEvicted()
		})
	}
}
