package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

// heldBench has ten pods on each node but the last, which is empty. With 150 nodes, the scheduler's
// sample misses that one too often, so LowNodeUtilization's moves are all held.
func heldBench(tb testing.TB) *bench {
	const nodes = 150
	var objects f.Objects
	for i := range nodes {
		objects = append(objects, benchNode(i))
	}
	for i := range nodes - 1 {
		var on []string
		for r := range replicas {
			on = append(on, fmt.Sprintf("node-%04d", (i*replicas+r)%(nodes-1)))
		}
		objects = append(objects, f.App(fmt.Sprintf("app-%03d", i), strings.Join(on, " "), f.CPU("560m"))...)
	}
	e := newBench(f.Cluster(objects), f.Policy(duplicates, spread, "LowNodeUtilization {thresholds: {cpu: 30}, targetThresholds: {cpu: 60}}"))
	if held := e.held(); held != 1490 || e.asked > 0 {
		tb.Fatalf("%d pods are held and %d evicted, want 1490 and none", held, e.asked)
	}
	return e
}

func (b *bench) held() (pods int) {
	for _, n := range b.HeldPods() {
		pods += n
	}
	return pods
}

func visitorOn(node int, cpu string) *cluster.Pod {
	return trim.Pod(f.Pod(fmt.Sprint("visitor-", node), fmt.Sprintf("node-%04d", node), f.CPU(cpu), f.Owner("Job", "visitor")))
}

// BenchmarkHeldMoves has one unrelated pod come and go each second, on one node after another, while 1,490 moves are held.
func BenchmarkHeldMoves(b *testing.B) {
	e, node := heldBench(b), 0
	for b.Loop() {
		visitor := visitorOn(node%149, "20m")
		e.apply(visitor)
		e.apply(cluster.Deleted{Object: visitor.Ref()})
		node++
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(time.Second), "cores")
	b.ReportMetric(float64(e.held()), "pods-held")
}

func TestAnUnrelatedPodHasOnlyItsOwnNodeJudgedAgain(t *testing.T) {
	e := heldBench(t)
	before := e.Effort()
	e.apply(visitorOn(3, "20m"))
	if tested, most := e.Effort()-before, 50*150; tested > most {
		t.Errorf("%d nodes were tested, want at most %d: a few times the cluster for each of one node's pods", tested, most)
	}
}

func TestHeldMovesGoOnceAnotherNodeWouldHelp(t *testing.T) {
	e := heldBench(t)
	// At 49% the node is not underutilized, but it doubles the nodes that would help.
	for _, pod := range slices.Clone(e.cluster.PodsOn("node-0003")[:3]) {
		e.apply(cluster.Deleted{Object: pod.Ref()})
	}
	if e.asked == 0 {
		t.Error("nothing was evicted")
	}
}

func TestHeldMovesGoOnceSoFewNodesFitThatTheSampleHasAll(t *testing.T) {
	e := heldBench(t)
	for node := range 30 {
		e.apply(visitorOn(node, "2"))
	}
	if e.asked == 0 {
		t.Error("nothing was evicted")
	}
}
