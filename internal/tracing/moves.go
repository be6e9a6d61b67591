package tracing

import (
	"cmp"
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/reseat/reseat/internal/decision"
)

// Moves turns the progress of one engine's moves into spans: one for the move, and below it one for each phase.
type Moves struct {
	tracer trace.Tracer
	open   map[decision.OwnerID]*spans
}

type spans struct{ move, phase trace.Span }

// NewMoves returns one that follows no move yet.
func NewMoves(provider trace.TracerProvider) *Moves {
	return &Moves{provider.Tracer("github.com/reseat/reseat"), map[decision.OwnerID]*spans{}}
}

// Progressed takes in a change of phase.
func (m *Moves) Progressed(p decision.Progress) {
	s := m.open[p.Move]
	switch {
	case p.Move == 0 || (s == nil && p.Phase.Ended()):
		return
	case s == nil:
		s = m.begin(&p)
	}
	if s.phase.End(trace.WithTimestamp(p.At)); !p.Phase.Ended() {
		s.phase = m.below(s.move, string(p.Phase), p.At)
		return
	}
	s.move.SetAttributes(attribute.Bool("reseat.helped", p.Phase == decision.PhaseSucceeded), attribute.Bool("reseat.surge", p.Verdict.Surge))
	if r := p.Replacement; r != nil {
		s.move.SetAttributes(attribute.String("reseat.replacement", r.Name), attribute.String("reseat.replacement.node", r.NodeName))
	}
	if p.Phase == decision.PhaseFailed {
		s.move.SetStatus(codes.Error, p.Message)
	}
	s.move.End(trace.WithTimestamp(p.At))
	delete(m.open, p.Move)
}

// begin dates the trace from when the event made the evaluation due.
func (m *Moves) begin(p *decision.Progress) *spans {
	due := cmp.Or(p.Due, p.At)
	_, move := m.tracer.Start(context.Background(), "Move", trace.WithTimestamp(due), trace.WithAttributes(
		attribute.String("k8s.namespace.name", p.Pod.Namespace), attribute.String("k8s.pod.name", p.Pod.Name), attribute.String("k8s.node.name", p.Pod.NodeName),
		attribute.String("reseat.workload", p.Pod.Workload.String()), attribute.String("reseat.profile", p.Strategy.Profile),
		attribute.String("reseat.strategy", p.Strategy.Name), attribute.String("reseat.trigger", string(p.Trigger)), attribute.String("reseat.reason", p.Reason),
		attribute.String("reseat.destination", p.Verdict.Destination), attribute.Bool("reseat.steered", p.Verdict.Steered),
		attribute.String("reseat.podmove", p.PodMove),
	))
	m.open[p.Move] = &spans{move, m.below(move, "Evaluating", due)}
	return m.open[p.Move]
}

func (m *Moves) below(move trace.Span, name string, at time.Time) trace.Span {
	_, span := m.tracer.Start(trace.ContextWithSpan(context.Background(), move), name, trace.WithTimestamp(at))
	return span
}

// Stop ends the spans of the moves that the next leader goes on with.
func (m *Moves) Stop() {
	for _, s := range m.open {
		s.phase.End()
		s.move.SetAttributes(attribute.Bool("reseat.unfinished", true))
		s.move.End()
	}
	clear(m.open)
}
