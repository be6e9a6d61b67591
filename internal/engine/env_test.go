package engine_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/engine"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/simulate"
)

const (
	taints       = "RemovePodsViolatingNodeTaints"
	duplicates   = "RemoveDuplicates"
	spread       = "RemovePodsViolatingTopologySpreadConstraint"
	softSpread   = spread + " {constraints: [DoNotSchedule, ScheduleAnyway]}"
	antiAffinity = "RemovePodsViolatingInterPodAntiAffinity"
	unknownPods  = "PodLifeTime {states: [Unknown]}"
	low          = "LowNodeUtilization {thresholds: {cpu: 20}, targetThresholds: {cpu: 50}}"
	high         = "HighNodeUtilization {thresholds: {cpu: 60}}"
	noFit        = "DefaultEvictor {nodeFit: false}"

	zone = corev1.LabelTopologyZone
	host = corev1.LabelHostname
)

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// env runs the engine on a simulated cluster and a fake clock.
type env struct {
	f.Journal
	*simulate.Simulation
	t        tester
	clock    *clocktesting.FakePassiveClock
	policy   *policy.Policy
	settings engine.Settings
	// times has the time of each of Journal.Evictions, from the start.
	times []time.Duration
	// leastReady is each app's lowest count of Ready pods after any eviction.
	leastReady    map[string]int
	expectsPanics bool
}

func newEnv(t tester, p *policy.Policy, parts ...f.Objects) *env {
	r := &env{t: t, clock: clocktesting.NewFakePassiveClock(f.Now()), policy: p, leastReady: map[string]int{}}
	r.start(f.ClusterUnder(p, parts...), nil)
	return r
}

func (r *env) start(c *cluster.Cluster, saved *ledger.Snapshot) {
	behaviour := simulate.Behaviour{Bind: 50 * time.Millisecond, Start: 5 * time.Second, Stop: 2 * time.Second, RemovesReplacements: true}
	options := engine.Options{Settings: r.settings, Cluster: c, Clock: r.clock, Observer: r}
	r.Simulation = simulate.New(options, r.policy, false, saved, behaviour)
}

func (r *env) Evicted(e decision.Eviction) {
	r.Journal.Evicted(e)
	r.times = append(r.times, r.clock.Since(f.Now()))
	app, ready := e.Pod.Workload.Name, r.FakeCluster.Objects().Workload(e.Pod.Workload).Count((*cluster.Pod).Serving)
	if least, ok := r.leastReady[app]; !ok || ready < least {
		r.leastReady[app] = ready
	}
}

// run lets time pass, jumping from deadline to deadline.
func (r *env) run(d time.Duration) {
	r.t.Helper()
	end := r.clock.Now().Add(d)
	for steps := 0; ; steps++ {
		if steps > 200_000 || (len(r.Panics) > 0 && !r.expectsPanics) {
			r.t.Fatalf("after %d steps, the panics are %v\n%s", steps, r.Panics, r.story())
		}
		if r.Step() {
			continue
		}
		next := r.Deadline()
		if next.IsZero() || next.After(end) {
			r.clock.SetTime(end)
			return
		}
		if next.After(r.clock.Now()) {
			r.clock.SetTime(next)
		}
	}
}

func (r *env) apply(objects ...runtime.Object) {
	for _, object := range objects {
		r.FakeCluster.Apply(r.trim(object))
	}
}

func (r *env) trim(object runtime.Object) cluster.Object { return f.Evaluator(r.policy).Object(object) }

// lose stops a node's kubelet, as the node lifecycle controller then shows it.
func (r *env) lose(node string) {
	r.FakeCluster.Apply(r.FakeCluster.Objects().Node(node).With(func(n *cluster.Node) {
		lost := cluster.NewNode(f.Node(node, f.Condition(corev1.ConditionUnknown)))
		n.Condition, n.ConditionSince, n.Taints = lost.Condition, time.Time{}, append(n.Taints, lost.Taints...)
	}))
	for _, pod := range slices.Clone(r.FakeCluster.Objects().PodsOn(node)) {
		r.FakeCluster.Apply(pod.With(func(p *cluster.Pod) { p.Ready = false }))
	}
}

func (r *env) pods(app string) []*cluster.Pod {
	var pods []*cluster.Pod
	for pod := range r.FakeCluster.Objects().Pods() {
		if pod.Labels.Get("app") == app && pod.Live() {
			pods = append(pods, pod)
		}
	}
	slices.SortFunc(pods, func(a, b *cluster.Pod) int { return strings.Compare(a.Name, b.Name) })
	return pods
}

// where gives an app's pods per node, such as "a=2 b=1". Pods without a node count under "?".
func (r *env) where(app string) string {
	counts := map[string]int{}
	for _, pod := range r.pods(app) {
		counts[pod.NodeName]++
	}
	var parts []string
	for _, node := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s=%d", max(node, "?"), counts[node]))
	}
	return strings.Join(parts, " ")
}

// evicted lists the evicted pods in order, each by the name of the original that it descends from.
func (r *env) evicted() string {
	var names []string
	for _, e := range r.Evictions {
		names = append(names, simulate.Original(e.Pod.Name))
	}
	return strings.Join(names, " ")
}

func (r *env) story() string {
	var story strings.Builder
	for i, e := range r.Evictions[:min(len(r.Evictions), 30)] {
		fmt.Fprintf(&story, "%s: evicted %s from %s to %s by %s: %s\n", r.times[i], e.Pod.Name, e.Pod.NodeName, e.Verdict.Destination, e.Strategy.Name, e.Reason)
	}
	for _, s := range r.Surges[:min(len(r.Surges), 15)] {
		fmt.Fprintf(&story, "%s %s on %s for %s by %s: %s\n", s.Step, s.Pod.Name, s.Pod.NodeName, s.Verdict.Destination, s.Strategy.Name, s.Cause)
	}
	for _, h := range r.Holds[max(0, len(r.Holds)-15):] {
		fmt.Fprintf(&story, "held by %s, %s: %s\n", h.Case.Strategy.Name, h.Check, h.Reason)
	}
	for _, c := range r.Consolidations[:min(len(r.Consolidations), 20)] {
		fmt.Fprintf(&story, "node %s %s by %s: %s\n", c.Node, c.Step, c.Strategy.Name, c.Reason)
	}
	fmt.Fprintf(&story, "back-offs: %v", r.Backoffs)
	return story.String()
}

func expect[T comparable](r *env, what string, got, want T) {
	r.t.Helper()
	if got != want {
		r.t.Fatalf("%s: got %v, want %v\n%s", what, got, want, r.story())
	}
}

func (r *env) expectEvicted(want string) { r.t.Helper(); expect(r, "evicted", r.evicted(), want) }

func (r *env) expectWhere(app, want string) {
	r.t.Helper()
	expect(r, app+" is on", r.where(app), want)
}

// expectHeld looks for a logged refusal by a check, with a phrase in its reason.
func (r *env) expectHeld(check decision.Check, phrase string) {
	r.t.Helper()
	if !slices.ContainsFunc(r.Holds, func(h f.Hold) bool { return h.Check == check && strings.Contains(h.Reason, phrase) }) {
		r.t.Fatalf("no refusal by %s says %q\n%s", check, phrase, r.story())
	}
}

// expectExplained looks for a phrase in what explain says of a pod.
func (r *env) expectExplained(pod, phrase string) {
	r.t.Helper()
	var said []string
	for _, answer := range r.Engine.Explain(r.Model().Pod(f.Namespace, pod)) {
		if said = append(said, answer.Reason); answer.Proposal != nil && len(answer.Verdict.Refusals) == 0 {
			r.t.Fatalf("explain says that %s would be evicted: %s", pod, answer.Reason)
		}
		for _, refusal := range answer.Verdict.Refusals {
			said = append(said, refusal.Reason, refusal.Setting)
		}
	}
	if text := strings.Join(said, "\n"); !strings.Contains(text, phrase) {
		r.t.Fatalf("explain %s does not say %q:\n%s", pod, phrase, text)
	}
}

func repeat(node string, n int) string { return strings.Repeat(node+" ", n) }
