package telemetry

import (
	"net/http"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// Metrics holds Reseat's series, in a registry of its own. It is safe for concurrent use.
type Metrics struct {
	registry   *prometheus.Registry
	workqueues *workqueues

	podsEvicted, events, evaluations, refusals  *prometheus.CounterVec
	evictionFailures, outcomes, backoffs, steps *prometheus.CounterVec
	surges, steerings, rooms                    *prometheus.CounterVec
	panics, policyFailures                      prometheus.Counter
	strategyDuration                            *prometheus.HistogramVec
	reaction, unready, webhook                  prometheus.Histogram

	queued, waiting, timers, inFlight, detached, reachable prometheus.Gauge
	synced, leading, brake, policyCurrent                  prometheus.Gauge
	proposed                                               prometheus.Gauge
	policy                                                 *prometheus.GaugeVec
	// held and measures are replaced whole, so that a scrape never sees half of each.
	held, measures *snapshotGauge
}

// State is the loop's state after a turn.
type State struct {
	Queued, Waiting, Timers, InFlight, Detached, Proposed int
	Synced, Leading, WebhookReachable                     bool
}

// NewMetrics registers every series.
func NewMetrics(version string) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauges := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	gauge := func(name, help string) prometheus.Gauge { return gauges(name, help).WithLabelValues() }
	histogram := func(name, help string, buckets ...float64) prometheus.Histogram {
		return factory.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}

	m := &Metrics{
		registry:   registry,
		workqueues: newWorkqueues(factory),
		podsEvicted: counters("descheduler_pods_evicted_total", "Evictions by result: success, background, error or dry-run.",
			"result", "strategy", "profile", "namespace", "node"),
		strategyDuration: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "descheduler_strategy_duration_seconds", Help: "Time that one evaluation took.",
			// Upstream's, after three that suit the evaluation of a single target.
			Buckets: []float64{0.0001, 0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100},
		}, []string{"strategy", "profile"}),

		events:           counters("reseat_events_total", "Cluster events seen.", "event"),
		evaluations:      counters("reseat_evaluations_total", "Evaluations of one strategy on one target.", "strategy", "profile"),
		refusals:         counters("reseat_refusals_total", "Pods left in place, counted again when the verdict changes.", "check", "strategy", "profile"),
		evictionFailures: counters("reseat_eviction_failures_total", "Evictions that the API server did not accept.", "result"),
		outcomes:         counters("reseat_outcomes_total", "Evictions followed to their end: helped or futile.", "outcome", "strategy", "profile"),
		backoffs:         counters("reseat_backoffs_total", "Pauses of a workload or a whole strategy after futile evictions.", "scope", "strategy", "profile"),
		steps:            counters("reseat_consolidations_total", "Steps in emptying nodes.", "step"),
		rooms:            counters("reseat_rooms_total", "Steps in making room for Pending pods.", "step"),
		surges:           counters("reseat_surges_total", "Steps of the moves that start the new pod first.", "step"),
		steerings:        counters("reseat_steered_total", "Steered replacements that reached their node (hit) or another (miss).", "result"),
		panics:           counters("reseat_panics_total", "Calls into a strategy that panicked.").WithLabelValues(),
		policyFailures:   counters("reseat_policy_reload_failures_total", "Policies that were rejected.").WithLabelValues(),

		reaction: histogram("reseat_reaction_seconds", "Time from when an evaluation was due to the accepted eviction.",
			0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60),
		webhook: histogram("reseat_webhook_seconds", "Time in the webhook's handler.", 0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.01, 0.1, 1),
		unready: histogram("reseat_replacement_unready_seconds", "Time from an eviction until its replacement was Ready.",
			1, 2.5, 5, 10, 30, 60, 120, 300, 600),

		queued:        gauge("reseat_queue_depth", "Keys that are due for evaluation."),
		waiting:       gauge("reseat_waiting_keys", "Keys that wait for a change."),
		timers:        gauge("reseat_timers", "Keys that wait for a time."),
		inFlight:      gauge("reseat_evictions_in_flight", "Evictions whose replacement has no node yet."),
		detached:      gauge("reseat_detached_pods", "Pods that serve, detached, until their replacement is available."),
		proposed:      gauge("reseat_proposed_moves", "PodMoves that Reseat has proposed in Approve mode, and that have not ended."),
		held:          newSnapshotGauge(registry, "reseat_held_pods", "Pods that a strategy would move and a check holds.", "check", "strategy", "profile"),
		measures:      newSnapshotGauge(registry, "reseat_strategy_measure", "What a strategy lowers, summed over the cluster.", "strategy", "profile"),
		reachable:     gauge("reseat_webhook_reachable", "1 while the last probe has reached this replica's webhook."),
		synced:        gauge("reseat_synced", "1 while the model of the cluster is current."),
		leading:       gauge("reseat_leader", "1 while this replica is the one that evicts."),
		brake:         gauge("reseat_outage_brake", "1 while the outage brake holds all evictions."),
		policy:        gauges("reseat_policy_info", "The active policy; always 1.", "hash"),
		policyCurrent: gauge("reseat_policy_last_reload_successful", "0 while an older policy stands in for a rejected one."),
	}
	gauges("descheduler_build_info", "The build; always 0, as upstream's.", "GoVersion", "AppVersion", "DeschedulerVersion", "GitBranch", "GitSha1").
		WithLabelValues(runtime.Version(), version, version, "", revision())

	// increase() misses the first step of a series that appears with it.
	for _, event := range cluster.Events() {
		m.events.WithLabelValues(string(event))
	}
	for _, result := range []decision.Result{
		decision.Gone, decision.BudgetClosed, decision.Throttled, decision.SeveralBudgets, decision.Forbidden, decision.Failed, decision.Unsure,
	} {
		m.evictionFailures.WithLabelValues(string(result))
	}
	for _, step := range []decision.SurgeStep{
		decision.SurgeDetached, decision.SurgeResumed, surgeCompleted, decision.SurgeRolledBack, decision.SurgeDetachFailed, decision.SurgeAttachFailed,
	} {
		m.surges.WithLabelValues(string(step))
	}
	m.steerings.WithLabelValues("hit")
	m.steerings.WithLabelValues("miss")
	return m
}

func revision() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return ""
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

// NodeRemoved drops a node's series.
func (m *Metrics) NodeRemoved(name string) {
	m.podsEvicted.DeletePartialMatch(prometheus.Labels{"node": name})
}

// NamespaceRemoved drops a namespace's series.
func (m *Metrics) NamespaceRemoved(name string) {
	m.podsEvicted.DeletePartialMatch(prometheus.Labels{"namespace": name})
}

// PolicyLoaded records the policy that is now active.
func (m *Metrics) PolicyLoaded(hash string) {
	m.policy.Reset()
	m.policy.WithLabelValues(hash).Set(1)
	m.policyCurrent.Set(1)
}

// PolicyRejected records a failed reload, which stands until the next PolicyLoaded.
func (m *Metrics) PolicyRejected() {
	m.policyFailures.Inc()
	m.policyCurrent.Set(0)
}

// WebhookTook records one request to the webhook.
func (m *Metrics) WebhookTook(took time.Duration) { m.webhook.Observe(took.Seconds()) }

// SetState costs a few atomic stores.
func (m *Metrics) SetState(state State) {
	m.queued.Set(float64(state.Queued))
	m.waiting.Set(float64(state.Waiting))
	m.timers.Set(float64(state.Timers))
	m.inFlight.Set(float64(state.InFlight))
	m.detached.Set(float64(state.Detached))
	m.proposed.Set(float64(state.Proposed))
	m.reachable.Set(oneIf(state.WebhookReachable))
	m.synced.Set(oneIf(state.Synced))
	m.leading.Set(oneIf(state.Leading))
	if !state.Leading {
		m.brake.Set(0) // only the leader has a brake
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
