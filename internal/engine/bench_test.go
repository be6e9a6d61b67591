package engine_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/engine"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/trim"
)

const (
	podsPerNode = 30
	replicas    = 10
)

var chartStrategies = []string{
	taints, duplicates, spread, antiAffinity, unknownPods,
	"RemovePodsHavingTooManyRestarts {podRestartThreshold: 100}",
	"RemovePodsViolatingNodeAffinity {nodeAffinityType: [requiredDuringSchedulingIgnoredDuringExecution]}",
	"LowNodeUtilization {thresholds: {cpu: 20, memory: 20, pods: 20}, targetThresholds: {cpu: 50, memory: 50, pods: 50}}",
}

func benchNode(i int, options ...f.NodeOption) *corev1.Node {
	return f.Node(fmt.Sprintf("node-%04d", i), append([]f.NodeOption{f.Zone(string(rune('a' + i%3))), f.Cores("8")}, options...)...)
}

// benchApp spreads a quarter of the apps over zones, and gives a tenth anti-affinity.
func benchApp(i, nodes int, options ...f.PodOption) f.Objects {
	name := fmt.Sprintf("app-%05d", i)
	options = append(options, f.In(fmt.Sprintf("team-%02d", i%100)))
	if i%4 == 0 {
		options = append(options, f.Spread(zone, corev1.DoNotSchedule))
	}
	if i%10 == 0 {
		options = append(options, f.Avoids(name, host))
	}
	var on []string
	for r := range replicas {
		on = append(on, fmt.Sprintf("node-%04d", (i*replicas+r)%nodes))
	}
	return f.App(name, strings.Join(on, " "), options...)
}

func healthyCluster(nodes int, nodeOptions ...f.NodeOption) *cluster.Cluster {
	c := cluster.New()
	for i := range nodes {
		c.Apply(trim.Object(benchNode(i, nodeOptions...)), time.Time{})
	}
	for i := range nodes * podsPerNode / replicas {
		for _, object := range benchApp(i, nodes) {
			c.Apply(trim.Object(object), time.Time{})
		}
	}
	c.Loaded()
	return c
}

// bench is an engine whose evictions all find their pod gone already.
type bench struct {
	*engine.Engine
	journal  f.Journal
	cluster  *cluster.Cluster
	clock    *clocktesting.FakePassiveClock
	requests []decision.Request
	asked    int
}

func (b *bench) Evict(r decision.Request)        { b.requests = append(b.requests, r); b.asked++ }
func (*bench) Detach(decision.DetachRequest)     {}
func (*bench) Attach(decision.AttachRequest)     {}
func (*bench) Nominate(decision.NominateRequest) {}
func (*bench) Expect(decision.Expectation)       {}
func (*bench) Forget(decision.OwnerID)           {}
func (b *bench) Taint(decision.TaintRequest)     {}

func newBench(c *cluster.Cluster, p *policy.Policy) *bench {
	b := &bench{cluster: c, clock: clocktesting.NewFakePassiveClock(f.Now())}
	b.Engine = engine.New(engine.Options{Cluster: c, Clock: b.clock, Actor: b, Observer: &b.journal}, p, false, nil)
	b.settle()
	return b
}

// settle works until no timer is left within the hour.
func (b *bench) settle() {
	for end := b.clock.Now().Add(time.Hour); ; {
		for b.Step() {
			for _, request := range b.requests {
				b.cluster.Apply(cluster.Deleted{Object: request.Pod.Ref()}, b.clock.Now())
				b.Reply(decision.Reply{ID: request.ID, Pod: request.Pod, Result: decision.Gone})
			}
			b.requests = b.requests[:0]
		}
		next := b.Deadline()
		if next.IsZero() || next.After(end) {
			b.clock.SetTime(end)
			b.journal = f.Journal{}
			return
		}
		b.clock.SetTime(next)
	}
}

func (b *bench) apply(updates ...cluster.Update) {
	for _, update := range updates {
		b.cluster.Apply(update, b.clock.Now())
	}
	b.Notice(nil)
	b.settle()
}

func atBothSizes(b *testing.B, run func(b *testing.B, nodes int)) {
	for _, nodes := range []int{500, 5000} {
		b.Run(fmt.Sprintf("nodes=%d", nodes), func(b *testing.B) { run(b, nodes) })
	}
}

// BenchmarkEvent measures one event with all the work that follows. Undoing it is not timed.
func BenchmarkEvent(b *testing.B) {
	atBothSizes(b, func(b *testing.B, nodes int) {
		e := newBench(healthyCluster(nodes), f.Policy(append(chartStrategies, "safety: {burst: 100, maxInFlight: 100}")...))
		node := func(options ...f.NodeOption) cluster.Update { return trim.Object(benchNode(7, options...)) }
		pod := func(options ...f.PodOption) *cluster.Pod {
			return trim.Object(benchApp(0, nodes, options...)[0]).(*cluster.Pod)
		}
		extra := trim.Object(benchNode(nodes, f.Condition(corev1.ConditionTrue)))
		gone := func(o cluster.Object) cluster.Update { return cluster.Deleted{Object: o.Ref()} }
		restore := func(update cluster.Update) []cluster.Update {
			updates := []cluster.Update{update}
			for _, p := range e.cluster.PodsOn("node-0007") {
				updates = append(updates, p)
			}
			return updates
		}
		hog := trim.Pod(f.Pod("hog", "node-0007", f.CPU("4")))
		for _, event := range []struct {
			name string
			do   cluster.Update
			undo []cluster.Update
		}{
			{"Heartbeat", node(), nil},
			{"PodChanged", pod(f.Container(corev1.ContainerStatus{RestartCount: 1})), []cluster.Update{pod()}},
			{"PodRemoved", gone(pod()), []cluster.Update{pod()}},
			{"PodPlaced", pod().Successor("new", "node-0011"), []cluster.Update{pod()}},
			{"PodUnknown", pod(f.Phase(corev1.PodUnknown)), []cluster.Update{gone(pod()), pod()}},
			{"TaintAddedWith30Evictions", node(f.Tainted("broken")), restore(node())},
			{"UtilizationChanged", hog, []cluster.Update{gone(hog)}},
			{"NodeRemoved", cluster.Deleted{Object: cluster.Ref{Kind: cluster.KindNode, Name: "node-0007"}}, []cluster.Update{node()}},
			{"NodeChanged", node(f.Labelled("disk", "ssd")), []cluster.Update{node()}},
			{"NodeReady", extra, []cluster.Update{gone(extra)}},
		} {
			b.Run(event.name, func(b *testing.B) {
				var spent time.Duration
				asked := 0
				for b.Loop() {
					began, before := time.Now(), e.asked
					e.apply(event.do)
					spent, asked = spent+time.Since(began), asked+e.asked-before
					e.apply(event.undo...)
				}
				b.ReportMetric(float64(spent)/float64(b.N), "ns/op")
				b.ReportMetric(float64(asked)/float64(b.N), "evictions/op")
			})
		}
	})
}

// BenchmarkStrategy measures one strategy's look at the whole cluster, as after a policy change.
func BenchmarkStrategy(b *testing.B) {
	atBothSizes(b, func(b *testing.B, nodes int) {
		c := healthyCluster(nodes)
		for _, choices := range strategyChoices {
			entry := choices[len(choices)-1]
			name, _, _ := strings.Cut(entry, " ")
			b.Run(name, func(b *testing.B) {
				// Paused, so that every round finds the same cluster.
				p := f.Policy(entry, "safety: {mode: Paused}")
				e := newBench(c, p)
				for b.Loop() {
					e.SetPolicy(p)
					e.settle()
				}
			})
		}
	})
}

// BenchmarkOptionalMove measures the dearest verdict: every node filtered and scored, twice.
func BenchmarkOptionalMove(b *testing.B) {
	atBothSizes(b, func(b *testing.B, nodes int) {
		c := healthyCluster(nodes)
		for _, object := range f.App("web", "node-0001 node-0001") {
			c.Apply(trim.Object(object), time.Time{})
		}
		e := newBench(c, f.Policy(append(chartStrategies, "safety: {mode: Paused}")...))
		for b.Loop() {
			e.Explain(c.Pod(f.Namespace, "web-0"))
		}
	})
}

// BenchmarkFullCluster has as many moves as there are nodes wait for room, while a small pod comes and goes.
func BenchmarkFullCluster(b *testing.B) {
	atBothSizes(b, func(b *testing.B, nodes int) {
		c := healthyCluster(nodes, f.Cores("3050m"))
		for i := range nodes / podsPerNode {
			c.Apply(trim.Object(benchNode(i*podsPerNode, f.Cores("3050m"), f.Tainted("broken"))), time.Time{})
		}
		began := time.Now()
		e := newBench(c, f.Policy(chartStrategies...))
		first := time.Since(began)
		visitor := trim.Pod(f.Pod("visitor", "node-0011", f.CPU("20m"), f.Owner("Job", "visitor")))
		for b.Loop() {
			e.apply(visitor)
			e.apply(cluster.Deleted{Object: visitor.Ref()})
		}
		b.ReportMetric(float64(e.Load().Waiting*podsPerNode), "moves-waiting")
		b.ReportMetric(first.Seconds(), "s-first-pass")
	})
}

// BenchmarkLargeWorkload measures one evaluation of a workload that has as many replicas as there are nodes, two to a node.
func BenchmarkLargeWorkload(b *testing.B) {
	atBothSizes(b, func(b *testing.B, nodes int) {
		var objects f.Objects
		var on []string
		for i := range nodes {
			objects, on = append(objects, benchNode(i)), append(on, fmt.Sprintf("node-%04d", i/2))
		}
		ownName := func(p *corev1.Pod) { p.Labels["statefulset.kubernetes.io/pod-name"] = p.Name }
		pods := f.Pods("db", strings.Join(on, " "), f.Owner("StatefulSet", "db"), f.Spread(host, corev1.DoNotSchedule), ownName)
		c := f.Cluster(objects, pods, f.Objects{f.Budget("db", "db", int32(nodes), int32(nodes))})
		for _, strategy := range []string{duplicates, spread} {
			b.Run(strategy, func(b *testing.B) {
				p := f.Policy(strategy)
				e := newBench(c, p)
				for b.Loop() {
					e.SetPolicy(p)
					e.settle()
				}
			})
		}
	})
}

// BenchmarkModel measures loading the model, and the heap that it keeps.
func BenchmarkModel(b *testing.B) {
	atBothSizes(b, func(b *testing.B, nodes int) {
		heap := func() float64 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return float64(stats.HeapAlloc) / (1 << 20)
		}
		before := heap()
		var c *cluster.Cluster
		for b.Loop() {
			c = healthyCluster(nodes)
		}
		b.ReportMetric(heap()-before, "MiB")
		runtime.KeepAlive(c)
	})
}
