package controller

import (
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/tracing"
)

// podMoveQPS keeps the records of a large plan from crowding the API server while it evicts.
const podMoveQPS = 50

func newPodMoveClient(config *rest.Config) (podmove.Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = podMoveQPS, podMoveQPS
	return podmove.NewClient(config)
}

// keepPodMoves follows and writes the PodMoves for as long as the term lasts, and returns an observer that feeds them and the traces.
func (c *Controller) keepPodMoves(t *term, next decision.Observer) decision.Observer {
	t.podMoves, t.podMoveChanges = podmove.NewWriter(c.podMoves, c.Log, clock.RealClock{}), make(chan decision.PodMoveChange)
	t.podMoves.SetHistory(c.policy.History)
	c.helpers.Go(func() { t.podMoves.Run(t.ctx, t.podMoveChanges) })
	if c.Traces != nil {
		t.traces = tracing.NewMoves(c.Traces)
	}
	return recording{next, t}
}

// recording passes on each move's progress.
type recording struct {
	decision.Observer
	term *term
}

func (r recording) Progressed(p decision.Progress) {
	r.Observer.Progressed(p)
	if r.term.podMoves.Record(p); r.term.traces != nil {
		r.term.traces.Progressed(p)
	}
}
