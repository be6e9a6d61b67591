package telemetry

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/evict"
)

// record writes an Event about the case's pod, or a drain's node.
func (r *Reporter) record(c decision.Case, eventType, reason, action, note string) {
	switch {
	case r.events == nil || c.DryRun:
	case c.Pod != nil:
		pod := corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: c.Pod.Namespace, Name: c.Pod.Name, UID: c.Pod.UID}
		r.events.Record(pod, eventType, reason, action, note)
	case c.Drain != nil:
		// The kubelet gives a node's name as its UID, so kubectl describe looks for that too.
		node := corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: c.Drain.Node, UID: types.UID(c.Drain.Node)}
		r.events.Record(node, eventType, reason, action, note)
	}
}

func (r *Reporter) recordEviction(e decision.Eviction) {
	note := fmt.Sprintf("%s: %s", evictionFrom(e.Case), e.Reason)
	switch {
	case e.Verdict.Surge:
		note += "; its replacement is available already"
	case e.Verdict.Steered:
		note += "; its replacement is steered to " + e.Verdict.Destination
	case e.Verdict.Destination != "":
		note += "; its replacement is expected on " + e.Verdict.Destination
	}
	r.record(e.Case, corev1.EventTypeNormal, e.Strategy.Name, evict.ActionDescheduled, note)
	if e.Verdict.Downtime {
		r.record(e.Case, corev1.EventTypeWarning, evict.ReasonDowntime, evict.ActionDescheduled,
			"no other replica is available, so its workload is down until a replacement is Ready (setting: safety.allowDowntime)")
	}
}

func (r *Reporter) recordFailure(c decision.Case, reply decision.Reply) {
	r.record(c, corev1.EventTypeWarning, "EvictionFailed", evict.ActionDescheduled, fmt.Sprintf("%s failed: %s", evictionFrom(c), reply.Message))
}

// recordHold leaves out the time of the next try, which would make each repeat a new Event.
func (r *Reporter) recordHold(c decision.Case, refusal decision.Refusal) {
	note := fmt.Sprintf("%s is held by the %s check: %s", c.Strategy.Name, refusal.Check, refusal.Reason)
	if refusal.Setting != "" {
		note += " (setting: " + refusal.Setting + ")"
	}
	if c.Drain != nil && c.Drain.For != nil {
		c.Pod = c.Drain.For
		r.record(c, corev1.EventTypeNormal, "NoRoomMade", "Held", note)
		return
	}
	r.record(c, corev1.EventTypeNormal, "NotEvicted", "Held", note)
}

// evictionFrom begins a note as upstream does, for filters that match its words.
func evictionFrom(c decision.Case) string {
	return fmt.Sprintf("pod eviction from %s node by reseat", c.Pod.NodeName)
}
