package faults

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/ledger/store"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const (
	maintenance = scenario.Maintenance
	// sentinel is a node that takes no pods. Once a change to it is evaluated, so is every earlier one.
	sentinel = "sentinel"

	// taintPolicy can be followed by further profiles, and then by further top-level keys.
	taintPolicy = `
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
triggers: [{event: NodeReady, after: 0s}, {event: UtilizationChanged, after: 0s}]
profiles:
- name: taints
  pluginConfig: [{name: RemovePodsViolatingNodeTaints}]
  plugins: {deschedule: {enabled: [RemovePodsViolatingNodeTaints]}}
`
)

var ledgerName = types.NamespacedName{Namespace: scenario.ReseatNamespace, Name: scenario.LedgerConfigMap}

// environment is one test's cluster, with a sentinel node.
type environment struct {
	*scenario.Test
	// proxy carries Reseat's requests, across restarts.
	proxy *cluster.Proxy
}

// begin makes the test parallel, and gives it one of the shared clusters.
func begin(t *testing.T, policy string, nodes ...string) *environment {
	t.Helper()
	t.Parallel()
	return beginIn(t, clusters, policy, nodes...)
}

func beginIn(t *testing.T, pool *scenario.Pool, policy string, nodes ...string) *environment {
	t.Helper()
	s := &environment{Test: pool.Borrow(t)}
	s.proxy = s.NewProxy(s.Installation.Access)
	s.SetPolicy(policy)
	s.AddNodes(cluster.Node{Name: sentinel, Taints: []corev1.Taint{{Key: sentinel, Effect: corev1.TaintEffectNoSchedule}}})
	s.AddPlainNodes(nodes...)
	return s
}

// start runs Reseat until its first look at the cluster. It takes no lease, so that a restart need not wait for one.
func (s *environment) start(args ...string) *scenario.Reseat {
	s.T.Helper()
	r := s.Launch(s.proxy, append(args, "--leader-elect=false")...)
	r.Await("Evaluated")
	return r
}

// finish waits until Reseat has seen everything so far and has nothing left to do, and stops it.
func (s *environment) finish(r *scenario.Reseat) {
	s.T.Helper()
	r.AwaitRoute("/metrics", http.StatusOK, "reseat_synced 1", "reseat_queue_depth 0")
	from := r.Len()
	s.Must(s.Environment.Taint(s.Ctx, sentinel, fmt.Sprint("process-", r.PID())))
	r.AwaitFrom(from, "Evaluated", "trigger", "TaintChanged")
	r.AwaitRoute("/metrics", http.StatusOK, "reseat_queue_depth 0", "reseat_evictions_in_flight 0")
	s.Must(r.Stop(s.Ctx))
}

// holdReplacements keeps every pod but these from turning Ready, which stops a paced move after its first eviction.
func (s *environment) holdReplacements(originals ...[]string) (release func()) {
	running := slices.Concat(originals...)
	s.SetPodHook(func(pod *corev1.Pod) cluster.PodState {
		if slices.Contains(running, pod.Namespace+"/"+pod.Name) {
			return cluster.PodRunning
		}
		return cluster.PodUnready
	})
	return func() { s.SetPodHook(nil) }
}

func (s *environment) awaitLedger(what string, holds func(ledger.Contents) bool) {
	s.T.Helper()
	s.Must(cluster.Until(s.Ctx, func(ctx context.Context) error {
		contents, _, err := store.Read(ctx, s.Client, ledgerName)
		if err == nil && !holds(contents) {
			err = fmt.Errorf("the ledger lacks %s: %+v", what, contents.Snapshot)
		}
		return err
	}))
}

func (s *environment) awaitLedgerEvictions(n int) {
	s.T.Helper()
	s.awaitLedger(fmt.Sprint(n, " evictions"), func(c ledger.Contents) bool { return len(c.Evictions) == n })
}
