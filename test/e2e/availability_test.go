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
	pods := s.Place("web", layout{"a": 4})
	lowest, err := s.WatchReady(s.Ctx, "web")
	s.Must(err)
	r := s.start(onTaints)

	s.Taint("a")
	r.AwaitCount(4, "Pod replaced", "node", "b", "ready", "true")
	r.WantEvicted(pods["a"]...)
	if got := lowest(); got != 3 {
		t.Errorf("%d replicas were Ready at the least, want 3", got)
	}
}

// budget creates a PDB for web, and waits for its status.
func (s *environment) budget(name string, minAvailable int32) {
	s.T.Helper()
	s.Must(s.Create(s.Ctx, scenario.PDB(name, "web", minAvailable)))
	s.Until(func() error {
		pdb, err := s.Client.PolicyV1().PodDisruptionBudgets(scenario.Namespace).Get(s.Ctx, name, metav1.GetOptions{})
		if err == nil && pdb.Status.CurrentHealthy == 0 {
			err = fmt.Errorf("PDB %s has counted no pod", name)
		}
		return err
	})
}

func TestEvictionFollowsWhenABudgetOpens(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.Place("web", layout{"a": 1, "b": 1})["a"][0]
	s.budget("quorum", 2)
	r := s.start(onTaints)

	s.Taint("a")
	r.WantWords(r.Await("Pod not evicted", "pod", pod, "check", "pdb"), "reason", "quorum")
	// With no timer set, only the change to the PDB can bring the eviction about.
	r.AwaitMetric(1, "reseat_waiting_keys")
	r.AwaitMetric(0, "reseat_timers")
	r.WantEvicted()

	_, err := s.Client.PolicyV1().PodDisruptionBudgets(scenario.Namespace).
		Patch(s.Ctx, "quorum", types.MergePatchType, []byte(`{"spec":{"minAvailable":1}}`), metav1.PatchOptions{})
	s.Must(err)
	s.AwaitLayout("web", layout{"b": 2})
	r.WantEvicted(pod)
}

func TestTwoBudgetsAreReportedOnce(t *testing.T) {
	s := begin(t, steady, "a", "b")
	pod := s.Place("web", layout{"a": 1, "b": 1})["a"][0]
	s.budget("first", 1)
	s.budget("second", 1)
	r := s.start(onTaints)

	s.Taint("a")
	r.WantWords(r.Await("Pod not evicted", "pod", pod, "check", "pdb"), "reason", "first", "second")
	from := r.Await("Evaluated", "target", "Node/a").Index + 1
	s.Must(s.Environment.Taint(s.Ctx, "a", "example.com/another"))
	r.AwaitFrom(from, "Evaluated", "target", "Node/a")
	r.WantCount(1, "Pod not evicted")
	r.WantEvicted()

	s.Must(s.Client.PolicyV1().PodDisruptionBudgets(scenario.Namespace).Delete(s.Ctx, "second", metav1.DeleteOptions{}))
	s.AwaitLayout("web", layout{"b": 2})
	r.WantCount(1, "Evicted pod", "pod", pod)
}
