package faults

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// wantPace checks that no run of evictions outran the token bucket. It counts from before the first could be decided,
// since a request that is slow to arrive makes the next ones look early.
func (s *environment) wantPace(since time.Time, perSecond float64, burst int) {
	s.T.Helper()
	for i, request := range s.proxy.Requests(cluster.Request.IsEviction) {
		if elapsed := request.Time.Sub(since); float64(i+1-burst) > perSecond*elapsed.Seconds() {
			s.T.Fatalf("%d evictions in %s, at %g a second after a burst of %d", i+1, elapsed, perSecond, burst)
		}
	}
}

func TestPolicySwapped100TimesUnderLoad(t *testing.T) {
	const swaps, replicas = 100, 5
	policy := func(i int) string {
		return fmt.Sprintf("%ssafety: {evictionsPerSecond: 4, burst: 2, maxInFlight: %d}\n# edit %d", taintPolicy, 2+i%3, i)
	}
	s := begin(t, policy(0), "a", "b")
	apps := []string{"web", "api", "cache", "queue"}
	var pods []string
	for _, app := range apps {
		pods = append(pods, s.Place(app, scenario.Layout{"a": replicas})["a"]...)
		s.KeepAvailable(app, replicas-1)
	}
	r := s.start()
	began := time.Now()
	s.Taint("a")
	for i := 1; i <= swaps; i++ {
		s.AwaitEvictions(i * len(pods) / swaps) // spreads the swaps over the whole move
		from := r.Len()
		if i%10 == 0 {
			s.SetPolicy("profiles: [")
			r.AwaitFrom(from, "Policy rejected")
		}
		s.SetPolicy(policy(i))
		r.AwaitFrom(from, "Policy loaded")
	}
	for _, app := range apps {
		s.AwaitLayout(app, scenario.Layout{"b": replicas})
	}
	s.finish(r)
	s.WantEvicted(pods)
	s.wantPace(began, 4, 2)
	r.WantCount(len(pods), "Pod replaced", "helped", "true")
}

func TestNodeThatFlapsEverySecond(t *testing.T) {
	const after = 8 * time.Second
	s := begin(t, strings.Replace(taintPolicy, "NodeReady, after: 0s", "NodeReady, after: "+after.String(), 1)+`- name: balance
  pluginConfig: [{name: RemoveDuplicates}]
  plugins: {balance: {enabled: [RemoveDuplicates]}}`, "a", "flapping")
	web := s.Place("web", scenario.Layout{"a": 4})["a"]
	s.Place("resident", scenario.Layout{"flapping": 1})
	s.KeepAvailable("web", 3)
	s.Must(s.SetNodeReady(s.Ctx, "flapping", false))
	r := s.start()

	// Its Ready spells add up to no reason, although the flapping lasts longer than `after`.
	var steady time.Time
	flaps := time.NewTicker(time.Second)
	defer flaps.Stop()
	for i := range 13 {
		<-flaps.C
		steady = time.Now()
		s.Must(s.SetNodeReady(s.Ctx, "flapping", i%2 == 0))
	}
	s.AwaitLayout("web", scenario.Layout{"a": 2, "flapping": 2})
	s.AwaitLayout("resident", scenario.Layout{"flapping": 1})
	s.finish(r)
	s.WantEvictedAmong(2, web)
	if first := r.Await("Evicted pod"); first.Time.Before(steady.Truncate(time.Second).Add(after)) {
		t.Errorf("evicted %s after the node's last recovery, want %s", first.Time.Sub(steady), after)
	}
}

// eachNode calls do for many nodes at a time.
func (s *environment) eachNode(names []string, do func(ctx context.Context, name string) error) {
	s.T.Helper()
	group, ctx := errgroup.WithContext(s.Ctx)
	group.SetLimit(32)
	for _, name := range names {
		group.Go(func() error { return do(ctx, name) })
	}
	s.Must(group.Wait())
}

// This test runs alone, on a cluster of its own, since removing so many nodes takes longer than starting one.
func TestThousandNodesTaintedAtOnce(t *testing.T) {
	const nodes, occupied = 1000, 20
	own := scenario.NewPool(1, cluster.Options{
		NodeGracePeriod: nodeGracePeriod, APIServerFlags: []string{"--disable-admission-plugins=TaintNodesByCondition"},
	}, scenario.Consolidation)
	t.Cleanup(func() { _ = own.Stop() })
	s := beginIn(t, own, taintPolicy+"safety: {evictionsPerSecond: 10, burst: 3, maxUnavailable: 25%}", "refuge")

	// No replacement fits on a node whose taint is still to come: most have no room at all, and the others are full.
	var empty, full []string
	for i := range nodes {
		if name := fmt.Sprint("node-", i); i%(nodes/occupied) == 0 {
			full = append(full, name)
		} else {
			empty = append(empty, name)
		}
	}
	s.eachNode(full, func(ctx context.Context, name string) error {
		return s.AddNode(ctx, cluster.Node{Name: name, Allocatable: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1")}})
	})
	s.Must(s.Environment.Place(s.Ctx, "web", full))
	web := s.PodNames("web")
	s.eachNode(empty, func(ctx context.Context, name string) error {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		_, err := s.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
		return err
	})
	s.KeepAvailable("web", occupied*3/4)
	r := s.start()

	began := time.Now()
	patch := fmt.Appendf(nil, `{"spec":{"taints":[{"key":%q,"effect":"NoSchedule"}]}}`, maintenance)
	s.eachNode(slices.Sorted(slices.Values(slices.Concat(empty, full))), func(ctx context.Context, name string) error {
		_, err := s.Client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
	s.AwaitLayout("web", scenario.Layout{"refuge": occupied})
	s.finish(r)
	s.WantEvicted(web)
	s.wantPace(began, 10, 3)
}
