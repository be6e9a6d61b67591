package telemetry

import (
	"time"

	"go.uber.org/zap"

	"github.com/reseat/reseat/internal/decision"
)

// dryRunKey comes first in a line, so that nobody takes a pretence for an eviction.
const dryRunKey = "dryRun"

// optional leaves an empty value out of the line.
func optional(key, value string) zap.Field {
	if value == "" {
		return zap.Skip()
	}
	return zap.String(key, value)
}

// flag leaves a false value out of the line.
func flag(key string, set bool) zap.Field {
	if !set {
		return zap.Skip()
	}
	return zap.Bool(key, true)
}

func strategyFields(strategy decision.Strategy, more ...zap.Field) []zap.Field {
	return append([]zap.Field{zap.String("profile", strategy.Profile), zap.String("strategy", strategy.Name)}, more...)
}

func caseFields(c decision.Case, more ...zap.Field) []zap.Field {
	fields := []zap.Field{flag(dryRunKey, c.DryRun)}
	switch {
	case c.Pod != nil:
		fields = append(fields, zap.String("pod", c.Pod.Key()), zap.String("node", c.Pod.NodeName), zap.String("workload", c.Pod.Workload.String()))
	case c.Drain != nil && c.Drain.For != nil:
		fields = append(fields, zap.String("pod", c.Drain.For.Key()), optional("node", c.Drain.Node), zap.String("workload", c.Drain.For.Workload.String()))
	case c.Drain != nil:
		fields = append(fields, zap.String("node", c.Drain.Node))
	}
	fields = append(fields, strategyFields(c.Strategy, zap.String("trigger", string(c.Trigger)))...)
	return append(fields, more...)
}

// until is the refusal's words, else its time; empty when it waits for neither.
func until(refusal decision.Refusal) string {
	if refusal.Until != "" || refusal.Wait.Time.IsZero() {
		return refusal.Until
	}
	return timestamp(refusal.Wait.Time)
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
