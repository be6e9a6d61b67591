package e2e

import (
	"errors"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

func TestUnseenCauseCostsOneEviction(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pods := s.place("web", layout{"a": 2}, func(pod *corev1.PodTemplateSpec) { pod.Spec.SchedulerName = "packer" })
	p := policy{strategy: duplicates}
	r := s.start(p)

	// The test is that scheduler, and puts everything on node a.
	s.must(s.Client.CoreV1().Pods(scenario.Namespace).Bind(s.ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: bare(s.awaitPending("web"))}, Target: corev1.ObjectReference{Kind: "Node", Name: "a"},
	}, metav1.CreateOptions{}))
	r.wantWords(r.await("Backing off", "workload", workload("web")), "reason", "came back to node a")
	r.await("Pod replaced", "node", "a", "helped", "false")
	r.await("Pod not evicted", "workload", workload("web"), "check", "backoff")
	r.wantRest(p)
	r.wantEvictedAmong(1, pods["a"])
}

func TestFailingImagePullCostsOneRound(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pods := s.place("web", layout{"a": 3})["a"]
	s.SetPodHook(func(pod *corev1.Pod) cluster.PodState {
		if pod.Labels[scenario.AppLabel] == "web" {
			return cluster.PodImagePullBackOff
		}
		return cluster.PodRunning
	})
	s.until(func() error {
		current, err := s.Pods(s.ctx, "web")
		if slices.ContainsFunc(current, func(pod corev1.Pod) bool { return scenario.IsReady(&pod) }) {
			return errors.New("a replica is still Ready")
		}
		return err
	})
	p := policy{strategy: lifetime, args: "states: [ImagePullBackOff]"}
	r := s.start(p)

	r.wantWords(r.await("Backing off", "workload", workload("web")), "reason", "ImagePullBackOff")
	r.awaitCount(3, "Pod not evicted", "check", "backoff")
	r.wantRest(p)
	r.wantEvicted(pods...)
}

func TestScaleDownDuringAMoveFreesItsSlot(t *testing.T) {
	s := begin(t, steady, "a", "b", "c")
	big := scenario.Requests("3", "128Mi")
	web := s.place("web", layout{"a": 1, "b": 1}, big)
	next := s.place("next", layout{"c": 1}, scenario.Requests("1", "128Mi"), scenario.RequireNodes(corev1.LabelHostname, "c", "d"))
	s.ballast("2", layout{"c": 1})
	r := s.start(policy{strategy: taints, evictor: "nodeFit: false", top: "safety: {maxInFlight: 1}"})

	// The replacement fits nowhere, so the move stays under way.
	s.taint("a")
	s.awaitPending("web")
	s.addNodes(withCPU("d", "2"))
	s.taint("c")
	r.await("Pod not evicted", "pod", next["c"][0], "check", "maxInFlight")

	s.must(s.Scale(s.ctx, "web", 1))
	r.await("Pod replaced", "pod", next["c"][0], "node", "d")
	r.awaitMetric(0, "reseat_evictions_in_flight")
	s.awaitLayout("web", layout{"b": 1})
	r.wantEvicted(web["a"][0], next["c"][0])
	r.wantCount(0, "Backing off")
}

func TestPodRecreatedUnderItsNameStays(t *testing.T) {
	s := begin(t, steady, "a")
	s.must(s.Create(s.ctx, scenario.StatefulSet("db", 1)))
	s.awaitLayout("db", layout{"a": 1})
	s.addNodes(cluster.Node{Name: "b"})
	r := s.start(onTaints)
	arrived, release := r.holdNextEviction()

	s.taint("a")
	arrived()
	s.deletePod("db-0")
	s.awaitLayout("db", layout{"b": 1})
	recreated := s.awaitReady("db", 1)[0].UID
	release()

	r.await("Eviction failed", "pod", "default/db-0", "result", "Gone")
	r.awaitMetric(0, "reseat_evictions_in_flight")
	if got := s.awaitReady("db", 1)[0].UID; got != recreated {
		t.Errorf("db-0 is now %s, want %s", got, recreated)
	}
	r.wantCount(0, "Evicted pod")
}

func TestEvictionInBackground(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.place("vm", layout{"a": 1}, scenario.Annotate("descheduler.alpha.kubernetes.io/request-evict-only", ""))["a"][0]
	r := s.start(onTaints, "--feature-gates=EvictionsInBackground=true")
	r.proxy.Intercept(cluster.Request.IsEviction, -1, cluster.Reply(apierrors.NewTooManyRequests(
		`admission webhook "virt-launcher-eviction-interceptor.kubevirt.io" denied the request: Eviction triggered evacuation of VMI "default/vm"`, 0)))

	s.taint("a")
	r.await("Evicted pod", "pod", pod, "background", "true")
	_, err := s.Client.CoreV1().Pods(scenario.Namespace).Patch(s.ctx, bare(pod), types.MergePatchType,
		[]byte(`{"metadata":{"annotations":{"descheduler.alpha.kubernetes.io/eviction-in-progress":""}}}`), metav1.PatchOptions{})
	s.must(err)
	r.wantRest(onTaints)
	r.awaitMetric(1, "descheduler_pods_evicted_total", `result="background"`)

	s.deletePod(pod) // the migration is done
	s.awaitLayout("vm", layout{"b": 1})
	r.awaitMetric(0, "reseat_evictions_in_flight")
	r.wantEvicted(pod)
	r.wantCount(0, "Eviction failed")
}
