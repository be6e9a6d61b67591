package placement

import (
	"cmp"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
)

// maxPending bounds the cost of one prediction. With more pods about to be placed, it would be a guess anyway.
const maxPending = 200

// Pending returns the pods that the scheduler will try before a new one, in its order.
// It leaves out replacements whose room is reserved already, and another scheduler's queue, which may never move.
func (p *Placer) Pending() []*cluster.Pod {
	pending := slices.DeleteFunc(slices.Clone(p.Cluster.PodsOn("")), func(pod *cluster.Pod) bool {
		return !pod.Live() || pod.Marks.Has(cluster.MarkGated) || p.Cluster.Assumed(pod) || p.OtherScheduler(pod.Template)
	})
	slices.SortFunc(pending, QueueOrder)
	return pending
}

// QueueOrder sorts pods as the scheduler's queue does, as far as that can be told from outside.
func QueueOrder(a, b *cluster.Pod) int {
	return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Created, b.Created), cmp.Compare(a.UID, b.UID))
}

// AssumePending supposes that the pods are where the scheduler will put them. It is false when there are too many.
func (p *Placer) AssumePending(whatIf *cluster.WhatIf, pending []*cluster.Pod) bool {
	unschedulable := map[*cluster.Template]bool{}
	reserved := 0
	for _, pod := range pending {
		node := p.Cluster.Node(pod.Detail.Nominated)
		if node == nil && pod.Detail.Nominated == "" && !unschedulable[pod.Template] {
			cycle := p.PreFilterPending(pod)
			if best := cycle.Rank(cycle.Sample(pod.Name)).Best(); len(best) > 0 && cycle.Unknown == "" {
				node = best[0]
			}
			unschedulable[pod.Template] = node == nil
		}
		if node == nil || (pod.NodeBound() && !MayFit(pod.Template, node)) {
			continue
		}
		if reserved++; reserved > maxPending {
			return false
		}
		whatIf.Reserve(pod, node.Name)
	}
	return true
}
