package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

// misfit is the filter that rules a node out.
type misfit uint8

// The filters. Those that only a change to the node can lift come first.
const (
	noMisfit misfit = iota
	nodeCordoned
	nodeTainted
	notSelected
	featureUndeclared
	volumeElsewhere
	lacksRoom
	portTaken
	attachLimit
	tooSkewed
	affinityUnmet
	antiAffinityUnmet
	shunned
	lacksDevices
)

// Fits reports whether the node passes every filter.
func (cycle *CycleState) Fits(node *cluster.NodeInfo) bool { return cycle.misfit(node) == noMisfit }

// misfit returns the first filter that the node fails. A scan skips it for a pod that is plain, so a new filter goes there too.
func (cycle *CycleState) misfit(node *cluster.NodeInfo) misfit {
	cycle.placer.Work++
	t := cycle.template
	switch {
	case t.CordonedOff(node.Node):
		return nodeCordoned
	case t.Untolerated(node.Node) != nil:
		return nodeTainted
	case !t.Selects(node.Node):
		return notSelected
	case t.Undeclared(node.Node) != "":
		return featureUndeclared
	case cycle.volumes.unreachable(node.Node) != nil:
		return volumeElsewhere
	case lacking(t, node) != "":
		return lacksRoom
	case takenPort(t, node) != nil:
		return portTaken
	case cycle.volumes.overLimit(cycle.placer.Cluster, node) != "":
		return attachLimit
	case cycle.skewed(node.Node) != nil:
		return tooSkewed
	}
	if m := cycle.affinity.misfit(node.Node); m != noMisfit || cycle.devices == nil || cycle.fitDevices(node).fits {
		return m
	}
	return lacksDevices
}

// MayFit is the part of the filters that needs no CycleState, for a cheap test of one changed node. It does not look at devices.
func MayFit(t *cluster.Template, node *cluster.NodeInfo) bool {
	return lacking(t, node) == "" && t.Admits(node.Node) && takenPort(t, node) == nil
}

// lacking names the first resource that the node has too little of.
func lacking(t *cluster.Template, node *cluster.NodeInfo) corev1.ResourceName {
	want, have, held := &t.Requests, &node.Allocatable, &node.Held
	switch {
	case held.Pods >= have.Pods:
		return corev1.ResourcePods
	case want.CPU > 0 && want.CPU > have.CPU-held.CPU:
		return corev1.ResourceCPU
	case want.Memory > 0 && want.Memory > have.Memory-held.Memory:
		return corev1.ResourceMemory
	case want.Storage > 0 && want.Storage > have.Storage-held.Storage:
		return corev1.ResourceEphemeralStorage
	}
	for _, amount := range want.Extended {
		if amount.Value > 0 && amount.Value > have.Get(amount.Name)-held.Get(amount.Name) && !node.Delegates(amount.Name) {
			return amount.Name
		}
	}
	return ""
}

func takenPort(t *cluster.Template, node *cluster.NodeInfo) *cluster.Port {
	for i, want := range t.Ports {
		clashes := func(held cluster.Port) bool {
			return held.Number == want.Number && held.Protocol == want.Protocol && (held.IP == want.IP || held.IP == "" || want.IP == "")
		}
		for _, pod := range node.Pods {
			if pod.HoldsRoom() && slices.ContainsFunc(pod.Ports, clashes) {
				return &t.Ports[i]
			}
		}
	}
	return nil
}
