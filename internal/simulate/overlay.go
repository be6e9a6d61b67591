package simulate

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
)

// overlay is where the FakeCluster differs from the real cluster that it mirrors.
type overlay struct {
	// hidden maps each real pod that the FakeCluster has evicted to the pod that now stands in for it, if any.
	hidden map[types.UID]*cluster.Pod
	// origin maps a stand-in back to that real pod.
	origin map[types.UID]types.UID
	// taints holds the key of each node's taint, or nothing for one that was lifted.
	taints map[string]string
}

func newOverlay() overlay {
	return overlay{hidden: map[types.UID]*cluster.Pod{}, origin: map[types.UID]types.UID{}, taints: map[string]string{}}
}

func (o *overlay) hide(pod *cluster.Pod) {
	if _, simulated := o.origin[pod.UID]; !simulated {
		o.hidden[pod.UID] = nil
	}
}

func (o *overlay) standIn(old, replacement *cluster.Pod) {
	origin, simulated := o.origin[old.UID]
	if delete(o.origin, old.UID); !simulated {
		origin = old.UID
	}
	o.hidden[origin], o.origin[replacement.UID] = replacement, origin
}

// restore undoes standIn, for a surge that was rolled back.
func (o *overlay) restore(old, replacement *cluster.Pod) {
	switch origin, simulated := o.origin[replacement.UID]; {
	case simulated && origin == old.UID:
		delete(o.origin, replacement.UID)
		delete(o.hidden, origin)
	case simulated:
		o.standIn(replacement, old)
	}
}

// Mirror takes in a change of the real cluster. A pod that the FakeCluster has evicted
// stays evicted, so that it is reported once, until the real pod leaves too. So does one that it has placed, until the real one is.
func (f *FakeCluster) Mirror(change cluster.Change) {
	if old, pod := change.Pods(); old != nil {
		if standIn, hidden := f.hidden[old.UID]; hidden {
			if pod != nil && !pod.Terminating && (old.NodeName != "" || pod.NodeName == "" || standIn == nil || standIn.UID != pod.UID) {
				return
			}
			delete(f.hidden, old.UID)
			if standIn != nil {
				delete(f.origin, standIn.UID)
				if f.objects.Current(standIn) != nil {
					f.Apply(cluster.Deleted{Object: standIn.Ref()})
				}
			}
		}
	}
	ref := change.Ref()
	_, node := change.Nodes()
	switch key, simulated := f.taints[ref.Name]; {
	case change.New == nil:
		if ref.Kind == cluster.KindNode {
			delete(f.taints, ref.Name)
		}
		f.Apply(cluster.Deleted{Object: ref})
	case node != nil && simulated:
		f.Apply(node.With(func(n *cluster.Node) { n.SetOwnTaint(key) }))
	default:
		f.Apply(change.New)
	}
	if _, pod := change.Pods(); pod != nil {
		f.adopt(pod, map[*cluster.Template]bool{})
	}
}
