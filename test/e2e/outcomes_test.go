package e2e

import (
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

func TestUnseenCauseCostsOneEviction(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pods := s.Place("web", layout{"a": 2}, fixture.Scheduler("packer"))
	p := policy{strategy: duplicates}
	r := s.start(p)

	// The test is that scheduler, and puts everything on node a.
	s.Bind("web", "a")
	r.WantWords(r.Await("Backing off", "workload", workload("web")), "reason", "came back to node a")
	r.Await("Pod replaced", "node", "a", "helped", "false")
	r.Await("Pod not evicted", "workload", workload("web"), "check", "backoff")
	r.WantRest(p)
	r.WantEvictedAmong(1, pods["a"])
}

func TestFailingImagePullCostsOneRound(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pods := s.Place("web", layout{"a": 3})["a"]
	s.SetPodHook(func(pod *corev1.Pod) cluster.PodState {
		if pod.Labels[scenario.AppLabel] == "web" {
			return cluster.PodImagePullBackOff
		}
		return cluster.PodRunning
	})
	s.Until(func() error {
		current, err := s.Pods(s.Ctx, "web")
		if slices.ContainsFunc(current, func(pod corev1.Pod) bool { return scenario.IsReady(&pod) }) {
			return errors.New("a replica is still Ready")
		}
		return err
	})
	p := policy{strategy: lifetime, args: "states: [ImagePullBackOff]"}
	r := s.start(p)

	r.WantWords(r.Await("Backing off", "workload", workload("web")), "reason", "ImagePullBackOff")
	// Pods that are refused together share one line, so only the metric counts them.
	r.Await("Pod not evicted", "workload", workload("web"), "check", "backoff")
	r.AwaitMetric(3, "reseat_held_pods", `check="backoff"`)
	r.WantRest(p)
	r.WantEvicted(pods...)
}

func TestScaleDownDuringAMoveFreesItsSlot(t *testing.T) {
	s := begin(t, steady, "a", "b", "c")
	big := fixture.Requests("3", "128Mi")
	web := s.Place("web", layout{"a": 1, "b": 1}, big)
	next := s.Place("next", layout{"c": 1}, fixture.Requests("1", "128Mi"), fixture.Requires(corev1.LabelHostname, "c", "d"))
	s.ballast("2", layout{"c": 1})
	r := s.start(policy{strategy: taints, evictor: "nodeFit: false", top: "safety: {maxInFlight: 1}"}, "-v=4") // pacing is a debug line

	// The replacement fits nowhere, so the move stays under way.
	s.Taint("a")
	s.AwaitUnschedulable("web")
	s.AddNodes(withCPU("d", "2"))
	s.Taint("c")
	r.Await("Pod not evicted", "pod", next["c"][0], "check", "maxInFlight")

	s.Must(s.Scale(s.Ctx, "web", 1))
	r.Await("Pod replaced", "pod", next["c"][0], "node", "d")
	r.AwaitMetric(0, "reseat_evictions_in_flight")
	s.AwaitLayout("web", layout{"b": 1})
	r.WantEvicted(web["a"][0], next["c"][0])
	r.WantCount(0, "Backing off")
}

func TestPodRecreatedUnderItsNameStays(t *testing.T) {
	s := begin(t, steady, "a")
	s.Must(s.Create(s.Ctx, scenario.StatefulSet("db", 1)))
	s.AwaitLayout("db", layout{"a": 1})
	s.AddNodes(cluster.Node{Name: "b"})
	r := s.start(onTaints)
	arrived, release := r.HoldNextEviction()

	s.Taint("a")
	arrived()
	s.deletePod("db-0")
	s.AwaitLayout("db", layout{"b": 1})
	recreated := s.AwaitReady("db", 1)[0].UID
	release()

	r.Await("Eviction failed", "pod", "default/db-0", "result", "Gone")
	r.AwaitMetric(0, "reseat_evictions_in_flight")
	if got := s.AwaitReady("db", 1)[0].UID; got != recreated {
		t.Errorf("db-0 is now %s, want %s", got, recreated)
	}
	r.WantCount(0, "Evicted pod")
}

func TestEvictionInBackground(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.Place("vm", layout{"a": 1}, fixture.Annotated("descheduler.alpha.kubernetes.io/request-evict-only", ""))["a"][0]
	r := s.start(onTaints, "--feature-gates=EvictionsInBackground=true")
	r.Proxy.Intercept(cluster.Request.IsEviction, -1, cluster.Reply(apierrors.NewTooManyRequests(
		`admission webhook "virt-launcher-eviction-interceptor.kubevirt.io" denied the request: Eviction triggered evacuation of VMI "default/vm"`, 0)))

	s.Taint("a")
	r.Await("Evicted pod", "pod", pod, "background", "true")
	_, err := s.Client.CoreV1().Pods(scenario.Namespace).Patch(s.Ctx, scenario.Bare(pod), types.MergePatchType,
		[]byte(`{"metadata":{"annotations":{"descheduler.alpha.kubernetes.io/eviction-in-progress":""}}}`), metav1.PatchOptions{})
	s.Must(err)
	r.WantRest(onTaints)
	r.AwaitMetric(1, "descheduler_pods_evicted_total", `result="background"`)

	s.deletePod(pod) // the migration is done
	s.AwaitLayout("vm", layout{"b": 1})
	r.AwaitMetric(0, "reseat_evictions_in_flight")
	r.WantEvicted(pod)
	r.WantCount(0, "Eviction failed")
}
