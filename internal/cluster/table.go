package cluster

import (
	"hash/maphash"
	"iter"
)

// table is a map whose values carry their own keys. A Go map would store each key again, which at 150,000 lone
// replicas costs 25 MiB. It uses open addressing with linear probing. A nil one is empty, and cannot be changed.
type table[K comparable, V any] struct {
	keyOf func(V) K
	seed  maphash.Seed
	// tags has, for each slot, its state or seven bits of its key's hash, so that a search rarely follows the wrong value.
	tags   []uint8
	values []V
	// count is of the values, and removed of the slots that have lost theirs.
	count, removed int
}

const (
	slotEmpty   = 0
	slotRemoved = 1
	slotFull    = 0x80
)

func newTable[K comparable, V any](keyOf func(V) K) table[K, V] {
	return table[K, V]{keyOf: keyOf, seed: maphash.MakeSeed()}
}

// find returns the key's slot, or else the one that it should get. The table must have an empty slot.
func (t *table[K, V]) find(key K) (slot int, tag uint8, found bool) {
	hash := maphash.Comparable(t.seed, key)
	tag, free := uint8(hash)|slotFull, -1
	for slot = int((hash >> 32) * uint64(len(t.tags)) >> 32); ; slot++ {
		if slot == len(t.tags) {
			slot = 0
		}
		state := t.tags[slot]
		if state == tag && t.keyOf(t.values[slot]) == key {
			return slot, tag, true
		}
		if state < slotFull && free < 0 {
			free = slot
		}
		if state == slotEmpty {
			return free, tag, false
		}
	}
}

// get returns the zero value for a key that is absent.
func (t *table[K, V]) get(key K) (value V) {
	if t != nil && t.count > 0 {
		if slot, _, found := t.find(key); found {
			return t.values[slot]
		}
	}
	return value
}

// put adds a value, or replaces the one that has its key.
func (t *table[K, V]) put(value V) {
	if len(t.tags) == 0 {
		t.resize()
	}
	slot, tag, found := t.find(t.keyOf(value))
	if !found {
		t.count++
	}
	if t.tags[slot] == slotRemoved {
		t.removed--
	}
	t.tags[slot], t.values[slot] = tag, value
	if 5*(t.count+t.removed) > 4*len(t.tags) {
		t.resize()
	}
}

// remove returns the value that the key had.
func (t *table[K, V]) remove(key K) (value V) {
	if t.count > 0 {
		if slot, _, found := t.find(key); found {
			value, t.values[slot] = t.values[slot], value
			t.tags[slot] = slotRemoved
			t.count, t.removed = t.count-1, t.removed+1
		}
	}
	return value
}

// resize leaves the table three fifths full.
func (t *table[K, V]) resize() {
	old, size := *t, max(4, 5*t.count/3)
	t.tags, t.values, t.count, t.removed = make([]uint8, size), make([]V, size), 0, 0
	for value := range old.all() {
		t.put(value)
	}
}

// all yields the values in no order. The loop may replace and remove values. After it has added one, it may be given outdated ones.
func (t *table[K, V]) all() iter.Seq[V] {
	return func(yield func(V) bool) {
		if t == nil {
			return
		}
		tags, values := t.tags, t.values
		for slot := range tags {
			if tags[slot] >= slotFull && !yield(values[slot]) {
				return
			}
		}
	}
}
