package faults

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const (
	maintenance = "example.com/maintenance"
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

// scene is one test's cluster. Its methods end the test on an error.
type scene struct {
	site
	t   *testing.T
	ctx context.Context
	// proxy carries Reseat's requests. proxies also has those of further replicas.
	proxy   *cluster.Proxy
	proxies []*cluster.Proxy
}

// newScene makes the test parallel.
func newScene(t *testing.T, policy string, nodes ...string) *scene {
	t.Parallel()
	return borrowSite(t).scene(t, policy, nodes...)
}

func (at site) scene(t *testing.T, policy string, nodes ...string) *scene {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	s := &scene{site: at, t: t, ctx: ctx}
	s.proxy = s.newProxy()
	s.setPolicy(policy)
	s.must(s.AddNode(ctx, cluster.Node{Name: sentinel, Taints: []corev1.Taint{{Key: sentinel, Effect: corev1.TaintEffectNoSchedule}}}))
	for _, name := range nodes {
		s.must(s.AddNode(ctx, cluster.Node{Name: name}))
	}
	return s
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scene) newProxy() *cluster.Proxy {
	proxy, err := s.StartProxy(s.installation.Access)
	s.must(err)
	s.t.Cleanup(proxy.Close)
	s.proxies = append(s.proxies, proxy)
	return proxy
}

func (s *scene) setPolicy(text string) {
	s.t.Helper()
	s.must(s.installation.SetPolicy(s.ctx, text))
}

func (s *scene) taint(node string) {
	s.t.Helper()
	s.must(s.Taint(s.ctx, node, maintenance))
}

// place starts a Deployment with all its replicas on one node, and returns their names.
func (s *scene) place(app string, replicas int, node string, options ...scenario.Option) []string {
	s.t.Helper()
	s.must(s.Place(s.ctx, app, slices.Repeat([]string{node}, replicas), options...))
	return s.podNames(app)
}

func (s *scene) podNames(app string) []string {
	s.t.Helper()
	pods, err := s.Pods(s.ctx, app)
	s.must(err)
	var names []string
	for i := range pods {
		names = append(names, pods[i].Name)
	}
	return names
}

func (s *scene) awaitLayout(app string, want scenario.Layout) {
	s.t.Helper()
	s.must(s.AwaitLayout(s.ctx, app, want))
}

// holdReplacements keeps every pod but these from turning Ready, which stops a paced move after its first eviction.
func (s *scene) holdReplacements(originals ...[]string) (release func()) {
	running := slices.Concat(originals...)
	s.SetPodHook(func(pod *corev1.Pod) cluster.PodState {
		if slices.Contains(running, pod.Name) {
			return cluster.PodRunning
		}
		return cluster.PodUnready
	})
	return func() { s.SetPodHook(nil) }
}

// keepAvailable fails the test if the workload has fewer Ready pods at any moment from now on.
func (s *scene) keepAvailable(app string, fewest int) {
	s.t.Helper()
	lowest, err := s.WatchReady(s.ctx, app)
	s.must(err)
	s.t.Cleanup(func() {
		if got := lowest(); got < fewest {
			s.t.Errorf("%s was down to %d Ready pods, want at least %d", app, got, fewest)
		}
	})
}

func (s *scene) awaitLedger(what string, holds func(ledger.Contents) bool) {
	s.t.Helper()
	s.must(cluster.Until(s.ctx, func(ctx context.Context) error {
		contents, _, err := ledger.Read(ctx, s.Client, ledgerName)
		if err == nil && !holds(contents) {
			err = fmt.Errorf("the ledger lacks %s: %+v", what, contents.Memory)
		}
		return err
	}))
}

func (s *scene) awaitLedgerEvictions(n int) {
	s.t.Helper()
	s.awaitLedger(fmt.Sprint(n, " evictions"), func(c ledger.Contents) bool { return len(c.Evictions) == n })
}

// evicted names the pods whose eviction the API server accepted, whatever Reseat believes. A repeat shows twice.
func (s *scene) evicted() []string {
	var names []string
	for _, proxy := range s.proxies {
		for _, request := range proxy.Requests(cluster.Request.IsEviction) {
			if request.Status == http.StatusCreated {
				names = append(names, podOf(request))
			}
		}
	}
	return names
}

func podOf(eviction cluster.Request) string { return path.Base(path.Dir(eviction.Path)) }

func (s *scene) awaitEvictions(n int) {
	s.t.Helper()
	s.must(cluster.Until(s.ctx, func(context.Context) error {
		if got := s.evicted(); len(got) < n {
			return fmt.Errorf("evicted %v, want %d pods", got, n)
		}
		return nil
	}))
}

// wantEvictedOf checks that exactly n evictions were made, each of another of these pods.
func (s *scene) wantEvictedOf(n int, pods []string) {
	s.t.Helper()
	got := s.evicted()
	allowed := slices.DeleteFunc(slices.Clone(pods), func(pod string) bool { return !slices.Contains(got, pod) })
	if len(got) != n || len(allowed) != n {
		s.t.Fatalf("evicted %v, want %d of %v", got, n, pods)
	}
}

func (s *scene) wantEvicted(pods ...[]string) {
	s.t.Helper()
	if diff := cmp.Diff(slices.Concat(pods...), s.evicted(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		s.t.Fatalf("evicted pods (-want +got):\n%s", diff)
	}
}
