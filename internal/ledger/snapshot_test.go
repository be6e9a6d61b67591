package ledger

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

func asSaved(ref cluster.Ref) cluster.Ref { return ref }

// busy has an entry of every sort.
func busy() *Ledger {
	l := configured(safety())
	l.Spend(eviction(decision.OptionalMove, "web-0"), noon)
	l.Spend(eviction(decision.OptionalMove, "web-1"), noon)
	strike(l, "a b c d web", noon)
	l.GiveUp("node-a", "a pod came back", cluster.New(), noon)
	return l
}

func TestRestoredLedgerCarriesOn(t *testing.T) {
	inFlight := sample().InFlight
	saved := busy().Snapshot(inFlight, noon)
	stored := roundTrip(t, Contents{Snapshot: *saved}, &corev1.ConfigMap{})

	l := configured(safety())
	equal(t, "moves in flight", l.Restore(&stored.Snapshot, asSaved, noon), sample().InFlight)
	equal(t, "snapshot", l.Snapshot(inFlight, noon), saved)
	wantSpent(t, l, noon, 2, at(5*time.Minute))
	equal(t, "no fresh burst", l.UntilToken(noon), time.Second)
	equal(t, "churn", l.OptionalMovesSince(web, at(-1)), []time.Time{noon, noon})
	equal(t, "paused", found(l.Paused(duplicates, noon)), true)
	equal(t, "held", found(l.GivenUp("node-a", noon)), true)
	equal(t, "the doubling goes on", futile(l, replica("web-0"), at(5*time.Minute)), 10*time.Minute)
}

func TestSnapshotSharesNothingWithTheLedger(t *testing.T) {
	l := busy()
	saved := l.Snapshot(nil, noon)
	l.Refund(eviction(decision.OptionalMove, "web-0"), noon)
	equal(t, "snapshot", saved, busy().Snapshot(nil, noon))
}

func TestSnapshotOrderIsTotal(t *testing.T) {
	a, namesake, other := replica("a").Workload, web, decision.Strategy{Profile: "other", Name: lifetime.Name}
	namesake.Kind = "Deployment.example.com"
	early, late := Penalty{Until: at(time.Minute)}, Penalty{Until: at(time.Hour)}
	// Each entry differs from the one before it by the next tie-breaker.
	want := &Snapshot{
		Churn: []Churn{
			{Workload: replica("z").Workload, Moves: []time.Time{at(-time.Minute)}},
			{Workload: web, Moves: []time.Time{noon}},
			{Workload: namesake, Moves: []time.Time{noon}},
			{Workload: a, Moves: []time.Time{at(-time.Minute), noon}},
		},
		Backoffs: []Backoff{
			{Strategy: duplicates, Workload: a, Penalty: early},
			{Strategy: lifetime, Penalty: late},
			{Strategy: duplicates, Penalty: late},
			{Strategy: other, Penalty: late},
			{Node: "node-a", Penalty: late},
			{Node: "node-b", Penalty: late},
			{Strategy: duplicates, Workload: web, Penalty: late},
			{Strategy: duplicates, Workload: namesake, Penalty: late},
		},
		InFlight: []Move{{At: at(-time.Minute), UID: "c"}, {At: noon, UID: "a"}, {At: noon, UID: "b"}},
	}
	for range 50 { // maps are walked in a new order each time
		l := configured(safety())
		inFlight := l.Restore(want, asSaved, noon)
		slices.Reverse(inFlight)
		if equal(t, "snapshot", l.Snapshot(inFlight, noon), want); t.Failed() {
			break
		}
	}
}

func TestRestoreDatesFutureEvictionsNow(t *testing.T) {
	l := configured(safety())
	l.Restore(&Snapshot{Evictions: []Spent{{At: at(time.Hour)}}}, asSaved, noon)
	wantSpent(t, l, noon, 1, at(5*time.Minute))
}

func TestRestoreWithBackoffOffKeepsOnlyNodeHolds(t *testing.T) {
	l := configured(noBackoff())
	l.Restore(busy().Snapshot(nil, noon), asSaved, noon)
	if got := l.Snapshot(nil, noon).Backoffs; len(got) != 1 || got[0].Node != "node-a" {
		t.Errorf("got %+v, want only node-a's", got)
	}
}

func TestGroupIsSuppliedOnRestoreAndThenSaved(t *testing.T) {
	custom := web
	custom.Kind = "Deployment.example.com"
	old, l := sample().Snapshot, configured(safety())
	inFlight := l.Restore(&old, func(ref cluster.Ref) cluster.Ref {
		equal(t, "asked to qualify", ref, web)
		return custom
	}, noon)
	equal(t, "the input", old, sample().Snapshot)

	var configMap corev1.ConfigMap
	got := roundTrip(t, Contents{Snapshot: *l.Snapshot(inFlight, noon)}, &configMap)
	equal(t, "workloads", []cluster.Ref{got.Churn[0].Workload, got.Backoffs[2].Workload, got.InFlight[0].Workload}, []cluster.Ref{custom, custom, custom})
	const stored = `"workload":{"group":"example.com","kind":"Deployment","namespace":"shop","name":"web"}`
	if state := configMap.Data[stateKey]; strings.Count(state, stored) != 3 {
		t.Errorf("want %s three times in %s", stored, state)
	}
}
