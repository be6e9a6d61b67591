package telemetry

import (
	"go.uber.org/zap"

	"github.com/reseat/reseat/internal/decision"
)

// Steered implements decision.Observer. A hit needs no line of its own: "Pod replaced" has it.
func (r *Reporter) Steered(s decision.Steering) {
	result := "hit"
	if s.Miss != "" {
		result = "miss"
		r.log.Warn("Steering missed", caseFields(s.Case, zap.String("replacement", s.Replacement), zap.String("destination", s.Destination),
			zap.String("landed", s.Node), zap.String("reason", s.Miss))...)
	}
	if !s.SuspendedUntil.IsZero() {
		r.log.Warn("Steering suspended", zap.String("reason", "several replacements in a row missed their node"),
			zap.String("until", timestamp(s.SuspendedUntil)), flag("dryRun", s.DryRun))
	}
	if !s.DryRun {
		r.metrics.steerings.WithLabelValues(result).Inc()
	}
}
