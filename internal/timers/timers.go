// Package timers keeps exact deadlines for a loop that owns its clock.
package timers

import (
	"container/heap"
	"time"
)

// Heap holds at most one exact deadline for each value. Nothing ticks: the
// owner sleeps until Next and then calls Due. The zero value is ready to use.
type Heap[T comparable] struct {
	heap    ordered[T]
	byValue map[T]*timer[T]
	serial  uint64
}

type timer[T comparable] struct {
	value T
	at    time.Time
	// serial keeps equal deadlines in the order in which they were set.
	serial uint64
	index  int
}

// Set arms the value's timer, or moves it. The zero time stops it.
func (t *Heap[T]) Set(value T, at time.Time) {
	existing := t.byValue[value]
	switch {
	case at.IsZero():
		if existing != nil {
			heap.Remove(&t.heap, existing.index)
			delete(t.byValue, value)
		}
	case existing != nil:
		existing.at = at
		heap.Fix(&t.heap, existing.index)
	default:
		if t.byValue == nil {
			t.byValue = map[T]*timer[T]{}
		}
		t.serial++
		t.byValue[value] = &timer[T]{value: value, at: at, serial: t.serial}
		heap.Push(&t.heap, t.byValue[value])
	}
}

// Stop disarms the value's timer.
func (t *Heap[T]) Stop(value T) { t.Set(value, time.Time{}) }

// Next is the earliest deadline, or the zero time.
func (t *Heap[T]) Next() time.Time {
	if len(t.heap) == 0 {
		return time.Time{}
	}
	return t.heap[0].at
}

// Due takes the earliest value whose time has come.
func (t *Heap[T]) Due(now time.Time) (value T, ok bool) {
	if len(t.heap) == 0 || t.heap[0].at.After(now) {
		return value, false
	}
	value = t.heap[0].value
	t.Stop(value)
	return value, true
}

// First returns the value with the earliest deadline. The heap must not be empty.
func (t *Heap[T]) First() T { return t.heap[0].value }

// Len counts the armed timers.
func (t *Heap[T]) Len() int { return len(t.heap) }

// Earliest returns the earliest of the times that are not zero.
func Earliest(times ...time.Time) time.Time {
	var earliest time.Time
	for _, t := range times {
		if !t.IsZero() && (earliest.IsZero() || t.Before(earliest)) {
			earliest = t
		}
	}
	return earliest
}

type ordered[T comparable] []*timer[T]

func (h ordered[T]) Len() int { return len(h) }

func (h ordered[T]) Less(i, j int) bool {
	if order := h[i].at.Compare(h[j].at); order != 0 {
		return order < 0
	}
	return h[i].serial < h[j].serial
}

func (h ordered[T]) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *ordered[T]) Push(x any) {
	t := x.(*timer[T])
	t.index = len(*h)
	*h = append(*h, t)
}

func (h *ordered[T]) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	(*h)[last] = nil
	*h = (*h)[:last]
	return t
}
