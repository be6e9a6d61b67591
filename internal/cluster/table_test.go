package cluster

import (
	"maps"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"testing"
)

func TestATableAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, keys := range []int{1, 5, 300} {
		got, want := newTable(func(value int) int { return value % keys }), map[int]int{}
		for step := 1; step < 20_000; step++ {
			key := random.IntN(keys)
			if got.get(key) != want[key] || got.count != len(want) {
				t.Fatalf("step %d: key %d has %d among %d values, want %d among %d", step, key, got.get(key), got.count, want[key], len(want))
			}
			// It fills and empties in turns.
			if random.IntN(4) < 1+2*(step/2000%2) {
				want[key] = step*keys + key
				got.put(want[key])
			} else if removed := got.remove(key); removed != want[key] {
				t.Fatalf("step %d: removed %d, want %d", step, removed, want[key])
			} else {
				delete(want, key)
			}
		}
		if !slices.Equal(slices.Sorted(got.all()), slices.Sorted(maps.Values(want))) || len(got.tags) > max(4, 2*keys) {
			t.Errorf("%d slots hold %v, want %v", len(got.tags), slices.Sorted(got.all()), want)
		}
	}
}

func TestSharedValuesAreForgottenOnceUnused(t *testing.T) {
	var values shared[[4]string]
	get := func(i int) *[4]string {
		return values.get(fingerprintOf([]byte(strconv.Itoa(i))), func() *[4]string { return new([4]string) })
	}
	kept := get(0)
	for i := range 20_000 {
		if get(i); i%500 == 0 {
			runtime.GC()
		}
	}
	if get(0) != kept || values.known.count > 3000 {
		t.Errorf("%d entries; the value in use is kept: %t", values.known.count, get(0) == kept)
	}
}
