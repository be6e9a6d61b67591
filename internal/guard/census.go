package guard

import (
	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/workload"
)

// census counts one workload's pods.
type census struct {
	// live and serving leave out pods that are as good as gone, although they do not show it yet.
	live, serving      int
	finished, reserved int
	// awaited counts the pods, terminating or without their node, that an owner may replace only once they are gone.
	awaited int
	// mixed is set while the pods are of more than one revision.
	mixed bool
}

// counts remembers what has been counted since the model last changed. Without it,
// judging every replica of a large workload would be quadratic.
type counts struct {
	version   uint64
	workloads map[cluster.Ref]*census
	healthy   map[*cluster.Budget]int
}

func (g *Guard) freshCounts() *counts {
	if g.counts.workloads == nil || g.counts.version != g.Cluster.Version() {
		g.counts = counts{g.Cluster.Version(), map[cluster.Ref]*census{}, map[*cluster.Budget]int{}}
	}
	return &g.counts
}

// serves is false for a pod whose node is gone or lost: it looks Ready until a controller gets to it.
func (g *Guard) serves(pod *cluster.Pod) bool {
	node := g.Cluster.Node(pod.NodeName)
	return pod.Serving() && node != nil && !node.Lost()
}

// census must not be called during a what-if.
func (q *inquiry) census() *census {
	ref, known := q.Pod.Workload, q.freshCounts().workloads
	if known[ref] != nil {
		return known[ref]
	}
	c, owner := &census{}, q.Cluster.Owner(ref)
	w := workload.For(ref.Kind)
	replacesAtOnce := w.Timing == workload.AtOnce
	for pod := range q.Cluster.Workload(ref).Pods() {
		switch {
		case pod.Reserved:
			c.reserved++
		case pod.Terminating && !pod.Evicting && !replacesAtOnce:
			c.awaited++
		case pod.Finished():
			c.finished++
		case !pod.Live() || (owner != nil && w.Keeps != nil && !w.Keeps(owner, pod)):
		case pod.NodeName != "" && q.Cluster.Node(pod.NodeName) == nil:
			c.awaited++
		default:
			c.live++
			c.mixed = c.mixed || pod.Revision != q.Pod.Revision
			if q.serves(pod) {
				c.serving++
			}
		}
	}
	known[ref] = c
	return c
}

// existing counts the workload's replicas, with the replacements that are about to be made.
func (q *inquiry) existing() int { return q.census().live + q.Progress.Unreplaced(q.Pod.Workload) }

// desired is how many replicas the workload should have. Where the owner cannot be read, its pods are counted.
func (q *inquiry) desired() int {
	if owner := q.Cluster.Owner(q.Pod.Workload); owner != nil {
		return owner.Replicas
	}
	return q.existing() + q.census().awaited
}

// healthy counts the serving pods that a PDB selects.
func (g *Guard) healthy(budget *cluster.Budget) int {
	known := g.freshCounts().healthy
	healthy, ok := known[budget]
	if !ok {
		for pod := range g.Cluster.Selected(budget.Namespace, budget.Selector) {
			if g.serves(pod) {
				healthy++
			}
		}
		known[budget] = healthy
	}
	return healthy
}
