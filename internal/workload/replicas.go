package workload

import (
	"cmp"
	"time"

	"github.com/reseat/reseat/internal/cluster"
)

// Replicas counts one workload's pods.
type Replicas struct {
	// Existing and Available leave out pods that are as good as gone, although they do not show it yet.
	Existing, Available int
	Finished, Reserved  int
	// Warming counts the pods that are Ready but not yet for minReadySeconds. The first will be at NextAvailable.
	Warming       int
	NextAvailable time.Time
	// Awaited counts the pods, terminating or without their node, that the owner may replace only once they are gone.
	Awaited int
	// Detached counts the pods that run beside a replacement, which counts as Existing in their place.
	// StandingIn is those of them that count as Available: one for each attached replica that is not.
	Detached, StandingIn int
	// Mixed is set while the existing pods are of more than one revision.
	Mixed bool
}

// Replicas counts the pods.
func (w Workload) Replicas(now time.Time) Replicas { return w.ReplicasOf("", now) }

// ReplicasOf counts the pods of one revision, or all if that is empty.
func (w Workload) ReplicasOf(only string, now time.Time) Replicas {
	var r Replicas
	var revision string
	serving := 0
	for pod := range w.Pods() {
		switch {
		case only != "" && pod.Revision != only:
		case pod.Reserved:
			r.Reserved++
		case pod.Terminating && !pod.Evicting && w.Timing != AtOnce:
			r.Awaited++
		case pod.Finished():
			r.Finished++
		case pod.Marks.Has(cluster.MarkDetached) && !pod.Terminating, pod.StandsIn():
			if r.Detached++; Available(w.cluster, pod) && !w.AvailableAt(pod).After(now) {
				serving++
			}
		case !pod.Live() || !w.keeps(pod):
		case pod.NodeName != "" && w.cluster.Node(pod.NodeName) == nil:
			r.Awaited++
		default:
			r.Mixed, revision = r.Mixed || (r.Existing > 0 && pod.Revision != revision), pod.Revision
			r.Existing++
			if !Available(w.cluster, pod) {
				continue
			}
			if at := w.AvailableAt(pod); at.After(now) {
				r.Warming, r.NextAvailable = r.Warming+1, earliest(r.NextAvailable, at)
			} else {
				r.Available++
			}
		}
	}
	if r.StandingIn = serving; w.Owner != nil {
		r.StandingIn = min(serving, max(0, w.Owner.Replicas-r.Available))
	}
	r.Available += r.StandingIn
	return r
}

// Available is false for a pod whose node is gone or lost: it looks Ready until a controller gets to it.
func Available(c *cluster.Cluster, pod *cluster.Pod) bool {
	node := c.Node(pod.NodeName)
	return pod.Serving() && node != nil && !node.Lost()
}

// CountAvailable counts a workload's pods that are Available, whatever its minReadySeconds.
func CountAvailable(c *cluster.Cluster, ref cluster.Ref) int {
	return c.Workload(ref).Count(func(pod *cluster.Pod) bool { return Available(c, pod) })
}

// AvailableAt is when a Ready pod will have been so for minReadySeconds. It is zero where that does not apply.
func (w Workload) AvailableAt(pod *cluster.Pod) time.Time {
	owner := cmp.Or(w.Owner, w.ReplicaSet(pod))
	if owner == nil || owner.MinReady == 0 || pod.ReadyChanged().IsZero() {
		return time.Time{}
	}
	return pod.ReadyChanged().Add(owner.MinReady)
}

// ReplicaSet returns the ReplicaSet between a pod and an owner whose revisions count apart, or nil.
func (w Workload) ReplicaSet(pod *cluster.Pod) *cluster.Owner {
	if !w.RevisionsApart || len(pod.Owners) == 0 {
		return nil
	}
	return w.cluster.Owner(cluster.Ref{Kind: pod.Owners[0].Kind, Namespace: pod.Namespace, Name: pod.Owners[0].Name})
}
