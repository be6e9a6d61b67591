package controller

import (
	"maps"
	"net/http"
	"time"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/engine"
)

const (
	// scrapePatience is how long a scrape waits for fresh gauges, before it takes the last ones.
	scrapePatience = time.Second
	// measuringRest times the work of one measurement must pass before the next, however often anyone scrapes.
	measuringRest = 200
)

// gauges is the work that scrapes have asked for. Without a scrape, nothing is counted.
type gauges struct {
	// measurement is nil between two. waiting holds the scrapes that wait for it.
	measurement *engine.Measurement
	waiting     []chan struct{}
	took        time.Duration
	restsUntil  time.Time
}

// MetricsHandler serves the metrics, once the loop has brought the gauges up to date.
func (c *Controller) MetricsHandler() http.Handler {
	metrics := c.Metrics.Handler()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fresh, late := make(chan struct{}), time.After(scrapePatience)
		select {
		case c.scrapes <- fresh:
			select {
			case <-fresh:
			case <-late:
			}
		case <-late:
		}
		metrics.ServeHTTP(w, r)
	})
}

func (c *Controller) scraped(fresh chan struct{}) {
	t, held := c.term, map[decision.HeldBy]int{}
	if t == nil {
		c.Metrics.SetHeld(nil)
		c.Metrics.SetMeasures(nil)
		close(fresh)
		return
	}
	if g := &t.gauges; g.measurement == nil && !g.restsUntil.After(time.Now()) {
		began := time.Now()
		for _, e := range t.engines() {
			maps.Copy(held, e.HeldPods())
		}
		c.Metrics.SetHeld(held)
		if g.took = time.Since(began); t.engine != nil {
			g.measurement = t.engine.Measure()
		}
	}
	if t.gauges.measurement == nil || !c.deciding() {
		close(fresh)
		return
	}
	t.gauges.waiting = append(t.gauges.waiting, fresh)
}

// measure does a little of a measurement, and reports whether there was any.
func (c *Controller) measure() bool {
	g := &c.term.gauges
	if g.measurement == nil {
		return false
	}
	began := time.Now()
	more := g.measurement.Step()
	if g.took += time.Since(began); more {
		return true
	}
	c.Metrics.SetMeasures(g.measurement.Totals)
	for _, fresh := range g.waiting {
		close(fresh)
	}
	*g = gauges{restsUntil: time.Now().Add(measuringRest * g.took)}
	return false
}
