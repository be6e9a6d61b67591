package planner_test

import (
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	f "github.com/reseat/reseat/internal/fixture"
)

const smallClusters = 300

// small has four to seven nodes of up to three sizes, each with a pod, filled to a random share of their CPU.
func small(random *rand.Rand, least, most int) *f.Shape {
	sizes, total := make([]f.Size, 4+random.IntN(4)), int64(0)
	kinds := 1 + random.IntN(3)
	for i := range sizes {
		sizes[i] = []f.Size{{4000, 16 << 10}, {8000, 16 << 10}, {4000, 8 << 10}}[random.IntN(kinds)]
		total += sizes[i][0]
	}
	shape, left := f.NewShape(random, sizes), total*int64(least+random.IntN(most-least))/100
	for i := 0; left > 0; i++ {
		cpu := int64(500 + 250*random.IntN(7))
		pod := f.Size{cpu, cpu * int64(1+random.IntN(4))}
		if left -= cpu; i < len(sizes) {
			shape.Machines[i].Pods = []f.Size{pod}
		} else {
			shape.Schedule(pod)
		}
	}
	shape.Pending = nil
	return shape
}

// fit tries every way to put the pods into the room.
func fit(pods, room []f.Size) bool {
	if len(pods) == 0 {
		return true
	}
	for i, free := range room {
		if free.Holds(pods[0]) && !slices.Contains(room[:i], free) {
			room[i] = free.Plus(pods[0], -1)
			fits := fit(pods[1:], room)
			if room[i] = free; fits {
				return true
			}
		}
	}
	return false
}

func largestFirst(pods []f.Size) []f.Size {
	return slices.SortedFunc(slices.Values(pods), func(a, b f.Size) int { return slices.Compare(b[:], a[:]) })
}

// bestPacking tries every set of at least two nodes that could stay. As in Reseat, their own pods do not move.
func bestPacking(shape *f.Shape) outcome {
	best := outcome{nodes: len(shape.Machines)}
	for stay := range uint(1) << len(shape.Machines) {
		var pods, room []f.Size
		for i, m := range shape.Machines {
			if stay>>i&1 == 1 {
				room = append(room, m.Free())
			} else {
				pods = append(pods, m.Pods...)
			}
		}
		if n := len(room); n >= 2 && (n < best.nodes || (n == best.nodes && len(pods) < best.moves)) && fit(largestFirst(pods), room) {
			best = outcome{nodes: n, moves: len(pods)}
		}
	}
	return best
}

// bestRoom tries every set of pods on every node. It is zero if none makes room.
func bestRoom(shape *f.Shape) (fewest int) {
	for i, host := range shape.Machines {
		var room []f.Size
		for _, other := range slices.Delete(slices.Clone(shape.Machines), i, i+1) {
			room = append(room, other.Free())
		}
		for leave := range uint(1) << len(host.Pods) {
			free, pods := host.Free(), []f.Size{}
			for j, pod := range host.Pods {
				if leave>>j&1 == 1 {
					free, pods = free.Plus(pod, 1), append(pods, pod)
				}
			}
			if n := bits.OnesCount(leave); (fewest == 0 || n < fewest) && free.Holds(shape.Pending[0]) && fit(largestFirst(pods), room) {
				fewest = n
			}
		}
	}
	return fewest
}

func TestHowOftenAPackingIsOptimal(t *testing.T) {
	random, inNodes, inMoves := rand.New(rand.NewPCG(1, 0)), 0, 0
	for i := range smallClusters {
		shape := small(random, 30, 70)
		got, best := play(t, input(shape, pack, steer)), bestPacking(shape)
		if got.nodes < best.nodes || got.nodes > best.nodes+1 || got.repeats > 0 {
			t.Errorf("cluster %d: got %+v, and the best is %+v", i, got, best)
		}
		if got.nodes == best.nodes {
			inNodes++
		}
		if got == best {
			inMoves++
		}
	}
	t.Logf("of %d packings, %d have the fewest nodes, and %d the fewest moves too", smallClusters, inNodes, inMoves)
	if inNodes < smallClusters*97/100 || inMoves < smallClusters*90/100 {
		t.Error("that is under 97% and 90%")
	}
}

func TestHowOftenRoomTakesTheFewestMoves(t *testing.T) {
	random, possible, optimal := rand.New(rand.NewPCG(1, 0)), 0, 0
	for i := 0; possible < smallClusters; i++ {
		shape, pending := small(random, 55, 85), f.Size{2500 + 250*random.Int64N(7), 2048 + 1024*random.Int64N(7)}
		if shape.Schedule(pending); len(shape.Pending) == 0 {
			continue
		}
		got, fewest := play(t, input(shape, makeRoom, steer)), bestRoom(shape)
		if (got.placed == 0) != (got.moves == 0) || (got.placed == 1 && (fewest == 0 || got.moves < fewest)) {
			t.Errorf("cluster %d: got %+v, and the fewest moves are %d", i, got, fewest)
		}
		if fewest > 0 {
			possible++
		}
		if fewest > 0 && got.moves == fewest {
			optimal++
		}
	}
	t.Logf("of %d pods that room can be made for, %d get it in the fewest moves", possible, optimal)
	if optimal < possible*97/100 {
		t.Error("that is under 97%")
	}
}
