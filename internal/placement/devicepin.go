package placement

import (
	"fmt"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
)

// DevicePin says how a named claim ties a pod to its own node, however many devices were free elsewhere.
func (cycle *CycleState) DevicePin(pod *cluster.Pod) string {
	c := cycle.placer.Cluster
	own := c.Node(pod.NodeName)
	if cycle.devices == nil || own == nil {
		return ""
	}
	for _, claim := range cycle.devices.claims {
		if !claim.named {
			continue
		}
		allocation := cycle.placer.allocationOf(claim, own.Node, cycle.placer.assumedFor(own))
		if allocation == nil || slices.ContainsFunc(c.Nodes(), func(node *cluster.NodeInfo) bool { return node != own && allocation.Reaches(node.Node) }) {
			continue
		}
		var sharers []string
		for _, other := range c.UsersOf(claim.existing) {
			if other.UID != pod.UID && other.Movable() {
				sharers = append(sharers, other.Key())
			}
		}
		switch {
		case len(sharers) > 0:
			return fmt.Sprintf("ResourceClaim %s is shared with %s, which keeps it on node %s", claim.name, slices.Min(sharers), own.Name)
		case claim.existing.Outlasts():
			return fmt.Sprintf("ResourceClaim %s stays allocated on node %s when its pods have gone", claim.name, own.Name)
		case cycle.placer.couldReturn(pod, own):
			// Even a replacement that is made once the pod has gone races with the controller that frees the claim.
			return fmt.Sprintf("ResourceClaim %s is allocated on node %s until the pod has gone, so its replacement could come back", claim.name, own.Name)
		}
	}
	return ""
}

func (p *Placer) couldReturn(pod *cluster.Pod, own *cluster.NodeInfo) bool {
	whatIf := p.Cluster.WhatIf()
	defer whatIf.Undo()
	// A what-if may have put another version of the pod in its place.
	if i := slices.IndexFunc(own.Pods, func(other *cluster.Pod) bool { return other.UID == pod.UID }); i >= 0 {
		whatIf.Vacate(own.Pods[i])
	}
	cycle := p.PreFilter(pod.Template)
	cycle.devices = nil // it would inherit the allocation, whatever has become of the devices
	return cycle.Fits(own)
}
