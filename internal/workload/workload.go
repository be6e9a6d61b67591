package workload

import (
	"cmp"
	"iter"
	"time"

	"github.com/reseat/reseat/internal/cluster"
)

// Workload is one owner and its pods, as the model has them now.
type Workload struct {
	Adapter
	Ref cluster.Ref
	// Owner is nil where it is absent or cannot be read.
	Owner *cluster.Owner

	cluster *cluster.Cluster
}

// Of looks a workload up. It need not exist.
func Of(c *cluster.Cluster, ref cluster.Ref) Workload {
	return Workload{Adapter: For(ref.Kind), Ref: ref, Owner: c.Owner(ref), cluster: c}
}

// Pods yields the workload's pods and reservations.
func (w Workload) Pods() iter.Seq[*cluster.Pod] { return w.cluster.Workload(w.Ref).Pods() }

// Live counts the pods that are meant to run, with or without a node.
func (w Workload) Live() int { return w.cluster.Workload(w.Ref).Count((*cluster.Pod).Live) }

// stuckAfter stands in for the deadline that a StatefulSet's rollout lacks. It is a Deployment's default.
const stuckAfter = 10 * time.Minute

// RollingOut reports whether a rollout is under way, and when it will count as stuck if nothing changes. That is zero if unknown.
func (w Workload) RollingOut(now time.Time) (rolling bool, stuckAt time.Time) {
	switch {
	case w.Owner == nil:
		return w.RevisionsApart && w.Replicas(now).Mixed, stuckAt
	case !w.Owner.RollingOut || w.Owner.Ordinals == nil:
		return w.Owner.RollingOut, stuckAt
	}
	for pod := range w.Pods() {
		if pod.Live() && !pod.Ready && pod.Revision == w.Owner.Ordinals.UpdateRevision {
			stuckAt = earliest(stuckAt, cmp.Or(pod.ReadyChanged(), pod.Created.Time()).Add(stuckAfter))
		}
	}
	return stuckAt.IsZero() || stuckAt.After(now), stuckAt
}

// earliest takes the zero time for never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// Blocker says why the owner would not make up for a pod that went now. It is empty if nothing is in the way.
func (w Workload) Blocker(pod *cluster.Pod, now time.Time) string {
	if w.blocker == nil {
		return ""
	}
	return w.blocker(w, pod, now)
}

// NextRevision is the revision that the pod's replacement would have, where that is known to differ from its own.
func (w Workload) NextRevision(pod *cluster.Pod) (revision string, differs bool) {
	if w.nextRevision == nil {
		return "", false
	}
	return w.nextRevision(w, pod)
}

// Watched reports whether the model would have the owner if it existed.
func (w Workload) Watched() bool { return w.Source != nil && w.cluster.Readable(w.Ref.Kind) }

func (w Workload) keeps(pod *cluster.Pod) bool {
	return w.Owner == nil || w.Keeps == nil || w.Keeps(w.Owner, pod)
}

// Replaces reports whether a new pod of the workload could be the replacement of an old one.
func (w Workload) Replaces(pod, old *cluster.Pod) bool {
	switch w.Identity {
	case ByName:
		return pod.Name == old.Name
	case ByNode:
		return cmp.Or(pod.NodeName, pod.Detail.Nominated) == old.NodeName
	}
	return true
}

// ScaledDown reports whether the owner is known to want no replacement for a pod that is leaving.
func (w Workload) ScaledDown(old *cluster.Pod) bool {
	switch {
	case w.Owner == nil:
		return false
	case w.Keeps != nil:
		return !w.keeps(old)
	case w.RevisionsApart:
		set := w.ReplicaSet(old)
		return set != nil && w.cluster.Workload(w.Ref).Count(func(pod *cluster.Pod) bool { return pod.Live() && pod.Revision == old.Revision }) >= set.Replicas
	}
	return w.Live() >= w.Owner.Replicas
}

// Qualify finds the workload that a reference without an API group stands for. Ledgers have had such references to
// kinds of any group, so one that matches nothing of Kubernetes' own is taken for a namesake that has pods.
func Qualify(c *cluster.Cluster, ref cluster.Ref) cluster.Ref {
	if ref == (cluster.Ref{}) || ref.Kind.Group() != "" || c.Workload(ref) != nil || c.Owner(ref) != nil {
		return ref
	}
	if namesake := c.Namesake(ref); namesake != nil {
		return namesake.Ref
	}
	return ref
}
