package workload

import (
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

// standing is what one pod counts as, minReadySeconds aside.
type standing string

const (
	gone            standing = ""
	reserved        standing = "reserved"
	awaited         standing = "awaited"
	finished        standing = "finished"
	detachedUnready standing = "detached"
	detachedServing standing = "detached and available"
	existingUnready standing = "existing"
	existingServing standing = "available"
)

func (w *Workload) standingOf(pod *cluster.Pod) standing {
	switch {
	case pod.Reserved:
		return reserved
	case pod.Terminating && !pod.Evicting && w.Timing != AtOnce:
		return awaited
	case pod.Finished():
		return finished
	case pod.Marks.Has(cluster.MarkDetached) && !pod.Terminating, pod.StandsIn():
		if Available(w.cluster, pod) {
			return detachedServing
		}
		return detachedUnready
	case !pod.Live() || !w.keeps(pod):
		return gone
	case Available(w.cluster, pod):
		return existingServing
	case pod.NodeName != "" && w.cluster.Node(pod.NodeName) == nil:
		return awaited
	}
	return existingUnready
}

func (s standing) exists() bool { return s == existingUnready || s == existingServing }

// add leaves StandingIn at all that could stand in.
func (r *Replicas) add(s standing, pods int) {
	switch s {
	case gone:
	case reserved:
		r.Reserved += pods
	case awaited:
		r.Awaited += pods
	case finished:
		r.Finished += pods
	case detachedUnready:
		r.Detached += pods
	case detachedServing:
		r.Detached, r.StandingIn = r.Detached+pods, r.StandingIn+pods
	case existingUnready:
		r.Existing += pods
	case existingServing:
		r.Existing, r.Available = r.Existing+pods, r.Available+pods
	}
}

// manyReplicas is the size from which a running count pays.
const manyReplicas = 64

// ReplicasOf counts the pods of one revision, or all if that is empty.
func (w Workload) ReplicasOf(only string, now time.Time) Replicas {
	var r Replicas
	// A running count follows pods and nodes, but neither the clock nor the owner.
	if w.Owner != nil && w.Owner.Replicas >= manyReplicas && w.Owner.MinReady == 0 && w.Keeps == nil {
		r = w.runningCount(only)
	} else {
		r = w.recount(only, now)
	}
	if w.Owner != nil {
		r.StandingIn = min(r.StandingIn, max(0, w.Owner.Replicas-r.Available))
	}
	r.Available += r.StandingIn
	return r
}

func (w *Workload) recount(only string, now time.Time) (r Replicas) {
	var revision string
	for pod := range w.Pods() {
		if only != "" && pod.Revision != only {
			continue
		}
		s := w.standingOf(pod)
		if s.exists() {
			r.Mixed, revision = r.Mixed || (r.Existing > 0 && pod.Revision != revision), pod.Revision
		}
		if s == existingServing || s == detachedServing {
			switch at := w.AvailableAt(pod); {
			case !at.After(now):
			case s == detachedServing:
				s = detachedUnready
			default:
				s, r.Warming, r.NextAvailable = existingUnready, r.Warming+1, earliest(r.NextAvailable, at)
			}
		}
		r.add(s, 1)
	}
	return r
}

func (w *Workload) runningCount(only string) (r Replicas) {
	type key struct {
		workload   cluster.Ref
		only       string
		byRevision bool
	}
	standingOf := func(pod *cluster.Pod) standing {
		if pod.Workload != w.Ref || (only != "" && pod.Revision != only) {
			return gone
		}
		return w.standingOf(pod)
	}
	for s, pods := range w.cluster.Count(key{w.Ref, only, false}, w.Pods(), func(pod *cluster.Pod) (string, bool) {
		s := standingOf(pod)
		return string(s), s != gone
	}) {
		r.add(standing(s), pods)
	}
	r.Mixed = len(w.cluster.Count(key{w.Ref, only, true}, w.Pods(), func(pod *cluster.Pod) (string, bool) { return pod.Revision, standingOf(pod).exists() })) > 1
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
	owner := w.Owner
	if owner == nil {
		owner = w.ReplicaSet(pod)
	}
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
