package e2e

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/test/cluster"
)

func TestShippedPolicyReactsToTheThreeTriggers(t *testing.T) {
	s := begin(t, fragile, "a", "b", "c")
	first := s.Place("web", layout{"a": 2, "b": 2, "c": 2})
	r := s.start(s.shippedPolicy())

	s.Taint("c")
	for _, pod := range first["c"] {
		r.WantWords(r.Await("Evicted pod", "pod", pod, "strategy", taints), "reason", maintenance)
		r.Await("Pod replaced", "pod", pod, "helped", "true")
	}
	r.Await("Evaluated", "trigger", "TaintChanged")
	s.AwaitLayout("web", layout{"a": 3, "b": 3})
	r.WantEvicted(first["c"]...)

	joined := time.Now()
	s.AddNodes(cluster.Node{Name: "d"})
	wantAfter(t, r.Await("Evicted pod", "strategy", duplicates, "trigger", "NodeReady"), joined, 15*time.Second)
	for _, node := range []string{"a", "b"} {
		r.Await("Pod replaced", "strategy", duplicates, "from", node, "node", "d", "helped", "true")
	}
	s.AwaitLayout("web", layout{"a": 2, "b": 2, "d": 2})

	lost, silenced := s.PodsByNode("web")["b"], time.Now()
	s.Must(s.StopKubelet("b"))
	for _, pod := range lost {
		wantAfter(t, r.Await("Evicted pod", "pod", pod, "strategy", lifetime, "trigger", "PodUnknown"), silenced, 30*time.Second)
	}
	s.AwaitLayout("web", layout{"a": 3, "d": 3})
	r.WantCount(6, "Evicted pod")
	r.WantCount(0, "Missing permission")
	r.WantCount(0, "Policy warning")
}

// wantAfter checks that a line waited for `after`. Kubernetes rounds its timestamps down to the second.
func wantAfter(t *testing.T, line cluster.LogLine, since time.Time, after time.Duration) {
	t.Helper()
	if waited := line.Time.Sub(since); waited < after-time.Second {
		t.Errorf("came after %s, want %s at least: %s", waited, after, line.Text)
	}
}

func TestTaintEvaluatesOnlyThatNode(t *testing.T) {
	s := begin(t, steady, "a", "b", "c")
	pods := s.Place("web", layout{"a": 1, "b": 5, "c": 5})
	r := s.start(policy{strategy: taints})
	if all := r.Await("Evaluated", "trigger", "Startup"); all.Field("examined") != "14" {
		t.Errorf("want 11 replicas and 3 agents examined at the start: %s", all.Text)
	}

	s.Taint("a")
	line := r.Await("Evaluated", "trigger", "TaintChanged")
	if line.Field("target") != "Node/a" || line.Field("examined") != "2" || line.Field("evicted") != "1" {
		t.Errorf("want node a's replica and agent examined, and one evicted: %s", line.Text)
	}
	r.Await("Pod replaced")
	r.WantEvicted(pods["a"]...)
}

func TestHeartbeatsCauseNoEvaluation(t *testing.T) {
	s := begin(t, fragile, "a", "b", "c")
	s.Place("web", layout{"a": 1, "b": 1})
	r := s.start(policy{strategy: taints})
	r.AwaitMetric(0, "reseat_queue_depth")
	before := r.Metric("reseat_evaluations_total")
	if before == 0 {
		t.Fatal("the evaluations at the start were not counted")
	}

	// A kubelet has two heartbeats: its Lease, and its node's status.
	for range 3 {
		for _, node := range s.Nodes() {
			for i := range node.Status.Conditions {
				node.Status.Conditions[i].LastHeartbeatTime = metav1.Now()
			}
			node.ResourceVersion = ""
			_, err := s.Client.CoreV1().Nodes().UpdateStatus(s.Ctx, &node, metav1.UpdateOptions{})
			s.Must(err)
		}
		s.awaitLeaseRenewal("a")
	}
	if got := r.Metric("reseat_evaluations_total"); got != before {
		t.Errorf("heartbeats took the evaluations from %v to %v", before, got)
	}

	// This change follows the heartbeats in the same watch, so it shows that they were seen.
	s.Taint("c")
	r.Await("Evaluated", "trigger", "TaintChanged")
	r.AwaitMetric(before+1, "reseat_evaluations_total")
}

func (s *environment) awaitLeaseRenewal(node string) {
	s.T.Helper()
	since := time.Now()
	s.Until(func() error {
		lease, err := s.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(s.Ctx, node, metav1.GetOptions{})
		if err == nil && lease.Spec.RenewTime.Time.Before(since) {
			err = fmt.Errorf("node %s has sent no heartbeat", node)
		}
		return err
	})
}
