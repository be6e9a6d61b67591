package faults

import (
	"context"
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

func TestKillInAPacedMoveKeepsThePaceAndTheCap(t *testing.T) {
	s := newScene(t, taintPolicy+"maxNoOfPodsToEvictTotal: 3", "a", "b")
	web := s.place("web", 4, "a")
	s.keepAvailable("web", 3)
	release := s.holdReplacements(web)
	first := s.start()
	s.taint("a")
	first.await("Evicted pod")
	s.awaitLedgerEvictions(1)
	first.Kill()

	second := s.start()
	second.await("Pod not evicted", "check", "availability")
	s.wantEvictedOf(1, web)
	release()
	second.await("Pod not evicted", "check", "cap")
	s.awaitLayout("web", scenario.Layout{"a": 1, "b": 3})
	s.wantEvictedOf(3, web)

	s.setPolicy(taintPolicy)
	s.awaitLayout("web", scenario.Layout{"b": 4})
	second.finish()
	s.wantEvicted(web)
}

// scheduledByTest leaves a workload's new pods Pending until bind.
func scheduledByTest(t *corev1.PodTemplateSpec) { t.Spec.SchedulerName = "test" }

// bind gives a workload's Pending pod a node, once there is such a pod.
func (s *scene) bind(app, node string) {
	s.t.Helper()
	s.must(cluster.Until(s.ctx, func(ctx context.Context) error {
		pods, err := s.Pods(ctx, app)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName == "" })
		if i < 0 {
			return fmt.Errorf("%s has no Pending pod", app)
		}
		binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pods[i].Name}, Target: corev1.ObjectReference{Kind: "Node", Name: node}}
		return s.Client.CoreV1().Pods(scenario.Namespace).Bind(ctx, binding, metav1.CreateOptions{})
	}))
}

func TestKillKeepsTheEvictionInFlightAndTheBackoff(t *testing.T) {
	s := newScene(t, taintPolicy+"safety: {maxInFlight: 1}", "a", "b", "c")
	stubborn, willing := s.place("stubborn", 1, "a", scheduledByTest), s.place("willing", 1, "b", scheduledByTest)
	first := s.start()
	s.taint("a")
	first.await("Evicted pod")
	s.awaitLedger("the eviction in flight", func(c ledger.Contents) bool { return len(c.InFlight) == 1 })
	first.Kill()

	s.taint("b")
	second := s.start()
	second.await("Pod not evicted", "pod", "default/"+willing[0], "check", "maxInFlight")
	s.wantEvicted(stubborn)
	// The new process judges the old one's eviction.
	s.bind("stubborn", "a")
	second.await("Pod replaced", "pod", "default/"+stubborn[0], "helped", "false")
	s.bind("willing", "c")
	s.awaitLedger("the back-off", func(c ledger.Contents) bool {
		return len(c.Backoffs) > 0 && len(c.Evictions) == 2 && len(c.InFlight) == 0
	})
	second.Kill()

	third := s.start()
	third.await("Pod not evicted", "workload", "default/Deployment/stubborn", "check", "backoff")
	s.awaitLayout("stubborn", scenario.Layout{"a": 1})
	s.awaitLayout("willing", scenario.Layout{"c": 1})
	third.finish()
	s.wantEvicted(stubborn, willing)
}

const consolidationPolicy = taintPolicy + `- name: pack
  pluginConfig: [{name: HighNodeUtilization, args: {thresholds: {cpu: 30}}}]
  plugins: {balance: {enabled: [HighNodeUtilization]}}
`

// killInAConsolidation leaves node a tainted, with one of web's three pods moved and not yet Ready.
func killInAConsolidation(t *testing.T) (s *scene, web []string, release func()) {
	s = newScene(t, consolidationPolicy, "a", "b", "c")
	s.must(s.Place(s.ctx, "ballast", []string{"b", "c"}, scenario.Requests("2", "1Gi")))
	web = s.place("web", 3, "a")
	s.keepAvailable("web", 2)
	release = s.holdReplacements(web, s.podNames("ballast"))
	r := s.start()
	r.await("Evicted pod", "strategy", "HighNodeUtilization")
	r.Kill()
	s.awaitConsolidating("a")
	return s, web, release
}

// awaitConsolidating waits until exactly these nodes have Reseat's taint.
func (s *scene) awaitConsolidating(want ...string) {
	s.t.Helper()
	s.must(cluster.Until(s.ctx, func(ctx context.Context) error {
		nodes, err := s.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		var tainted []string
		for _, node := range nodes.Items {
			if slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == "reseat/consolidating" }) {
				tainted = append(tainted, node.Name)
			}
		}
		if !slices.Equal(tainted, want) {
			return fmt.Errorf("nodes %v are tainted, want %v", tainted, want)
		}
		return nil
	}))
}

func (s *scene) wantOnNode(app string, replicas int, node string, want int) {
	s.t.Helper()
	pods, err := s.AwaitReady(s.ctx, app, replicas)
	s.must(err)
	if layout := scenario.LayoutOf(pods); layout[node] != want {
		s.t.Errorf("%s is at %v, want %d on %s", app, layout, want, node)
	}
}

func TestKillInAConsolidationThatGoesOn(t *testing.T) {
	s, web, release := killInAConsolidation(t)
	r := s.start()
	release()
	r.await("Node emptied", "node", "a")
	s.wantOnNode("web", 3, "a", 0)
	s.awaitConsolidating("a")
	r.wantLines(0, "Consolidation lifted")

	// The new process owns the taint that it found.
	s.setPolicy(taintPolicy)
	s.awaitConsolidating()
	r.finish()
	s.wantEvicted(web)
}

func TestKillInAConsolidationThatTheNextPolicyDrops(t *testing.T) {
	s, web, release := killInAConsolidation(t)
	s.setPolicy(taintPolicy)
	s.must(s.installation.Forget(s.ctx)) // the taint needs no ledger
	r := s.start()
	r.await("Consolidation lifted", "node", "a")
	s.awaitConsolidating()
	release()
	s.wantOnNode("web", 3, "a", 2)
	r.finish()
	s.wantEvictedOf(1, web)
}
