package ledger

import (
	"strings"
	"testing"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

// futile records a futile eviction of a pod, and returns how long its workload then waits.
func futile(l *Ledger, pod *cluster.Pod, now time.Time) time.Duration {
	l.Futile(duplicates, pod, "it came back", now)
	p, _ := l.BackedOff(duplicates, pod, now)
	return p.Until.Sub(now)
}

// strike records a futile eviction for each workload, and returns what the last one began.
func strike(l *Ledger, workloads string, now time.Time) (begun []decision.Backoff) {
	for name := range strings.FieldsSeq(workloads) {
		begun = l.Futile(duplicates, replica(name), "it came back", now)
	}
	return begun
}

func TestBackoffDoublesToTheMaximum(t *testing.T) {
	l, now := configured(safety()), noon
	for _, minutes := range []time.Duration{5, 10, 20, 30, 30} {
		equal(t, "wait", futile(l, replica("web-0"), now), minutes*time.Minute)
		now = now.Add(minutes * time.Minute)
	}
}

func TestBackoffHoldsOneStrategyFromOneRevision(t *testing.T) {
	l := configured(safety())
	equal(t, "begun", strike(l, "web", noon), []decision.Backoff{{Strategy: duplicates, Workload: web, Reason: "it came back", Until: at(5 * time.Minute)}})
	equal(t, "a sibling", found(l.BackedOff(duplicates, replica("web-1"), at(5*time.Minute-1))), true)
	equal(t, "afterwards", found(l.BackedOff(duplicates, replica("web-1"), at(5*time.Minute))), false)
	equal(t, "another workload", found(l.BackedOff(duplicates, replica("db-0"), noon)), false)
	equal(t, "another strategy", found(l.BackedOff(lifetime, replica("web-1"), noon)), false)

	updated := replica("web-1")
	updated.Revision = "v2"
	equal(t, "another revision", found(l.BackedOff(duplicates, updated, noon)), false)
	equal(t, "its first wait", futile(l, updated, at(time.Minute)), 5*time.Minute)
}

func TestReplicasEvictedTogetherCountOnce(t *testing.T) {
	l := configured(safety())
	equal(t, "begun", strike(l, "web-0 web-1 web-2 web-3 web-4", noon), nil)
	equal(t, "wait", futile(l, replica("web-5"), at(time.Minute)), 4*time.Minute)
	equal(t, "paused", found(l.Paused(duplicates, noon)), false)
}

func TestWhatEndsTheDoubling(t *testing.T) {
	for name, test := range map[string]struct {
		then func(*Ledger)
		want time.Duration
	}{
		"useful during the wait": {then: func(l *Ledger) { l.Useful(duplicates, web, at(time.Minute)) }, want: 10 * time.Minute},
		"useful after the wait":  {then: func(l *Ledger) { l.Useful(duplicates, web, at(5*time.Minute)) }, want: 5 * time.Minute},
		"quiet for the maximum":  {then: func(l *Ledger) { l.Spend(eviction(decision.Removal, "db-0"), at(35*time.Minute)) }, want: 10 * time.Minute},
		"quiet for longer":       {then: func(l *Ledger) { l.Spend(eviction(decision.Removal, "db-0"), at(36*time.Minute)) }, want: 5 * time.Minute},
	} {
		l := configured(safety())
		strike(l, "web", noon)
		test.then(l)
		equal(t, name, futile(l, replica("web-0"), at(36*time.Minute)), test.want)
	}
}

func TestFiveFutileInARowPauseTheStrategy(t *testing.T) {
	l := configured(safety())
	strike(l, "a b c d", noon)
	l.Useful(duplicates, web, noon)
	strike(l, "e f g h", noon)
	equal(t, "after four in a row", found(l.Paused(duplicates, noon)), false)
	equal(t, "the fifth", strike(l, "i", noon)[1:],
		[]decision.Backoff{{Strategy: duplicates, Until: at(5 * time.Minute), Reason: "5 evictions in a row did not help; the last: it came back"}})
	equal(t, "another strategy", found(l.Paused(lifetime, noon)), false)

	// Outcomes that arrive during the pause neither end it nor count towards the next.
	l.Useful(duplicates, web, at(time.Minute))
	strike(l, "j k l m n", at(time.Minute))
	equal(t, "during the pause", found(l.Paused(duplicates, at(time.Minute))), true)
	strike(l, "a b c d", at(5*time.Minute))
	equal(t, "after the pause", found(l.Paused(duplicates, at(5*time.Minute))), false)
	strike(l, "e", at(5*time.Minute))
	second, _ := l.Paused(duplicates, at(5*time.Minute))
	equal(t, "the second pause", second.Until, at(15*time.Minute))
}

func TestSwitchingBackoffOffLiftsAllButNodeHolds(t *testing.T) {
	l := configured(safety())
	strike(l, "a b c d web", noon)
	l.GiveUp("node-a", "", cluster.New(), noon)
	l.Configure(noBackoff(), noon)
	equal(t, "begun", strike(l, "db", noon), nil)
	equal(t, "backed off", found(l.BackedOff(duplicates, replica("web-0"), noon)), false)
	equal(t, "paused", found(l.Paused(duplicates, noon)), false)
	equal(t, "held", found(l.GivenUp("node-a", noon)), true)

	l.GiveUp("node-b", "", cluster.New(), noon)
	hold, _ := l.GivenUp("node-b", noon)
	equal(t, "a new hold lasts for the replacement timeout", hold.Until, at(2*time.Minute))
}

func TestNodeIsExhaustedUntilTheClusterChangesSize(t *testing.T) {
	sized := func(nodes, pods string) *cluster.Cluster {
		return fixture.Cluster(fixture.Nodes(nodes), fixture.App("web", pods))
	}
	l, c := configured(safety()), sized("a b", "a b")
	l.GiveUp("a", "first", c, noon)
	equal(t, "after one attempt", found(l.Exhausted("a", c)), false)
	l.GiveUp("a", "second", c, at(5*time.Minute))
	hold, _ := l.GivenUp("a", at(5*time.Minute))
	equal(t, "hold", hold, Penalty{Until: at(15 * time.Minute), Delay: 10 * time.Minute, Reason: "second", Revision: "2 nodes and 4 pods", Strikes: 2})

	l.prune(at(24 * time.Hour))
	equal(t, "a day later", found(l.Exhausted("a", c)), true)
	equal(t, "another node", found(l.Exhausted("b", c)), false)
	equal(t, "pods have moved", found(l.Exhausted("a", sized("a b", "b b"))), true)
	equal(t, "a node has come", found(l.Exhausted("a", sized("a b c", "a b"))), false)
	smaller := sized("a b", "a")
	equal(t, "a replica has gone", found(l.Exhausted("a", smaller)), false)
	l.GiveUp("a", "third", smaller, at(24*time.Hour))
	equal(t, "one attempt at the new size", found(l.Exhausted("a", smaller)), false)
}
