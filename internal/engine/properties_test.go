package engine_test

import (
	"flag"
	"os"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

// TestMain seeds the property tests. Flags such as -rapid.seed and -rapid.checks still override this.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "400", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// checkHistories checks a property, and fails unless the histories gave it something to hold for.
func checkHistories(t *testing.T, property func(*rapid.T) *history) {
	seen := map[string]int{}
	rapid.Check(t, func(t *rapid.T) {
		h := property(t)
		for _, e := range h.Evictions {
			seen["an eviction from a "+string(e.Pod.Workload.Kind)]++
			seen["an eviction of kind "+string(e.Kind)]++
			if e.Strategy.Profile != "test" {
				seen["an eviction by a second profile"]++
			}
			if e.Strategy.Name == "RemovePodsMatching" {
				seen["a rule's "+string(e.Kind)]++
			}
		}
		for _, s := range h.Surges {
			seen["a surge that was "+string(s.Step)]++
		}
		for _, pod := range h.detached() {
			since := decision.ReadSurgeRecord(pod.Annotations).Since
			expect(h.env, pod.Name+" stays detached beyond the timeout", h.clock.Since(since) > h.policy.Moves.SurgeTimeout, false)
		}
		seen["a steered move"] += len(h.Steerings)
		for _, c := range h.Consolidations {
			seen[map[bool]string{false: "a consolidation", true: "room"}[c.For != nil]+" that was "+string(c.Step)]++
		}
		seen["a restart with a move in flight"] += h.restartsInFlight
	})
	t.Log(seen)
	for _, what := range []string{
		"an eviction from a Deployment", "an eviction from a StatefulSet", "an eviction from a Job", "an eviction from a DaemonSet",
		"an eviction of kind Removal", "an eviction of kind RequiredMove", "an eviction of kind OptionalMove",
		"a consolidation that was Queued", "a consolidation that was Emptied", "room that was Cleared", "a restart with a move in flight",
		"a rule's Removal", "a rule's RequiredMove", "an eviction by a second profile",
		"a steered move", "a surge that was Detached", "a surge that was Resumed", "a surge that was RolledBack",
	} {
		if seen[what] < 5 {
			t.Errorf("the histories had %s only %d times", what, seen[what])
		}
	}
}

func TestNothingIsMissed(t *testing.T) {
	checkHistories(t, func(t *rapid.T) *history {
		own := append([]string{"safety: {maxUnavailable: 50%}, ", "safety: {allowDowntime: false, churn: {movesPerReplica: 1}}, "}, ownMoves...)
		h := newHistory(t, own, rapid.SampledFrom([]string{"", "maxNoOfPodsToEvictPerNode: 1", "safety: {maxInFlight: 1, burst: 1}"}).Draw(t, "limits"))
		h.unfold()
		// Quiet is when nothing has happened for longer than any `after`.
		for before := ""; before != h.activity(); h.run(11 * time.Minute) {
			before = h.activity()
		}
		before := h.activity()
		h.settings.UndatedIsOld = true
		h.restart()
		h.run(0)
		expect(h.env, "after a fresh look", h.activity(), before)
		return h
	})
}

func TestItComesToRest(t *testing.T) {
	checkHistories(t, func(t *rapid.T) *history {
		h := newHistory(t, ownMoves, "safety: {backoff: {initial: 0s}, churn: {movesPerReplica: 0}}")
		h.unfold()
		h.run(6 * time.Hour)
		rested := h.activity()
		h.run(72 * time.Hour)
		expect(h.env, "three days later", h.activity(), rested)
		return h
	})
}

func TestNoHistoryBreaksACapAProtectionOrAvailability(t *testing.T) {
	checkHistories(t, func(t *rapid.T) *history {
		h := newHistory(t, ownMoves, "maxNoOfPodsToEvictTotal: 5", "maxNoOfPodsToEvictPerNode: 2", "safety: {evictionsPerSecond: 0.5, burst: 2}")
		type record struct {
			at   time.Time
			node string
		}
		var records []record
		h.FakeCluster.Answer = func(request decision.Request) decision.Result {
			objects, now := h.FakeCluster.Objects(), h.clock.Now()
			pod := objects.Current(request.Pod)
			records = append(records, record{now, pod.NodeName})
			total, onNode := 0, 0
			for i, r := range records {
				if now.Sub(r.at) < 5*time.Minute {
					if total++; r.node == pod.NodeName {
						onNode++
					}
				}
				expect(h.env, "within the rate", float64(len(records)-i) <= 2+0.5*now.Sub(r.at).Seconds()+1e-6, true)
			}
			expect(h.env, "within the caps", total <= 5 && onNode <= 2, true)
			expect(h.env, pod.Name+" is protected", pod.Marks.Has(cluster.MarkNeverEvict) || pod.LocalVolume != "" ||
				(pod.Marks.Has(cluster.MarkDaemon) && h.policy.Strategies[0].Evictor.Protections[policy.DaemonSetPods]), false)

			left := objects.Workload(pod.Workload).Count((*cluster.Pod).Serving) - 1
			needed := objects.Workload(pod.Workload).Count((*cluster.Pod).Live) - 1
			if owner := objects.Owner(pod.Workload); owner != nil {
				needed = owner.Replicas - 1
			}
			if budgets := objects.Budgets(pod.Template); len(budgets) > 0 {
				needed = budgets[0].DesiredHealthy
			} else if pod.Marks.Has(cluster.MarkDetached) {
				needed = 0 // held to what it had, below
			} else if needed >= 10 {
				needed--
			}
			expect(h.env, pod.Name+" leaves enough Ready", !pod.Ready || left >= needed, true)
			if pod.Marks.Has(cluster.MarkDetached) {
				had := min(decision.ReadSurgeRecord(pod.Annotations).Available, objects.Owner(pod.Workload).Replicas)
				expect(h.env, pod.Name+" surged, and leaves as many Ready as there were", objects.Workload(pod.Workload).Count(func(other *cluster.Pod) bool {
					return other != pod && other.Serving()
				}) >= had, true)
			}
			return decision.Accepted
		}
		h.unfold()
		h.run(2 * time.Hour)
		for _, e := range h.Evictions {
			expect(h.env, e.Pod.Name+" lost its work for balance", e.Kind == decision.OptionalMove && e.Pod.Workload.Kind == cluster.KindJob, false)
		}
		return h
	})
}

func TestOnlyWhatIsApprovedMovesAndNothingIsLeftUnproposed(t *testing.T) {
	evictions, plans := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory(t, ownMoves, approveMode)
		h.listed()
		h.unfold()
		h.run(time.Hour)
		expect(h.env, "writes before any approval", len(h.Evictions)+len(h.Surges)+len(h.Consolidations), 0)

		open := h.awaiting()
		h.restart()
		h.listed(open...).run(time.Hour)
		approved := map[types.UID]bool{}
		for round, before := 0, ""; before != h.activity() || len(h.awaiting()) > 0; round++ {
			expect(h.env, "the proposals come to an end", round < 100, true)
			before = h.activity()
			for _, m := range h.awaiting() {
				if round > 0 || rapid.Bool().Draw(t, "approves") {
					approved[m.Spec.UID], plans = true, plans+len(m.Status.Plan)
					h.approve(m)
				}
			}
			h.run(11 * time.Minute)
			for _, e := range h.Evictions {
				expect(h.env, e.Pod.Name+" was approved", approved[e.Pod.UID], true)
			}
		}
		// A pod has one PodMove, so one that is held keeps another profile from proposing it.
		if before := h.activity(); len(h.podMoves(decision.PhaseHeld)) == 0 {
			h.Engine.SetPolicy(h.policy.Enforced())
			h.run(0)
			expect(h.env, "under Enforce", h.activity(), before)
		}
		evictions += len(h.Evictions)
	})
	if evictions == 0 || plans == 0 {
		t.Errorf("the histories had %d evictions, and plans: %t", evictions, plans > 0)
	}
}
