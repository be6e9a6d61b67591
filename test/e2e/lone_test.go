package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const solo = "solo"

func surgeOnTaints(timeout string) policy {
	return policy{strategy: taints, top: "moves: {surge: WhenNeeded, surgeTimeout: " + timeout + "}"}
}

var surges = surgeOnTaints("10m")

// lone is a cluster with the nodes a and b, and the one replica of the Deployment solo on a.
type lone struct {
	*environment
	old       string
	endpoints *scenario.Endpoints
}

func beginLone(t *testing.T, pool *scenario.Pool, options ...fixture.PodOption) *lone {
	t.Helper()
	s := &lone{environment: begin(t, pool, "a", "b")}
	s.old = s.Place(solo, layout{"a": 1}, options...)["a"][0]
	var err error
	s.endpoints, err = s.Serve(s.Ctx, solo)
	s.Must(err)
	return s
}

// behindBudget adds a PDB that needs the one replica.
func (s *lone) behindBudget() *lone {
	s.T.Helper()
	s.Must(s.Create(s.Ctx, scenario.PDB(solo, solo, 1)))
	s.awaitOutput([]string{"get", "pdb", solo, "-o", "jsonpath=healthy={.status.currentHealthy}"}, "healthy=1")
	return s
}

// holdNewPods keeps solo's further pods unready, until release.
func (s *lone) holdNewPods() (release func()) {
	s.SetPodHook(func(pod *corev1.Pod) cluster.PodState {
		if pod.Labels[scenario.AppLabel] == solo && pod.Name != scenario.Bare(s.old) {
			return cluster.PodUnready
		}
		return ""
	})
	return func() { s.SetPodHook(nil) }
}

// midSurge returns with the old pod detached and its replacement on b, unready until release.
func (s *lone) midSurge(p policy) (r *scenario.Reseat, release func()) {
	s.T.Helper()
	release = s.holdNewPods()
	r = s.start(p)
	s.Taint("a")
	r.Await("Pod detached", "pod", s.old)
	s.awaitOutput([]string{"get", "pods", "-l", "app=solo", "-o", "jsonpath={range .items[*]}{.spec.nodeName}={.status.phase} {end}"}, "b=Running")
	return r, release
}

func (s *lone) patchDeployment(patch string) {
	s.T.Helper()
	s.kubectl("patch", "deployment", solo, "--type=merge", "-p", patch)
}

// awaitSettled waits until solo's pods are these, all Ready, each in a ReplicaSet and without a trace of a surge.
func (s *lone) awaitSettled(want layout) []corev1.Pod {
	s.T.Helper()
	var pods []corev1.Pod
	s.Until(func() (err error) {
		if pods, err = s.Pods(s.Ctx, solo); err != nil {
			return err
		}
		for i := range pods {
			pod := &pods[i]
			owner := metav1.GetControllerOf(pod)
			if !scenario.IsReady(pod) || owner == nil || owner.Kind != "ReplicaSet" || strings.Contains(fmt.Sprint(pod.Labels, pod.Annotations), "reseat/") {
				return fmt.Errorf("pod %s has not settled: owner %v, labels %v, annotations %v", pod.Name, owner, pod.Labels, pod.Annotations)
			}
		}
		if got := scenario.LayoutOf(pods); fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("solo is at %v, want %v", got, want)
		}
		return nil
	})
	return pods
}

// wantMoved wants the replica on b, and the Service never without a ready endpoint.
func (s *lone) wantMoved() {
	s.T.Helper()
	s.awaitSettled(layout{"b": 1})
	s.wantAlwaysServed()
}

// wantOldPodBack wants the very same pod, attached again.
func (s *lone) wantOldPodBack() {
	s.T.Helper()
	if pods := s.awaitSettled(layout{"a": 1}); pods[0].Name != scenario.Bare(s.old) {
		s.T.Errorf("pod %s is left, want %s", pods[0].Name, s.old)
	}
	s.wantAlwaysServed()
}

// wantAlwaysServed first waits for the EndpointSlice to show the pods as they are now.
func (s *lone) wantAlwaysServed() {
	s.T.Helper()
	names := s.PodNames(solo)
	for i := range names {
		names[i] = scenario.Bare(names[i])
	}
	s.awaitOutput([]string{"get", "endpointslices", "-o", "jsonpath={.items[*].endpoints[?(@.conditions.ready==true)].targetRef.name}"}, names...)
	s.Until(func() error {
		if counts := s.endpoints.Counts(); counts[len(counts)-1] != len(names) {
			return fmt.Errorf("the Service has had %v ready endpoints, and should now have %d", counts, len(names))
		}
		return nil
	})
	if counts := s.endpoints.Counts(); slices.Contains(counts, 0) {
		s.T.Errorf("the Service has had %v ready endpoints", counts)
	}
}

func isPodPatch(r cluster.Request) bool {
	return r.Method == http.MethodPatch && strings.Contains(r.Path, "/pods/")
}

func isDetach(r cluster.Request) bool {
	return isPodPatch(r) && strings.Contains(string(r.Body), `"pod-template-hash":null`)
}

func isAttach(r cluster.Request) bool {
	return isPodPatch(r) && strings.Contains(string(r.Body), `"reseat/detached":null`)
}
