package telemetry

import (
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/evict"
)

// Reporter turns the engine's decisions into log lines, metrics and Events.
type Reporter struct {
	log     *zap.Logger
	metrics *Metrics
	events  *evict.Recorder

	failureEvents atomic.Bool
	// taintDenied and surgeDenied are set once the missing permission has been logged.
	taintDenied, surgeDenied atomic.Bool
}

var _ decision.Observer = (*Reporter)(nil)

// NewReporter returns a Reporter. With nil for events, it writes none.
func NewReporter(log *zap.Logger, metrics *Metrics, events *evict.Recorder) *Reporter {
	return &Reporter{log: log, metrics: metrics, events: events}
}

// SetFailureEvents follows the policy's evictionFailureEventNotification.
func (r *Reporter) SetFailureEvents(on bool) { r.failureEvents.Store(on) }

// Evaluated implements decision.Observer.
func (r *Reporter) Evaluated(e decision.Evaluation) {
	r.log.Info("Evaluated", flag(dryRunKey, e.DryRun), zap.String("trigger", string(e.Trigger)), zap.String("target", e.Target), zap.Strings("strategies", e.Strategies),
		zap.Int("examined", e.Examined), zap.Int("evicted", e.Evicted), zap.Int("held", e.Held))
}

// Evicted implements decision.Observer.
func (r *Reporter) Evicted(e decision.Eviction) {
	r.log.Info("Evicted pod", caseFields(e.Case,
		zap.String("reason", e.Reason), zap.String("destination", e.Verdict.Destination), zap.Duration("latency", e.Latency),
		flag("downtime", e.Verdict.Downtime), flag("surge", e.Verdict.Surge), optional("noSurge", e.Verdict.NoSurge), flag("steered", e.Verdict.Steered),
		flag("background", e.Background), optional("note", e.Note), optional("caveat", e.Verdict.Caveat))...)
	if e.DryRun {
		r.countEviction(e.Case, "dry-run")
		return
	}
	if e.Background {
		r.countEviction(e.Case, "background")
	} else {
		r.countEviction(e.Case, "success")
	}
	r.metrics.reaction.Observe(e.Latency.Seconds())
	r.recordEviction(e)
}

func (r *Reporter) countEviction(c decision.Case, result string) {
	r.metrics.podsEvicted.WithLabelValues(result, c.Strategy.Name, c.Strategy.Profile, c.Pod.Namespace, c.Pod.NodeName).Inc()
}

// EvictionFailed implements decision.Observer.
func (r *Reporter) EvictionFailed(c decision.Case, reply decision.Reply) {
	level, retryAfter := zap.WarnLevel, zap.Skip()
	if reply.Result == decision.Gone || reply.Result == decision.BudgetClosed {
		level = zap.InfoLevel // a race that is lost now and then
	}
	if reply.RetryAfter > 0 {
		retryAfter = zap.Duration("retryAfter", reply.RetryAfter)
	}
	r.log.Log(level, "Eviction failed", caseFields(c, zap.String("result", string(reply.Result)), zap.String("error", reply.Message), retryAfter)...)
	r.countEviction(c, "error")
	r.metrics.evictionFailures.WithLabelValues(string(reply.Result)).Inc()
	if r.failureEvents.Load() && reply.Result != decision.Gone {
		r.recordFailure(c, reply)
	}
}

// Replaced implements decision.Observer.
func (r *Reporter) Replaced(o decision.Outcome) {
	r.log.Info("Pod replaced", append([]zap.Field{
		flag(dryRunKey, o.DryRun), zap.String("pod", o.Pod), optional("replacement", o.Replacement), zap.String("workload", o.Workload.String()),
		optional("from", o.From), zap.String("node", o.Node), zap.Bool("helped", o.Helped), zap.Bool("predicted", o.Predicted),
		zap.Bool("ready", o.Ready), zap.Duration("unreadyFor", o.UnreadyFor), flag("surge", o.Surge),
	}, strategyFields(o.Strategy)...)...)
	if o.DryRun {
		return
	}
	outcome := "futile"
	if o.Helped {
		outcome = "helped"
	}
	r.metrics.outcomes.WithLabelValues(outcome, o.Strategy.Name, o.Strategy.Profile).Inc()
	if o.Surge {
		r.metrics.surges.WithLabelValues(string(surgeCompleted)).Inc()
	} else if o.Ready {
		r.metrics.unready.Observe(o.UnreadyFor.Seconds())
	}
}

// BackedOff implements decision.Observer.
func (r *Reporter) BackedOff(b decision.Backoff) {
	message, scope, workload := "Strategy paused", "strategy", zap.Skip()
	if b.Workload != (cluster.Ref{}) {
		message, scope, workload = "Backing off", "workload", zap.String("workload", b.Workload.String())
	}
	r.log.Warn(message, strategyFields(b.Strategy, workload, zap.String("reason", b.Reason), zap.String("until", timestamp(b.Until)))...)
	r.metrics.backoffs.WithLabelValues(scope, b.Strategy.Name, b.Strategy.Profile).Inc()
}

// TaintFailed implements decision.Observer.
func (r *Reporter) TaintFailed(reply decision.Reply) {
	switch {
	case reply.Result != decision.Forbidden:
		r.log.Warn("Taint change failed", zap.String("node", reply.Node), zap.Bool("tainted", reply.Tainted),
			zap.String("result", string(reply.Result)), zap.String("error", reply.Message))
	case !r.taintDenied.Swap(true):
		r.log.Warn("Missing permission", zap.String("rule", `{apiGroups: [""], resources: [nodes], verbs: [get, patch]}`),
			zap.String("consequence", "consolidation makes only the moves that would help even without the taint "+cluster.ConsolidatingTaint),
			zap.String("error", reply.Message))
	}
}

// Braked implements decision.Observer.
func (r *Reporter) Braked(on bool, notReady, inService int) {
	message, level := "Outage brake released", zap.InfoLevel
	if on {
		message, level = "Outage brake engaged", zap.WarnLevel
	}
	r.log.Log(level, message, zap.Int("unreadyNodes", notReady), zap.Int("nodes", inService), zap.String("setting", "safety.maxUnreadyNodes"))
	r.metrics.brake.Set(oneIf(on))
}

// Signalled implements decision.Observer.
func (r *Reporter) Signalled(event cluster.Event) {
	r.metrics.events.WithLabelValues(string(event)).Inc()
}

// Timed implements decision.Observer.
func (r *Reporter) Timed(strategy decision.Strategy, took time.Duration) {
	r.metrics.evaluations.WithLabelValues(strategy.Name, strategy.Profile).Inc()
	r.metrics.strategyDuration.WithLabelValues(strategy.Name, strategy.Profile).Observe(took.Seconds())
}

// Panicked implements decision.Observer.
func (r *Reporter) Panicked(strategy decision.Strategy, target cluster.Target, cause string, stack []byte) {
	r.log.Error("Evaluation panicked", strategyFields(strategy,
		zap.String("target", target.String()), zap.String("error", cause), zap.ByteString("stack", stack))...)
	r.metrics.panics.Inc()
}
