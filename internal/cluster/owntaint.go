package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// The keys of Reseat's own taints. Both are PreferNoSchedule, so a pod that fits nowhere else still gets the node.
const (
	// ConsolidatingTaint is on a node that all pods are to leave.
	ConsolidatingTaint = "reseat/consolidating"
	// MakingRoomTaint is on a node that only some are to leave.
	MakingRoomTaint = "reseat/making-room"
)

// IsOwnTaint reports whether a taint is one that Reseat sets.
func IsOwnTaint(taint corev1.Taint) bool {
	return taint.Key == ConsolidatingTaint || taint.Key == MakingRoomTaint
}

// OwnTaint returns Reseat's taint, or nil.
func (n *Node) OwnTaint() *Taint {
	return n.FindTaint(func(t *Taint) bool { return IsOwnTaint(t.Taint) })
}

// SetOwnTaint gives a copy that With made this one of Reseat's taints or, with no key, none.
func (n *Node) SetOwnTaint(key string) {
	n.Taints = slices.DeleteFunc(n.Taints, func(t Taint) bool { return IsOwnTaint(t.Taint) })
	if key != "" {
		n.Taints = append(n.Taints, Taint{Taint: corev1.Taint{Key: key, Effect: corev1.TaintEffectPreferNoSchedule}})
	}
}

// Closing returns the key of the taint that the node has from Reseat or would have with permission, or nothing.
func (n *Node) Closing() string {
	if n.PlanTaint != "" {
		return n.PlanTaint
	}
	if taint := n.OwnTaint(); taint != nil {
		return taint.Key
	}
	return ""
}

// Consolidating reports whether Reseat is to empty the node or has emptied it.
func (n *Node) Consolidating() bool { return n.Closing() == ConsolidatingTaint }

// SetPlanTaint marks a node with the taint that its plan calls for or, with no key, ends that.
func (c *Cluster) SetPlanTaint(name, key string) {
	if info := c.Node(name); info != nil && info.PlanTaint != key {
		c.replaceNode(info.Node, info.With(func(n *Node) { n.PlanTaint = key }))
	}
}

// Close supposes that the node has a plan, with or without its taint. With no key, it supposes that it has none.
func (w *WhatIf) Close(info *NodeInfo, key string, tainted bool) {
	old := info.Node
	w.cluster.setInfo(info, old.With(func(n *Node) {
		if n.PlanTaint = key; tainted {
			n.SetOwnTaint(key)
		} else {
			n.SetOwnTaint("")
		}
	}))
	w.undo = append(w.undo, func() { w.cluster.setInfo(info, old) })
}
