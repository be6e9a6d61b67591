package ledger

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

func wantSpent(t *testing.T, l *Ledger, now time.Time, used int, frees time.Time) {
	t.Helper()
	if gotUsed, gotFrees := l.SpentInWindow(now, func(*Spent) bool { return true }); gotUsed != used || !gotFrees.Equal(frees) {
		t.Errorf("at %s: %d count until %s, want %d until %s", now, gotUsed, gotFrees, used, frees)
	}
}

func TestCapsCountOverASlidingWindow(t *testing.T) {
	l := configured(safety())
	l.Spend(eviction(decision.Removal, "web-0"), noon)
	l.Spend(eviction(decision.Removal, "web-1"), at(time.Minute))
	wantSpent(t, l, at(5*time.Minute-1), 2, at(5*time.Minute))
	wantSpent(t, l, at(5*time.Minute), 1, at(6*time.Minute))
	wantSpent(t, l, at(6*time.Minute), 0, time.Time{})

	if used, frees := l.SpentInWindow(at(time.Minute), func(s *Spent) bool { return s.UID == "web-1" }); used != 1 || !frees.Equal(at(6*time.Minute)) {
		t.Errorf("%d match until %s, want only the second", used, frees)
	}
}

func TestBackgroundEvictionCountsUntilItEnds(t *testing.T) {
	l := configured(safety())
	l.Spend(eviction(decision.Removal, "web-0"), noon)
	l.SetBackground(replica("web-0"), true, noon)
	l.SetBackground(replica("web-1"), true, at(time.Hour)) // started by someone else
	l.SetBackground(replica("web-2"), false, at(time.Hour))
	wantSpent(t, l, at(time.Hour), 2, time.Time{})
	l.SetBackground(replica("web-0"), false, at(time.Hour))
	wantSpent(t, l, at(time.Hour), 1, time.Time{})
}

func TestRefundReturnsAllButTheToken(t *testing.T) {
	l := configured(safety())
	l.Spend(eviction(decision.OptionalMove, "web-0"), noon)
	l.Spend(eviction(decision.OptionalMove, "web-1"), noon)
	l.Spend(eviction(decision.Removal, "web-2"), noon)
	l.Refund(eviction(decision.OptionalMove, "web-1"), noon)
	l.Refund(eviction(decision.Removal, "web-2"), noon)
	wantSpent(t, l, noon, 1, at(5*time.Minute))
	equal(t, "churn", l.OptionalMovesSince(web, at(-time.Hour)), []time.Time{noon})
	equal(t, "wait", l.UntilToken(noon), 2*time.Second)
}

func TestRate(t *testing.T) {
	l := configured(safety())
	l.Spend(eviction(decision.Removal, "web-0"), noon)
	equal(t, "within the burst", l.UntilToken(noon), 0)
	l.Spend(eviction(decision.Removal, "web-1"), noon)
	equal(t, "after the burst", l.UntilToken(at(250*time.Millisecond)), 750*time.Millisecond)
	equal(t, "a second later", l.UntilToken(at(time.Second)), 0)

	faster := safety()
	faster.EvictionsPerSecond, faster.Burst = 4, 100
	l.Configure(faster, noon)
	equal(t, "a new policy gives no new burst", l.UntilToken(noon), 250*time.Millisecond)
}

func TestChurnCountsAWorkloadsOptionalMoves(t *testing.T) {
	l := configured(safety())
	l.Spend(eviction(decision.OptionalMove, "web-0"), noon)
	l.Spend(eviction(decision.RequiredMove, "web-1"), at(time.Minute))
	l.Spend(eviction(decision.OptionalMove, "db-0"), at(time.Minute))
	l.Spend(eviction(decision.OptionalMove, "web-2"), at(30*time.Minute))
	equal(t, "all", l.OptionalMovesSince(web, at(-1)), []time.Time{noon, at(30 * time.Minute)})
	equal(t, "after the first", l.OptionalMovesSince(web, noon), []time.Time{at(30 * time.Minute)})
}

func TestOldEntriesAreForgotten(t *testing.T) {
	l := configured(safety())
	l.Spend(eviction(decision.OptionalMove, "web-0"), noon)
	l.GiveUp("node-a", "", cluster.New(), noon)
	l.Rejected(decision.Reply{Pod: replica("web-0"), Result: decision.Failed}, nil, noon)
	equal(t, "snapshot", l.Snapshot(nil, at(time.Hour)), &Snapshot{})
	if _, ok := l.Retry(web); ok {
		t.Error("the rejection is still there")
	}
}
