package placement

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

// shortagesPerTest is how many calls of shortOf take as long as one test of the filters.
const shortagesPerTest = 16

// short is a resource that cluster.Free has too little of.
type short uint8

const (
	noShortage short = iota
	shortOfPods
	shortOfCPU
	shortOfMemory
)

var shortResources = [...]corev1.ResourceName{shortOfPods: corev1.ResourcePods, shortOfCPU: corev1.ResourceCPU, shortOfMemory: corev1.ResourceMemory}

// shortOf is the first three tests of lacking. In a full cluster they rule out most nodes, without a look at the node itself.
func shortOf(want *cluster.Resources, free *cluster.Free) short {
	switch {
	case free.Pods <= 0:
		return shortOfPods
	case want.CPU > 0 && want.CPU > free.CPU:
		return shortOfCPU
	case want.Memory > 0 && want.Memory > free.Memory:
		return shortOfMemory
	}
	return noShortage
}

func (s short) amount(free *cluster.Free) int64 {
	switch s {
	case shortOfCPU:
		return free.CPU
	case shortOfMemory:
		return free.Memory
	}
	return 0
}

// plain reports whether only a taint, a cordon or a shortage can rule a node out. It must know of every filter in misfit.
func (cycle *CycleState) plain() bool {
	t, a := cycle.template, &cycle.affinity
	return !t.SelectsNodes() && t.Requests.Storage == 0 && cycle.devices == nil &&
		len(t.Requests.Extended)+len(t.Ports)+len(cycle.volumes)+len(cycle.spread)+len(a.needs)+len(a.avoids)+len(a.shunned) == 0
}
