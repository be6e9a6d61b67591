package policy

import (
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/internal/cluster"
)

type triggerEntry struct {
	Event        cluster.Event  `json:"event"`
	After        *time.Duration `json:"after"`
	Enabled      *bool          `json:"enabled"`
	NodeSelector string         `json:"nodeSelector"`
	Taints       []string       `json:"taints"`
	Strategies   []string       `json:"strategies"`
}

func readTriggers(r *report, at *node, entries []triggerEntry) []Trigger {
	if !checkLength(r, at) {
		return nil
	}
	var triggers []Trigger
	for i := range entries {
		triggers = append(triggers, entries[i].read(r, at.item(i)))
	}
	return triggers
}

func (e *triggerEntry) read(r *report, at *node) Trigger {
	trigger := Trigger{Event: e.Event, Taints: e.Taints, Strategies: e.Strategies, After: e.After, Disabled: !ptr.Deref(e.Enabled, true)}
	if oneOf(r, at.get("event"), e.Event, cluster.Events()...) && e.Event != cluster.TaintChanged && len(e.Taints) > 0 {
		r.fail(at.get("taints"), "applies only to event %s", cluster.TaintChanged)
	}
	checkLength(r, at.get("taints"))
	for i, pattern := range e.Taints {
		if key, _, _ := strings.Cut(pattern, "="); key == "" || strings.ContainsAny(pattern, ": ,") {
			r.fail(at.get("taints").item(i), "%s matches no taint; write key or key=value, with * for any text and with no effect", quote(pattern))
		}
	}
	if selector := parseSelector(r, Error, at.get("nodeSelector"), e.NodeSelector); !selector.Empty() {
		trigger.NodeSelector = selector
	}
	checkStrategyNames(r, at.get("strategies"), e.Strategies)
	if e.After != nil {
		checkDuration(r, at.get("after"), *e.After, 0)
		if trigger.Disabled {
			r.warn(at.get("after"), "has no effect with enabled: false")
		}
	}
	return trigger
}

type queueBlock struct {
	EvaluationsPerSecond float64       `json:"evaluationsPerSecond"`
	Burst                int32         `json:"burst"`
	MaxKeyDelay          time.Duration `json:"maxKeyDelay"`
}

func defaultQueue() queueBlock {
	return queueBlock{EvaluationsPerSecond: 500, Burst: 1000, MaxKeyDelay: 5 * time.Second}
}

func (b *queueBlock) read(r *report, at *node) Queue {
	checkRate(r, at.get("evaluationsPerSecond"), b.EvaluationsPerSecond)
	checkCount(r, at.get("burst"), b.Burst, 1)
	checkDuration(r, at.get("maxKeyDelay"), b.MaxKeyDelay, time.Millisecond)
	return Queue{EvaluationsPerSecond: b.EvaluationsPerSecond, Burst: int(b.Burst), MaxKeyDelay: b.MaxKeyDelay}
}
