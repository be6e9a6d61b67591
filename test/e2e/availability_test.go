package e2e

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/test/scenario"
)

func TestReplicasMoveOneAtATime(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pods := s.place("web", layout{"a": 4})
	lowest, err := s.WatchReady(s.ctx, "web")
	s.must(err)
	r := s.start(onTaints)

	s.taint("a")
	r.awaitCount(4, "Pod replaced", "node", "b", "ready", "true")
	r.wantEvicted(pods["a"]...)
	if got := lowest(); got != 3 {
		t.Errorf("%d replicas were Ready at the least, want 3", got)
	}
}

// budget creates a PDB for web, and waits for its status.
func (s *scene) budget(name string, minAvailable int32) {
	s.t.Helper()
	s.must(s.Create(s.ctx, scenario.PDB(name, "web", minAvailable)))
	s.until(func() error {
		pdb, err := s.Client.PolicyV1().PodDisruptionBudgets(scenario.Namespace).Get(s.ctx, name, metav1.GetOptions{})
		if err == nil && pdb.Status.CurrentHealthy == 0 {
			err = fmt.Errorf("PDB %s has counted no pod", name)
		}
		return err
	})
}

func TestEvictionFollowsWhenABudgetOpens(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.place("web", layout{"a": 1, "b": 1})["a"][0]
	s.budget("quorum", 2)
	r := s.start(onTaints)

	s.taint("a")
	r.wantWords(r.await("Pod not evicted", "pod", pod, "check", "pdb"), "reason", "quorum")
	// With no timer set, only the change to the PDB can bring the eviction about.
	r.awaitMetric(1, "reseat_waiting_keys")
	r.awaitMetric(0, "reseat_timers")
	r.wantEvicted()

	_, err := s.Client.PolicyV1().PodDisruptionBudgets(scenario.Namespace).
		Patch(s.ctx, "quorum", types.MergePatchType, []byte(`{"spec":{"minAvailable":1}}`), metav1.PatchOptions{})
	s.must(err)
	s.awaitLayout("web", layout{"b": 2})
	r.wantEvicted(pod)
}

func TestTwoBudgetsAreReportedOnce(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.place("web", layout{"a": 1, "b": 1})["a"][0]
	s.budget("first", 1)
	s.budget("second", 1)
	r := s.start(onTaints)

	s.taint("a")
	r.wantWords(r.await("Pod not evicted", "pod", pod, "check", "pdb"), "reason", "first", "second")
	from := r.await("Evaluated", "target", "Node/a").Index + 1
	s.must(s.Taint(s.ctx, "a", "example.com/another"))
	r.awaitFrom(from, "Evaluated", "target", "Node/a")
	r.wantCount(1, "Pod not evicted")
	r.wantEvicted()

	s.must(s.Client.PolicyV1().PodDisruptionBudgets(scenario.Namespace).Delete(s.ctx, "second", metav1.DeleteOptions{}))
	s.awaitLayout("web", layout{"b": 2})
	r.wantCount(1, "Evicted pod", "pod", pod)
}
