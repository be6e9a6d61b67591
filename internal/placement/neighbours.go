package placement

import (
	"iter"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
)

// Neighbours returns the pods whose place, anywhere in a domain, affects where a pod of the template can or should go.
// A pod may be listed twice.
func Neighbours(c *cluster.Cluster, t *cluster.Template) (pods []*cluster.Pod) {
	add := func(more iter.Seq[*cluster.Pod]) { pods = slices.AppendSeq(pods, more) }
	add(c.Workload(t.Workload).Pods())
	for i := range t.Terms {
		add(c.SelectedByTerm(&t.Terms[i]))
	}
	for i := range t.Spread {
		add(c.Selected(t.Namespace, t.Spread[i].Selector))
	}
	for group := range c.TermsSelecting(t) {
		pods = append(pods, group.Pods...)
	}
	return pods
}

// FitsWithout reports whether a Pending pod would fit a node once the given pods, and those that are leaving it, have gone.
func (p *Placer) FitsWithout(pending *cluster.Pod, node *cluster.NodeInfo, gone []*cluster.Pod) bool {
	whatIf := p.Cluster.WhatIf()
	defer whatIf.Undo()
	Vacate(whatIf, node, gone)
	return p.Fits(pending, node)
}

// Fits reports whether a Pending pod passes every filter on a node.
func (p *Placer) Fits(pending *cluster.Pod, node *cluster.NodeInfo) bool {
	p.Work += len(node.Pods)
	if !MayFit(pending.Template, node) || (pending.NodeBound() && pending.Detail.Nominated != node.Name) {
		return false
	}
	cycle := p.PreFilterPending(pending)
	return cycle.Unknown == "" && cycle.Fits(node)
}

// Vacate supposes that the given pods of a node, and those that are leaving it, have gone.
func Vacate(whatIf *cluster.WhatIf, node *cluster.NodeInfo, gone []*cluster.Pod) {
	for _, pod := range slices.Clone(node.Pods) {
		if pod.HoldsRoom() && (pod.Leaving() || slices.ContainsFunc(gone, func(other *cluster.Pod) bool { return other.UID == pod.UID })) {
			whatIf.Vacate(pod)
		}
	}
}
