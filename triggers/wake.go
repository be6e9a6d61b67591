package triggers

import (
	"maps"
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/placement"
)

// Wake has the keys that wait for a topic evaluated at once, and opens its line.
func (d *Dispatcher) Wake(topic decision.Topic) {
	d.waiting.openLine(topic)
	for _, p := range d.waiting.takeTopic(topic) {
		d.waiting.unpark(p.key)
		d.queue.add(p.key, p.woken(d.now()))
	}
}

// recheck is Wake for a change that only may matter. Such keys go behind all other work.
func (d *Dispatcher) recheck(keys []*parked) {
	for _, p := range keys {
		d.waiting.unpark(p.key)
		d.rechecks.add(p.key, p.woken(d.now()))
	}
}

func (d *Dispatcher) recheckTopic(kind cluster.Kind, namespace string) {
	d.recheck(d.waiting.takeTopic(decision.Topic{Kind: kind, Namespace: namespace}))
}

func (d *Dispatcher) recheckRooms(matters func(*cluster.Template) bool) {
	var keys []*parked
	for _, r := range d.waiting.rooms {
		if matters(r.template) {
			keys = append(keys, r.keys...)
		}
	}
	d.recheck(keys)
}

// recheckDevices goes to every node's waiters, since a device need not belong to one node.
func (d *Dispatcher) recheckDevices() {
	d.recheckTopic(decision.TopicDevices, "")
	d.recheckScores()
	d.recheckRooms((*cluster.Template).MayUseDevices)
}

func (d *Dispatcher) fireWaits(now time.Time) {
	w := &d.waiting
	for p, ok := w.times.Due(now); ok; p, ok = w.times.Due(now) {
		w.unpark(p.key)
		d.queue.add(p.key, p.woken(now))
	}
	for topic, ok := w.lineTimes.Due(now); ok; topic, ok = w.lineTimes.Due(now) {
		w.openLine(topic)
	}
}

func (d *Dispatcher) wakeFor(change cluster.Change) {
	if len(d.waiting.parked) == 0 {
		return
	}
	ref := change.Ref()
	d.Wake(decision.Topic(ref))
	switch ref.Kind {
	case cluster.KindPod:
		d.wakeForPod(change.Pods())
	case cluster.KindNode:
		d.recheckScores()
		d.recheckRooms(d.dependsOnDomains)
		if old, node := change.Nodes(); old == nil || node == nil || old.Lost() != node.Lost() { // its pods start or stop serving
			d.recheckTopic(cluster.KindNode, "")
		}
		d.rechecks.open(ref.Name, len(d.waiting.rooms))
	case cluster.KindBudget:
		d.Wake(decision.Topic{Kind: ref.Kind, Namespace: ref.Namespace})
	case cluster.KindUsage:
		d.recheckScores()
	case cluster.KindResourceClaim, cluster.KindClaimTemplate, cluster.KindResourceSlice, cluster.KindDeviceClass, cluster.KindDeviceTaintRule:
		d.recheckDevices()
	case cluster.KindUnreadable:
		d.recheck(slices.SortedFunc(maps.Values(d.waiting.parked), func(a, b *parked) int { return a.waitingSince.Compare(b.waitingSince) }))
	default:
		d.recheckTopic(ref.Kind, ref.Namespace)
	}
}

// dependsOnDomains reports whether a change to one node can make another fit the template.
func (d *Dispatcher) dependsOnDomains(t *cluster.Template) bool {
	if len(t.Spread)+len(t.Terms)+len(d.options.Policy.Scheduler.DefaultConstraints) > 0 {
		return true
	}
	for range d.options.Cluster.TermsSelecting(t) {
		return true
	}
	return false
}

// shifts reports whether a pod's change matters to where other pods go.
func shifts(old, pod *cluster.Pod) bool {
	if old == nil || pod == nil {
		return true
	}
	return old.Template != pod.Template || old.NodeName != pod.NodeName || old.Room() != pod.Room() ||
		old.HoldsRoom() != pod.HoldsRoom() || old.Leaving() != pod.Leaving() || !old.Detail.Answers.Same(pod.Detail.Answers)
}

func (d *Dispatcher) wakeForPod(old, pod *cluster.Pod) {
	shifted := shifts(old, pod)
	for _, side := range []*cluster.Pod{old, pod} {
		if side == nil {
			continue
		}
		if shifted || old.Ready != pod.Ready || old.Terminating != pod.Terminating || old.Live() != pod.Live() {
			d.Wake(decision.Topic(side.Workload))
		}
		if shifted {
			d.noteShift(side)
		}
		if side.NodeName == "" {
			d.recheckTopic(decision.TopicPending, "")
		} else if shifted {
			d.recheckRooms(func(t *cluster.Template) bool { return placement.Related(d.options.Cluster, t, side.Template) })
		}
	}
	if pod != nil && pod.Serving() && (old == nil || !old.Serving() || shifted) {
		d.Wake(decision.Topic{Kind: decision.TopicReadiness, Namespace: pod.Namespace})
	}
	if !shifted {
		return
	}
	d.recheckTopic(decision.TopicScores, "")
	if old != nil && old.HoldsRoom() && (pod == nil || !pod.HoldsRoom() || old.Room() != pod.Room()) {
		d.rechecks.open(old.NodeName, len(d.waiting.rooms))
		if d.options.Cluster.UsesDevices(old.Template) { // its devices are free before its claims say so, and a reservation has no claims
			d.recheckDevices()
		}
	}
}
