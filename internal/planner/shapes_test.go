package planner_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/report"
)

const (
	pack     = "HighNodeUtilization {thresholds: {cpu: 100, memory: 100}}"
	makeRoom = "MakeRoomForPendingPods"
	steer    = "moves: {steer: true}"
)

func input(shape *f.Shape, entries ...string) *report.Input {
	return &report.Input{Cluster: f.Cluster(shape.Objects()), Policy: f.Policy(entries...), Now: f.Now()}
}

// outcome is what the whole engine makes of a cluster, through the guard and a simulated scheduler.
type outcome struct{ nodes, moves, repeats, placed int }

func play(tb testing.TB, in *report.Input) (o outcome) {
	tb.Helper()
	plan, err := report.NewPlan(context.Background(), in)
	if err != nil || !plan.AtRest {
		tb.Fatalf("the plan did not come to rest: %v", err)
	}
	for _, node := range plan.Nodes {
		o.nodes += int(min(1, node.After.Pods))
	}
	for _, e := range plan.Evictions {
		if o.moves++; e.Replacement {
			o.repeats++
		}
	}
	o.placed = plan.Gains.PodsPlaced
	return o
}

// fewestNodes is the lower bound that the sums give, for nodes of one size.
func fewestNodes(shape *f.Shape) (fewest int) {
	size := shape.Machines[0].Size
	var used f.Size
	for _, m := range shape.Machines {
		used = used.Plus(size.Plus(m.Free(), -1), 1)
	}
	for i := range 2 {
		fewest = max(fewest, int((used[i]+size[i]-1)/size[i]))
	}
	return fewest
}

// fewestMoves is a lower bound where each Pending pod needs all the GPUs of a node: the GPU pods of the nodes that have the fewest.
func fewestMoves(shape *f.Shape) (moves int) {
	var counts []int
	for _, m := range shape.Machines {
		if m.Size[2] == 8 {
			counts = append(counts, int(8-m.Free()[2]))
		}
	}
	slices.Sort(counts)
	for _, n := range counts[:len(shape.Pending)] {
		moves += n
	}
	return moves
}

func TestASparseClusterIsPackedAndNoPodMovesTwice(t *testing.T) {
	for seed := range uint64(4) {
		shape := f.Sparse(60, seed)
		bound := fewestNodes(shape)
		if got := play(t, input(shape, pack, steer)); got.nodes > bound+1 || got.repeats > 0 {
			t.Errorf("seed %d, steered: %+v, and the lower bound is %d nodes", seed, got, bound)
		}
		if got := play(t, input(shape, pack)); got.nodes > bound+3 || got.repeats > 0 {
			t.Errorf("seed %d, not steered: %+v, and the lower bound is %d nodes", seed, got, bound)
		}
	}
}

func TestEveryPendingPodOfAFragmentedClusterIsPlaced(t *testing.T) {
	for seed := range uint64(4) {
		shape := f.Fragmented(240, seed)
		got, bound := play(t, input(shape, makeRoom, steer)), fewestMoves(shape)
		if len(shape.Pending) != 4 || got.placed != 4 || got.moves > bound+4 || got.repeats > 0 {
			t.Errorf("seed %d: %+v for %d Pending pods, and the lower bound is %d moves", seed, got, len(shape.Pending), bound)
		}
	}
}

func eachSeed(b *testing.B, run func(b *testing.B, seed uint64, moves string)) {
	for _, steered := range []bool{true, false} {
		for seed := range uint64(5) {
			b.Run(fmt.Sprintf("steer=%t/seed=%d", steered, seed), func(b *testing.B) { run(b, seed, fmt.Sprintf("moves: {steer: %t}", steered)) })
		}
	}
}

func BenchmarkPack(b *testing.B) {
	eachSeed(b, func(b *testing.B, seed uint64, moves string) {
		shape := f.Sparse(500, seed)
		in := input(shape, pack, moves)
		var got outcome
		for b.Loop() {
			got = play(b, in)
		}
		b.ReportMetric(float64(got.nodes), "nodes")
		b.ReportMetric(float64(fewestNodes(shape)), "fewest-nodes")
		b.ReportMetric(float64(got.moves), "moves")
		b.ReportMetric(float64(got.repeats), "repeats")
	})
}

func BenchmarkMakeRoom(b *testing.B) {
	eachSeed(b, func(b *testing.B, seed uint64, moves string) {
		shape := f.Fragmented(1523, seed)
		in := input(shape, makeRoom, moves)
		var got outcome
		for b.Loop() {
			got = play(b, in)
		}
		b.ReportMetric(float64(len(shape.Pending)), "pending")
		b.ReportMetric(float64(got.placed), "placed")
		b.ReportMetric(float64(got.moves), "moves")
		b.ReportMetric(float64(fewestMoves(shape)), "fewest-moves")
	})
}
