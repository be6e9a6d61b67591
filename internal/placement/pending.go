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
	return p.PendingWhere(func(*cluster.Pod) bool { return true })
}

// PendingWhere returns those of Pending that match.
func (p *Placer) PendingWhere(matches func(*cluster.Pod) bool) (pending []*cluster.Pod) {
	for _, pod := range p.Cluster.PodsOn("") {
		if matches(pod) && p.queued(pod) {
			pending = append(pending, pod)
		}
	}
	slices.SortFunc(pending, QueueOrder)
	return pending
}

// MorePendingThan reports whether Pending would return more than n pods.
func (p *Placer) MorePendingThan(n int) bool {
	for _, pod := range p.Cluster.PodsOn("") {
		if p.queued(pod) {
			if n--; n < 0 {
				return true
			}
		}
	}
	return false
}

func (p *Placer) queued(pod *cluster.Pod) bool {
	return pod.Live() && !pod.Marks.Has(cluster.MarkGated) && !p.OtherScheduler(pod.Template) && !p.Cluster.Assumed(pod)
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
			if !p.StillUnschedulable(pod.Template) {
				cycle := p.PreFilterPending(pod)
				if best := cycle.Choices(pod); len(best) > 0 && cycle.Unknown == "" {
					node = best[0]
				}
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
