package timers

import (
	"strings"
	"testing"
	"time"
)

func at(second int64) time.Time { return time.Unix(second, 0) }

func TestValuesComeDueByDeadlineThenInTheOrderSet(t *testing.T) {
	var h Heap[string]
	for _, value := range strings.Fields("postponed stopped x y z advanced cleared") {
		h.Set(value, at(5))
	}
	h.Set("postponed", at(9))
	h.Set("advanced", at(1))
	h.Stop("stopped")
	h.Stop("unknown")
	h.Set("cleared", time.Time{})
	if h.Len() != 5 || h.First() != "advanced" {
		t.Errorf("%d timers, and %s is first", h.Len(), h.First())
	}
	for _, step := range []struct {
		now  int64
		due  string
		next time.Time
	}{{0, "", at(1)}, {1, "advanced", at(5)}, {8, "x y z", at(9)}, {9, "postponed", time.Time{}}} {
		var due []string
		for value, ok := h.Due(at(step.now)); ok; value, ok = h.Due(at(step.now)) {
			due = append(due, value)
		}
		if strings.Join(due, " ") != step.due || !h.Next().Equal(step.next) {
			t.Errorf("at %d s, %q is due and %v is next; want %q and %v", step.now, due, h.Next(), step.due, step.next)
		}
	}
	if h.Set("x", at(10)); !h.Next().Equal(at(10)) {
		t.Error("a timer that has fired cannot be set again")
	}
}

func TestEarliestSkipsZeroTimes(t *testing.T) {
	if got := Earliest(time.Time{}, at(2), at(1), time.Time{}, at(3)); !got.Equal(at(1)) {
		t.Errorf("the earliest is %v", got)
	}
	if got := Earliest(time.Time{}); !got.IsZero() {
		t.Errorf("the earliest of no times is %v", got)
	}
}
