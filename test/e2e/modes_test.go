package e2e

import (
	"net/http"
	"testing"

	"github.com/reseat/reseat/test/cluster"
)

func TestDryRunReportsOnceAndWritesNothing(t *testing.T) {
	s := begin(t, steady, "a", "b", "c")
	web := s.place("web", layout{"a": 3})
	sentinel := s.place("sentinel", layout{"c": 1})
	r := s.start(onTaints, "--dry-run")

	s.taint("a")
	r.awaitCount(3, "Pod replaced", "dryRun", "true")
	// The pods are still there, and this has their node evaluated again.
	from := r.Len()
	s.must(s.Taint(s.ctx, "a", "example.com/another"))
	r.awaitFrom(from, "Evaluated", "target", "Node/a")
	s.taint("c")
	r.await("Evicted pod", "pod", sentinel["c"][0], "dryRun", "true")
	s.must(r.Stop(s.ctx))

	for _, pod := range web["a"] {
		r.wantCount(1, "Evicted pod", "pod", pod, "dryRun", "true")
	}
	for _, write := range r.proxy.Requests(func(request cluster.Request) bool { return request.Method != http.MethodGet }) {
		t.Errorf("a dry run sent %s %s", write.Method, write.Path)
	}
	s.awaitLayout("web", layout{"a": 3})
}

func TestSafetyMode(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.place("web", layout{"a": 1, "b": 1})["a"][0]
	r := s.start(policy{strategy: taints, top: "safety: {mode: Paused}"})

	s.taint("a")
	r.await("Pod not evicted", "pod", pod, "check", "paused")
	r.setPolicy(policy{strategy: taints, top: "safety: {mode: DryRun}"})
	r.await("Evicted pod", "pod", pod, "dryRun", "true")
	r.wantEvicted()

	r.setPolicy(policy{strategy: taints, top: "safety: {mode: Enforce}"})
	r.await("Evicted pod", "pod", pod, "dryRun", "")
	s.awaitLayout("web", layout{"b": 2})
	r.wantEvicted(pod)
}

func TestPauseAnnotation(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.place("web", layout{"a": 1, "b": 1})["a"][0]
	r := s.start(onTaints)

	s.patchPolicyConfigMap(`{"metadata":{"annotations":{"reseat/paused":"true"}}}`)
	r.await("Paused")
	s.taint("a")
	r.await("Pod not evicted", "pod", pod, "check", "paused")
	r.wantEvicted()

	s.patchPolicyConfigMap(`{"metadata":{"annotations":null}}`)
	r.await("Resumed")
	s.awaitLayout("web", layout{"b": 2})
	r.wantEvicted(pod)
}
