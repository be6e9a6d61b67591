package workload

import "github.com/reseat/reseat/internal/cluster"

// Evacuates reports whether a pod's operator acts on the eviction request: it refuses it, and moves the pod itself.
func (w Workload) Evacuates(pod *cluster.Pod) bool { return Evacuates(pod) }

// Evacuates is Workload.Evacuates for callers that have only the pod.
func Evacuates(pod *cluster.Pod) bool {
	return pod.Marks.Has(cluster.MarkRequestEvictOnly) || For(pod.Workload.Kind).ActsOnEviction
}
