package cluster

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
)

// SetEvicting takes a pod out of the settled view, or puts it back.
func (c *Cluster) SetEvicting(pod *Pod, evicting bool) { c.setMark(c.evicting, pod, evicting) }

func (c *Cluster) setMark(marked map[types.UID]struct{}, pod *Pod, on bool) {
	current := c.Current(pod)
	if current == nil {
		return
	}
	if on {
		marked[pod.UID] = struct{}{}
	} else {
		delete(marked, pod.UID)
	}
	c.putPod(current, time.Time{})
}

// Reserve holds room on a node for the pod's replacement, until Unreserve.
func (c *Cluster) Reserve(pod *Pod, node string) *Pod {
	reserved := reservationFor(pod, node)
	c.swap(nil, reserved)
	c.record(Change{New: reserved})
	return reserved
}

// Assume says which pending pod a reservation stands for, so that its room is not counted twice.
// With nil, it stands for none.
func (c *Cluster) Assume(reserved, pending *Pod) {
	if pending == nil {
		delete(c.assumed, reserved)
	} else {
		c.assumed[reserved] = pending.UID
	}
}

// Assumed reports whether room is reserved for a pending pod.
func (c *Cluster) Assumed(pending *Pod) bool {
	for _, uid := range c.assumed {
		if uid == pending.UID {
			return true
		}
	}
	return false
}

// Unreserve releases what Reserve returned.
func (c *Cluster) Unreserve(reserved *Pod) {
	delete(c.assumed, reserved)
	c.swap(reserved, nil)
	c.record(Change{Old: reserved})
}

func reservationFor(pod *Pod, node string) *Pod {
	reserved := pod.Successor("reserved-"+pod.UID, node)
	reserved.Reserved = true
	return reserved
}

// WhatIf changes the model for the length of a prediction. It records no changes.
type WhatIf struct {
	cluster *Cluster
	undo    []func()
}

// WhatIf starts a what-if. The caller must Undo it.
func (c *Cluster) WhatIf() *WhatIf { return &WhatIf{cluster: c} }

// Undo restores the model.
func (w *WhatIf) Undo() {
	for i := len(w.undo) - 1; i >= 0; i-- {
		w.undo[i]()
	}
	w.undo = nil
}

func (w *WhatIf) swap(old, pod *Pod) *Pod {
	w.cluster.swap(old, pod)
	w.undo = append(w.undo, func() { w.cluster.swap(pod, old) })
	return pod
}

// Evict supposes that the pod is terminating, and returns it as such.
func (w *WhatIf) Evict(pod *Pod) *Pod {
	return w.swap(pod, pod.With(func(p *Pod) { p.Evicting = true }))
}

// Vacate supposes that the pod is gone.
func (w *WhatIf) Vacate(pod *Pod) {
	w.swap(pod, pod.With(func(p *Pod) { p.Evicting, p.Surging, p.vacated = true, false, true }))
}

// Reserve supposes that a pod like the given one is on the node.
func (w *WhatIf) Reserve(pod *Pod, node string) { w.swap(nil, reservationFor(pod, node)) }
