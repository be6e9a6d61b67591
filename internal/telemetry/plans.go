package telemetry

import (
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/decision"
)

// planStep is how a step of a plan reads in the log, and its reason in an Event.
type planStep struct{ message, reason string }

var (
	consolidationSteps = map[decision.ConsolidationStep]planStep{
		decision.ConsolidationQueued:  {"Node queued", "ConsolidationQueued"},
		decision.ConsolidationStarted: {"Consolidating node", "Consolidating"},
		decision.ConsolidationEmptied: {"Node emptied", "Emptied"},
		decision.ConsolidationCleared: {"Node cleared", "Cleared"},
		decision.ConsolidationLifted:  {"Consolidation lifted", "ConsolidationLifted"},
	}
	roomSteps = map[decision.ConsolidationStep]planStep{
		decision.ConsolidationStarted: {"Making room", "MakingRoom"},
		decision.ConsolidationCleared: {"Room made", "RoomMade"},
		decision.ConsolidationLifted:  {"Room given up", "RoomGivenUp"},
	}
)

// Consolidating implements decision.Observer.
func (r *Reporter) Consolidating(c decision.Consolidation) {
	step, counter, fields := consolidationSteps[c.Step], r.metrics.steps, []zap.Field{zap.String("node", c.Node)}
	if c.For != nil {
		step, counter, fields = roomSteps[c.Step], r.metrics.rooms, append(fields, zap.String("pod", c.For.Key()))
	}
	r.log.Info(step.message, append([]zap.Field{flag(dryRunKey, c.DryRun)}, strategyFields(c.Strategy, append(fields, optional("reason", c.Reason), flag("futile", c.Futile))...)...)...)
	if c.DryRun {
		return
	}
	counter.WithLabelValues(string(c.Step)).Inc()
	eventType := corev1.EventTypeNormal
	if c.Futile {
		eventType = corev1.EventTypeWarning
		r.metrics.outcomes.WithLabelValues("futile", c.Strategy.Name, c.Strategy.Profile).Inc()
	}
	about := []decision.Proposal{{Drain: &decision.Drain{Node: c.Node}}}
	if c.For != nil {
		about = append(about, decision.Proposal{Pod: c.For})
	}
	for _, subject := range about {
		r.record(decision.Case{Proposal: subject}, eventType, step.reason, "Drain", c.Strategy.Name+": "+c.Reason)
	}
}
