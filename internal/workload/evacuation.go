package workload

import "github.com/reseat/reseat/internal/cluster"

// Evacuates reports whether a pod's operator acts on the eviction request: it refuses it, and moves the pod itself.
func Evacuates(t *cluster.Template) bool {
	return t.Marks.Has(cluster.MarkRequestEvictOnly) || For(t.Workload.Kind).ActsOnEviction
}
