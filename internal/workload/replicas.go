package workload

import "github.com/reseat/reseat/internal/cluster"

// Replicas counts one workload's pods.
type Replicas struct {
	// Existing and Available leave out pods that are as good as gone, although they do not show it yet.
	Existing, Available int
	Finished, Reserved  int
	// Awaited counts the pods, terminating or without their node, that the owner may replace only once they are gone.
	Awaited int
	// Mixed is set while the existing pods are of more than one revision.
	Mixed bool
}

// Replicas counts the pods.
func (w Workload) Replicas() Replicas {
	var r Replicas
	var revision string
	for pod := range w.Pods() {
		switch {
		case pod.Reserved:
			r.Reserved++
		case pod.Terminating && !pod.Evicting && w.Timing != AtOnce:
			r.Awaited++
		case pod.Finished():
			r.Finished++
		case !pod.Live() || !w.keeps(pod):
		case pod.NodeName != "" && w.cluster.Node(pod.NodeName) == nil:
			r.Awaited++
		default:
			r.Mixed, revision = r.Mixed || (r.Existing > 0 && pod.Revision != revision), pod.Revision
			r.Existing++
			if Available(w.cluster, pod) {
				r.Available++
			}
		}
	}
	return r
}

// Available is false for a pod whose node is gone or lost: it looks Ready until a controller gets to it.
func Available(c *cluster.Cluster, pod *cluster.Pod) bool {
	node := c.Node(pod.NodeName)
	return pod.Serving() && node != nil && !node.Lost()
}
