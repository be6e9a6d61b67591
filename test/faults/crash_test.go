package faults

import (
	"context"
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

func TestKillInAPacedMoveKeepsThePaceAndTheCap(t *testing.T) {
	s := begin(t, taintPolicy+"maxNoOfPodsToEvictTotal: 3", "a", "b")
	web := s.Place("web", scenario.Layout{"a": 4})["a"]
	s.KeepAvailable("web", 3)
	release := s.holdReplacements(web)
	first := s.start()
	s.Taint("a")
	first.Await("Evicted pod")
	s.awaitLedgerEvictions(1)
	first.Kill()

	second := s.start("-v=4") // pacing is a debug line
	second.Await("Pod not evicted", "check", "availability")
	s.WantEvictedAmong(1, web)
	release()
	second.Await("Pod not evicted", "check", "cap")
	s.AwaitLayout("web", scenario.Layout{"a": 1, "b": 3})
	s.WantEvictedAmong(3, web)

	s.SetPolicy(taintPolicy)
	s.AwaitLayout("web", scenario.Layout{"b": 4})
	s.finish(second)
	s.WantEvicted(web)
}

// scheduledByTest leaves a workload's new pods Pending until Bind.
var scheduledByTest = fixture.Scheduler("test")

func TestKillKeepsTheEvictionInFlightAndTheBackoff(t *testing.T) {
	s := begin(t, taintPolicy+"safety: {maxInFlight: 1}", "a", "b", "c")
	returning, willing := s.Place("returning", scenario.Layout{"a": 1}, scheduledByTest)["a"], s.Place("willing", scenario.Layout{"b": 1}, scheduledByTest)["b"]
	first := s.start()
	s.Taint("a")
	first.Await("Evicted pod")
	s.awaitLedger("the eviction in flight", func(c ledger.Contents) bool { return len(c.InFlight) == 1 })
	first.Kill()

	s.Taint("b")
	second := s.start("-v=4") // pacing is a debug line
	second.Await("Pod not evicted", "pod", willing[0], "check", "maxInFlight")
	s.WantEvicted(returning)
	// The new process judges the old one's eviction.
	s.Bind("returning", "a")
	second.Await("Pod replaced", "pod", returning[0], "helped", "false")
	s.Bind("willing", "c")
	s.awaitLedger("the back-off", func(c ledger.Contents) bool {
		return len(c.Backoffs) > 0 && len(c.Evictions) == 2 && len(c.InFlight) == 0
	})
	second.Kill()

	third := s.start()
	third.Await("Pod not evicted", "workload", "default/Deployment/returning", "check", "backoff")
	s.AwaitLayout("returning", scenario.Layout{"a": 1})
	s.AwaitLayout("willing", scenario.Layout{"c": 1})
	s.finish(third)
	s.WantEvicted(returning, willing)
}

const consolidationPolicy = taintPolicy + `- name: pack
  pluginConfig: [{name: HighNodeUtilization, args: {thresholds: {cpu: 30}}}]
  plugins: {balance: {enabled: [HighNodeUtilization]}}
`

// killInAConsolidation leaves node a tainted, with one of web's three pods moved and not yet Ready.
func killInAConsolidation(t *testing.T) (s *environment, web []string, release func()) {
	s = begin(t, consolidationPolicy, "a", "b", "c")
	s.Place("ballast", scenario.Layout{"b": 1, "c": 1}, fixture.Requests("2", "1Gi"))
	web = s.Place("web", scenario.Layout{"a": 3})["a"]
	s.KeepAvailable("web", 2)
	release = s.holdReplacements(web, s.PodNames("ballast"))
	r := s.start()
	r.Await("Evicted pod", "strategy", "HighNodeUtilization")
	r.Kill()
	s.awaitConsolidating("a")
	return s, web, release
}

// awaitConsolidating waits until exactly these nodes have Reseat's taint.
func (s *environment) awaitConsolidating(want ...string) {
	s.T.Helper()
	s.Must(cluster.Until(s.Ctx, func(ctx context.Context) error {
		nodes, err := s.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		var tainted []string
		for _, node := range nodes.Items {
			if scenario.HasTaint(&node, "reseat/consolidating") {
				tainted = append(tainted, node.Name)
			}
		}
		if !slices.Equal(tainted, want) {
			return fmt.Errorf("nodes %v are tainted, want %v", tainted, want)
		}
		return nil
	}))
}

func (s *environment) wantOnNode(app string, replicas int, node string, want int) {
	s.T.Helper()
	if layout := scenario.LayoutOf(s.AwaitReady(app, replicas)); layout[node] != want {
		s.T.Errorf("%s is at %v, want %d on %s", app, layout, want, node)
	}
}

func TestKillInAConsolidationThatGoesOn(t *testing.T) {
	s, web, release := killInAConsolidation(t)
	r := s.start()
	release()
	r.Await("Node emptied", "node", "a")
	s.wantOnNode("web", 3, "a", 0)
	s.awaitConsolidating("a")
	r.WantCount(0, "Consolidation lifted")

	// The new process owns the taint that it found.
	s.SetPolicy(taintPolicy)
	s.awaitConsolidating()
	s.finish(r)
	s.WantEvicted(web)
}

func TestKillInAConsolidationThatTheNextPolicyDrops(t *testing.T) {
	s, web, release := killInAConsolidation(t)
	s.SetPolicy(taintPolicy)
	s.Must(s.Installation.Forget(s.Ctx)) // the taint needs no ledger
	r := s.start()
	r.Await("Consolidation lifted", "node", "a")
	s.awaitConsolidating()
	release()
	s.wantOnNode("web", 3, "a", 2)
	s.finish(r)
	s.WantEvictedAmong(1, web)
}
