package workload

import (
	"cmp"
	"iter"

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

// RollingOut is false where the owner cannot be read.
func (w Workload) RollingOut() bool { return w.Owner != nil && w.Owner.RollingOut }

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
