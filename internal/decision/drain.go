package decision

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/reseat/reseat/internal/cluster"
)

// Drain is the optional moves off one node that reach a goal, judged as a whole. Without For or Frees, the goal is an empty node.
type Drain struct {
	// Node is empty where no moves would make room for the Pending pod.
	Node string
	// Pods is in the order of the moves.
	Pods []*cluster.Pod
	// Destinations is the planner's choice for each. It is nil where there is none, or the cluster has changed under it.
	Destinations map[types.UID]string

	// For is the Pending pod that is to get the room.
	For *cluster.Pod
	// Frees lists resources, where only the pods that request one of them leave.
	Frees []corev1.ResourceName

	// With lists the other nodes that are tainted now, or the scheduler would fill them. Those that have pods wait their turn.
	With func() []*Drain
	// Queued is set for such a node, and Parallel is how many may then have their turn at once.
	Queued   bool
	Parallel int
}

// Partial reports whether the node stays in use.
func (d *Drain) Partial() bool { return d.For != nil || len(d.Frees) > 0 }

// Taint is the key of the node's taint meanwhile.
func (d *Drain) Taint() string {
	if d.Partial() {
		return cluster.MakingRoomTaint
	}
	return cluster.ConsolidatingTaint
}

// Others returns what With does, or nothing without it.
func (d *Drain) Others() []*Drain {
	if d.With == nil {
		return nil
	}
	return d.With()
}

// Takes reports whether a pod of the node has yet to leave.
func (d *Drain) Takes(pod *cluster.Pod) bool {
	switch {
	case !pod.Movable() || pod.NodeBound():
		return false
	case d.For != nil:
		return slices.ContainsFunc(d.Pods, func(planned *cluster.Pod) bool { return planned.UID == pod.UID })
	}
	return len(d.Frees) == 0 || slices.ContainsFunc(d.Frees, func(name corev1.ResourceName) bool { return pod.Requests.Get(name) > 0 })
}

// Plans is the drains that one strategy has begun, in the order of their turns.
type Plans struct {
	Moving, Queued []*Drain
	// Lifting is set while a node that was given up still has its taint.
	Lifting bool
	// Consolidating is set while any strategy has a node left to empty.
	Consolidating bool
	// RoomFor is the Pending pod that any strategy is making room for, or nil.
	RoomFor *cluster.Pod
}

// SettlesFor is how long a node that a plan has sent pods to is not emptied, so that they do not move twice.
const SettlesFor = 10 * time.Minute

// Settling reports whether that time has yet to pass.
func Settling(node *cluster.NodeInfo, now time.Time) bool {
	return node.Received.Add(SettlesFor).After(now)
}
