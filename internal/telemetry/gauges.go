package telemetry

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/reseat/reseat/internal/decision"
)

// snapshotGauge is a gauge whose series are replaced all at once.
type snapshotGauge struct {
	description *prometheus.Desc
	series      atomic.Pointer[[]prometheus.Metric]
}

func newSnapshotGauge(registry *prometheus.Registry, name, help string, labels ...string) *snapshotGauge {
	g := &snapshotGauge{description: prometheus.NewDesc(name, help, labels, nil)}
	g.series.Store(new([]prometheus.Metric))
	registry.MustRegister(g)
	return g
}

// Describe implements prometheus.Collector, as Collect does.
func (g *snapshotGauge) Describe(out chan<- *prometheus.Desc) { out <- g.description }

func (g *snapshotGauge) Collect(out chan<- prometheus.Metric) {
	for _, metric := range *g.series.Load() {
		out <- metric
	}
}

// SetHeld replaces the counts of held pods.
func (m *Metrics) SetHeld(counts map[decision.HeldBy]int) {
	var series []prometheus.Metric
	for by, n := range counts {
		series = append(series, prometheus.MustNewConstMetric(m.held.description, prometheus.GaugeValue, float64(n), string(by.Check), by.Strategy.Name, by.Strategy.Profile))
	}
	m.held.series.Store(&series)
}

// SetMeasures replaces the strategies' measures.
func (m *Metrics) SetMeasures(totals map[decision.Strategy]float64) {
	var series []prometheus.Metric
	for s, total := range totals {
		series = append(series, prometheus.MustNewConstMetric(m.measures.description, prometheus.GaugeValue, total, s.Name, s.Profile))
	}
	m.measures.series.Store(&series)
}
