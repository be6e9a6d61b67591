package telemetry

import (
	"fmt"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/evict"
)

// surgeCompleted is counted with the outcome, since a drain may evict the old pod before Reseat does.
const surgeCompleted decision.SurgeStep = "Completed"

// Surging implements decision.Observer.
func (r *Reporter) Surging(s decision.Surge) {
	switch s.Step {
	case decision.SurgeDetached:
		r.surgeDenied.Store(false)
		r.log.Info("Pod detached", caseFields(s.Case, zap.String("reason", s.Reason), zap.String("destination", s.Verdict.Destination),
			zap.Duration("latency", s.Latency), flag("steered", s.Verdict.Steered), optional("caveat", s.Verdict.Caveat))...)
		r.record(s.Case, corev1.EventTypeNormal, "Surging", evict.ActionDescheduled,
			fmt.Sprintf("detached from its ReplicaSet, to serve until its replacement is available; %s: %s", s.Strategy.Name, s.Reason))
	case decision.SurgeResumed:
		r.log.Info("Surge resumed", caseFields(s.Case, zap.String("reason", s.Reason))...)
	case decision.SurgeRolledBack:
		r.log.Warn("Surge rolled back", caseFields(s.Case, zap.String("reason", s.Cause))...)
		r.record(s.Case, corev1.EventTypeWarning, "SurgeRolledBack", evict.ActionDescheduled, "its surge is rolled back: "+s.Cause)
	case decision.SurgeDetachFailed:
		r.detachFailed(s)
	case decision.SurgeAttachFailed:
		r.log.Error("Cannot attach pod", caseFields(s.Case, zap.String("result", string(s.Result)), zap.String("error", s.Cause))...)
		r.record(s.Case, corev1.EventTypeWarning, "AttachFailed", evict.ActionDescheduled, "it stays detached, and Reseat keeps trying: "+s.Cause)
	}
	if !s.DryRun {
		r.metrics.surges.WithLabelValues(string(s.Step)).Inc()
	}
}

func (r *Reporter) detachFailed(s decision.Surge) {
	switch {
	case s.Result != decision.Forbidden:
		r.log.Warn("Detach failed", caseFields(s.Case, zap.String("result", string(s.Result)), zap.String("error", s.Cause))...)
	case !r.surgeDenied.Swap(true):
		r.log.Warn("Missing permission", zap.String("rule", `{apiGroups: [""], resources: [pods], verbs: [patch]}`),
			zap.String("consequence", "no pod surges, as with moves.surge: Never; the chart's permissions.surge grants it"), zap.String("error", s.Cause))
	}
}
