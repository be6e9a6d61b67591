package telemetry

import (
	"go.uber.org/zap"

	"github.com/reseat/reseat/internal/decision"
)

// Held implements decision.Observer. The first case stands for all in the log, and the rest are at the debug level.
func (r *Reporter) Held(hold decision.Hold) {
	for i := range hold.Cases {
		c, refusal := hold.Cases[i].Case, hold.Cases[i].Refusal
		message, level := "Pod not evicted", zap.DebugLevel
		if c.Pod == nil && c.Drain.For != nil {
			message = "No room made"
		} else if c.Pod == nil {
			message = "Node not emptied"
		}
		if !refusal.Routine {
			r.metrics.refusals.WithLabelValues(string(refusal.Check), c.Strategy.Name, c.Strategy.Profile).Inc()
			r.recordHold(c, refusal)
		}
		if i == 0 && !refusal.Routine && !refusal.Pacing {
			level = zap.InfoLevel
		}
		if line := r.log.Check(level, message); line != nil {
			count, target := zap.Skip(), zap.Skip()
			if i == 0 && len(hold.Cases) > 1 {
				count, target = zap.Int("count", len(hold.Cases)), zap.Stringer("target", hold.Target)
			}
			line.Write(caseFields(c, count, target, zap.String("check", string(refusal.Check)), zap.String("reason", refusal.Reason),
				optional("until", until(refusal)), flag("never", refusal.Never), optional("setting", refusal.Setting), optional("proposal", c.Reason))...)
		}
	}
}

// Progressed implements decision.Observer. Other lines tell of the moves that have started.
func (r *Reporter) Progressed(p decision.Progress) {
	switch {
	case p.Move != 0 || p.DryRun:
	case p.Phase == decision.PhaseFailed:
		r.log.Info("PodMove failed", zap.Stringer("podMove", p.Object), zap.String("reason", p.Message))
	case p.Phase == decision.PhaseWithdrawn:
		r.log.Debug("PodMove withdrawn", zap.Stringer("podMove", p.Object), zap.String("reason", p.Message))
	}
}
