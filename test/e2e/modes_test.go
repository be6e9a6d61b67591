package e2e

import (
	"net/http"
	"testing"

	"github.com/reseat/reseat/test/cluster"
)

func TestDryRunReportsOnceAndWritesNothing(t *testing.T) {
	s := begin(t, steady, "a", "b", "c")
	web := s.Place("web", layout{"a": 3})
	sentinel := s.Place("sentinel", layout{"c": 1})
	r := s.start(onTaints, "--dry-run")

	s.Taint("a")
	r.AwaitCount(3, "Pod replaced", "dryRun", "true")
	// The pods are still there, and this has their node evaluated again.
	from := r.Len()
	s.Must(s.Environment.Taint(s.Ctx, "a", "example.com/another"))
	r.AwaitFrom(from, "Evaluated", "target", "Node/a")
	s.Taint("c")
	r.Await("Evicted pod", "pod", sentinel["c"][0], "dryRun", "true")
	s.Must(r.Stop(s.Ctx))

	for _, pod := range web["a"] {
		r.WantCount(1, "Evicted pod", "pod", pod, "dryRun", "true")
	}
	for _, write := range r.Proxy.Requests(func(request cluster.Request) bool { return request.Method != http.MethodGet }) {
		t.Errorf("a dry run sent %s %s", write.Method, write.Path)
	}
	s.AwaitLayout("web", layout{"a": 3})
}

func TestSafetyMode(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.Place("web", layout{"a": 1, "b": 1})["a"][0]
	r := s.start(policy{strategy: taints, top: "safety: {mode: Paused}"})

	s.Taint("a")
	r.Await("Pod not evicted", "pod", pod, "check", "paused")
	r.SetPolicy(policy{strategy: taints, top: "safety: {mode: DryRun}"}.String())
	r.Await("Evicted pod", "pod", pod, "dryRun", "true")
	r.WantEvicted()

	r.SetPolicy(policy{strategy: taints, top: "safety: {mode: Enforce}"}.String())
	r.Await("Evicted pod", "pod", pod, "dryRun", "")
	s.AwaitLayout("web", layout{"b": 2})
	r.WantEvicted(pod)
}

func TestPauseAnnotation(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.Place("web", layout{"a": 1, "b": 1})["a"][0]
	r := s.start(onTaints)

	s.patchPolicyConfigMap(`{"metadata":{"annotations":{"reseat/paused":"true"}}}`)
	r.Await("Paused")
	s.Taint("a")
	r.Await("Pod not evicted", "pod", pod, "check", "paused")
	r.WantEvicted()

	s.patchPolicyConfigMap(`{"metadata":{"annotations":null}}`)
	r.Await("Resumed")
	s.AwaitLayout("web", layout{"b": 2})
	r.WantEvicted(pod)
}
