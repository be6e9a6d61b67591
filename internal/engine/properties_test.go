package engine_test

import (
	"flag"
	"os"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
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

func TestNothingIsMissed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory(t, rapid.SampledFrom([]string{"", "maxNoOfPodsToEvictPerNode: 1", "safety: {maxInFlight: 1, burst: 1}"}).Draw(t, "limits"))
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
	})
}

func TestItComesToRest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory(t, "safety: {backoff: {initial: 0s}, churn: {movesPerReplica: 0}}")
		h.unfold()
		h.run(6 * time.Hour)
		rested := h.activity()
		h.run(72 * time.Hour)
		expect(h.env, "three days later", h.activity(), rested)
	})
}

func TestNoHistoryBreaksACapAProtectionOrAvailability(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newHistory(t, "maxNoOfPodsToEvictTotal: 5", "maxNoOfPodsToEvictPerNode: 2", "safety: {evictionsPerSecond: 0.5, burst: 2}")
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
			expect(h.env, pod.Name+" is protected", pod.Marks.Has(cluster.MarkNeverEvict|cluster.MarkDaemon) || pod.LocalVolume != "", false)

			left := objects.Workload(pod.Workload).Count((*cluster.Pod).Serving) - 1
			needed := objects.Owner(pod.Workload).Replicas - 1
			if budgets := objects.Budgets(pod.Template); len(budgets) > 0 {
				needed = budgets[0].DesiredHealthy
			} else if needed >= 10 {
				needed--
			}
			expect(h.env, pod.Name+" leaves enough Ready", !pod.Ready || left >= needed, true)
			return decision.Accepted
		}
		h.unfold()
		h.run(2 * time.Hour)
	})
}
