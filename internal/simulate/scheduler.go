package simulate

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/placement"
)

// queue is the scheduler's: the pods that found no node.
type queue struct {
	own []*cluster.Pod
	// real holds the real cluster's. There may be thousands, so they are tried only on the nodes in changed.
	real     map[types.UID]*cluster.Pod
	changed  map[string]bool
	retrying bool
	// hopeless holds the templates that have found no node since anything last changed on one.
	hopeless map[*cluster.Template]bool
}

func newQueue() queue {
	return queue{real: map[types.UID]*cluster.Pod{}, changed: map[string]bool{}, hopeless: map[*cluster.Template]bool{}}
}

// adopt takes over a real pod that is unschedulable by the filters too. Of any other, the real scheduler knows more.
func (f *FakeCluster) adopt(pod *cluster.Pod, fitsNowhere map[*cluster.Template]bool) {
	if !pod.Live() || !pod.Unschedulable() || f.placer.OtherScheduler(pod.Template) {
		delete(f.queue.real, pod.UID)
		return
	}
	nowhere, known := fitsNowhere[pod.Template]
	if f.queue.real[pod.UID] == nil && (!known || pod.NodeBound()) {
		nowhere = f.placer.PreFilterPending(pod).Unknown == "" && f.choose(pod, "") == ""
		fitsNowhere[pod.Template] = nowhere
	}
	if nowhere {
		f.queue.real[pod.UID] = pod
	}
}

// nodeOf names the node that an update is about, or whose pod it removes or changes.
func (f *FakeCluster) nodeOf(update cluster.Update) string {
	var ref cluster.Ref
	switch u := update.(type) {
	case cluster.Deleted:
		ref = u.Object
	case cluster.Object:
		ref = u.Ref()
	}
	if ref.Kind == cluster.KindNode {
		return ref.Name
	}
	if pod := f.objects.Pod(ref.Namespace, ref.Name); pod != nil && ref.Kind == cluster.KindPod {
		return pod.NodeName
	}
	return ""
}

// requeue has the pods that found no node tried again after a change.
func (f *FakeCluster) requeue(node string) {
	q := &f.queue
	if node != "" && len(q.real) > 0 {
		q.changed[node] = true
	}
	if len(q.own)+len(q.changed) == 0 || q.retrying || !f.objects.HasChanges() {
		return
	}
	q.retrying = true
	f.after(f.Bind, func() {
		pods := slices.Concat(q.own, f.worthTrying())
		q.own, q.retrying = nil, false
		clear(q.changed)
		slices.SortStableFunc(pods, placement.QueueOrder)
		for _, pod := range pods {
			f.schedule(pod, "")
		}
	})
}

// worthTrying returns the real pods that a node which has changed might now fit.
func (f *FakeCluster) worthTrying() (pods []*cluster.Pod) {
	if len(f.queue.real) > len(f.objects.PodsOn("")) {
		maps.DeleteFunc(f.queue.real, func(_ types.UID, pod *cluster.Pod) bool { return f.objects.Current(pod) == nil })
	}
	var changed []*cluster.NodeInfo
	for name := range f.queue.changed {
		if node := f.objects.Node(name); node != nil {
			changed = append(changed, node)
		}
	}
	if len(changed) == 0 {
		return nil
	}
	hasHope := cluster.ByTemplate(func(t *cluster.Template) bool {
		return slices.ContainsFunc(changed, func(node *cluster.NodeInfo) bool { return placement.MayFit(t, node) }) && !f.placer.StillUnschedulable(t)
	})
	for _, waiting := range f.objects.PodsOn("") {
		if !hasHope(waiting) {
			continue
		}
		pod := f.queue.real[waiting.UID]
		if pod != nil && slices.ContainsFunc(changed, func(node *cluster.NodeInfo) bool { return f.placer.Fits(pod, node) }) {
			pods = append(pods, pod)
		} else if pod != nil && placement.CanRemember(pod.Template) && !f.placer.StillUnschedulable(pod.Template) {
			f.placer.PreFilterPending(pod).Choices(pod) // so that the placer remembers it again
		}
	}
	return pods
}

func (f *FakeCluster) schedule(pod *cluster.Pod, destination string) {
	if pod = f.objects.Current(pod); pod == nil || !pod.Live() {
		return
	}
	switch node, adopted := f.find(pod, destination), f.queue.real[pod.UID] != nil; {
	case node != "":
		if delete(f.queue.real, pod.UID); adopted {
			f.standIn(pod, pod)
		}
		f.bind(pod, node)
	case !adopted:
		if !pod.Unschedulable() {
			f.change(pod, func(p *cluster.Pod) {
				p.Conditions = []cluster.Condition{{State: cluster.NoNodeFound, Since: cluster.StampOf(f.clock.Now())}}
			})
		}
		f.queue.own = append(f.queue.own, pod)
	}
}

// find returns the pod's node, which it may have freed by preemption, or nothing.
func (f *FakeCluster) find(pod *cluster.Pod, destination string) string {
	if pod.NodeName != "" || f.queue.hopeless[pod.Template] {
		return pod.NodeName
	}
	node := f.choose(pod, destination)
	if node == "" && f.Preempted != nil && pod.Priority > f.lowestPriority {
		node = f.preempt(pod)
	}
	if node == "" && !pod.NodeBound() && !f.objects.UsesDevices(pod.Template) { // those have a node or claims of their own
		f.queue.hopeless[pod.Template] = true
	}
	return node
}

// preempt has the victims gone at once, since the scheduler keeps their room for the pod.
func (f *FakeCluster) preempt(pod *cluster.Pod) string {
	node, victims := f.placer.Preempt(pod)
	for _, victim := range victims {
		f.Preempted(victim, pod)
		f.Apply(cluster.Deleted{Object: victim.Ref()})
		f.replace(victim, "")
	}
	return node
}

func (f *FakeCluster) choose(pod *cluster.Pod, destination string) string {
	if own := f.objects.Node(pod.Detail.Nominated); pod.NodeBound() && pod.NodeName == "" {
		if own == nil || !f.placer.Fits(pod, own) {
			return ""
		}
		return own.Name
	}
	if f.placer.StillUnschedulable(pod.Template) {
		return ""
	}
	cycle := f.placer.PreFilterPending(pod)
	if node := f.objects.Node(destination); f.Pick == nil && node != nil && cycle.Fits(node) {
		return destination
	}
	best := cycle.Choices(pod)
	switch {
	case len(best) == 0:
		return ""
	case f.Pick != nil:
		return f.Pick(pod, slices.Clone(best))
	}
	return best[0].Name
}
