package guard

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
)

// ripeness holds a proposal until the state behind it has lasted.
func (q *inquiry) ripeness() {
	if q.NotBefore.After(q.now) {
		q.refuse(decision.Refusal{
			Check: decision.CheckAfter, Setting: "the trigger's after",
			Reason: fmt.Sprintf("%s, but that may still pass; it counts from %s", q.Reason, clockTime(q.NotBefore)),
			Wait:   decision.Wait{Time: q.NotBefore, Topics: []decision.Topic{decision.Topic(q.nodeRef())}},
		})
	}
}

func (q *inquiry) pause() {
	refusal := decision.Refusal{Check: decision.CheckPaused, Until: "Reseat is resumed", Wait: decision.Wait{Line: Limit(decision.CheckPaused)}}
	switch {
	case q.strategy.Mode == policy.Paused:
		// Only a new policy ends this, and that evaluates everything.
		refusal.Reason, refusal.Setting, refusal.Wait = "the policy's mode is Paused", "safety.mode, or the profile's mode", decision.Wait{}
	case q.Paused:
		refusal.Reason, refusal.Setting = `the policy ConfigMap is annotated reseat/paused: "true"`, "remove the annotation"
	default:
		return
	}
	q.refuse(refusal)
}

// brakeMinimum keeps one or two failed nodes from stopping a small cluster.
const brakeMinimum = 3

// Braked reports whether so many nodes are down that evictions could only make it worse.
func (g *Guard) Braked() bool {
	notReady, inService := g.Cluster.Outage()
	return notReady >= brakeMinimum && notReady > scaled(g.Policy.Safety.MaxUnreadyNodes, inService, false)
}

// scaled resolves a count or a percentage. The policy has checked it, and an error would give zero.
func scaled(value intstr.IntOrString, total int, roundUp bool) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(&value, total, roundUp)
	return n
}

func (q *inquiry) brake() {
	if !q.Braked() {
		return
	}
	notReady, inService := q.Cluster.Outage()
	q.refuse(decision.Refusal{
		Check: decision.CheckBrake, Setting: "safety.maxUnreadyNodes", Until: "enough nodes are Ready again",
		Reason: fmt.Sprintf("the outage brake is on: %d of %d nodes are unready and hold pods, more than %s",
			notReady, inService, q.Policy.Safety.MaxUnreadyNodes.String()),
		Wait: decision.Wait{Line: Limit(decision.CheckBrake)},
	})
}

func (q *inquiry) windows() {
	var next *policy.Window
	var opens time.Time
	for i, window := range q.Policy.Safety.Windows {
		if len(window.Strategies) > 0 && !slices.Contains(window.Strategies, q.strategy.ID.Name) {
			continue
		}
		// The first start after one duration ago is either a window that is open or the next one.
		start := window.Schedule.Next(q.now.Add(-window.Duration))
		if !start.IsZero() && !start.After(q.now) {
			return
		}
		if next == nil || (!start.IsZero() && start.Before(opens)) {
			next, opens = &q.Policy.Safety.Windows[i], start
		}
	}
	if next == nil {
		return
	}
	line := Limit(decision.CheckWindow)
	line.Namespace = q.strategy.ID.Name
	q.refuse(decision.Refusal{
		Check: decision.CheckWindow, Setting: "safety.windows",
		Reason: fmt.Sprintf("no maintenance window is open; the next (%s) opens at %s", next.Spec, clockTime(opens)),
		Wait:   decision.Wait{Line: line, Time: opens},
	})
}
