package placement

import (
	"cmp"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
)

// preemption is the pods that one node would lose.
type preemption struct {
	node string
	// victims has the highest priority first.
	victims []*cluster.Pod
	// violations counts those whose PDB allows no more disruption.
	violations int
}

// Preempt returns the node that the scheduler would free for a pod that fits nowhere, and the pods that it would delete there.
func (p *Placer) Preempt(pod *cluster.Pod) (node string, victims []*cluster.Pod) {
	if pod.Marks.Has(cluster.MarkNeverPreempts) || pod.NodeBound() {
		return "", nil
	}
	var candidates []preemption
	for _, info := range p.Cluster.Nodes() {
		if candidate := p.preemptOn(pod, info); len(candidate.victims) > 0 {
			if candidates = append(candidates, candidate); len(candidates) == minSample {
				break
			}
		}
	}
	if len(candidates) == 0 {
		return "", nil
	}
	best := slices.MinFunc(candidates, func(a, b preemption) int {
		return cmp.Or(a.violations-b.violations, cmp.Compare(a.victims[0].Priority, b.victims[0].Priority), cmp.Compare(a.harm(), b.harm()), len(a.victims)-len(b.victims))
	})
	return best.node, best.victims
}

// harm sums the priorities, each raised so that none is negative.
func (p *preemption) harm() (sum int64) {
	for _, victim := range p.victims {
		sum += int64(victim.Priority) + 1<<31
	}
	return sum
}

// preemptOn takes all pods of a lower priority off the node, and gives back as many as it can: first those behind a closed PDB.
func (p *Placer) preemptOn(pod *cluster.Pod, node *cluster.NodeInfo) preemption {
	found := preemption{node: node.Name}
	var lower []*cluster.Pod
	for _, other := range node.Pods {
		if other.Priority < pod.Priority && other.Movable() && !other.NodeBound() {
			lower = append(lower, other)
		}
	}
	if len(lower) == 0 || !pod.CouldRun(node.Node) || !p.fitsWithout(pod, node, lower) {
		return found
	}
	slices.SortFunc(lower, QueueOrder)
	violating, spent := map[*cluster.Pod]bool{}, map[*cluster.Budget]int{}
	for _, other := range lower {
		for _, pdb := range p.Cluster.Budgets(other.Template) {
			if spent[pdb]++; spent[pdb] > pdb.Allowed {
				violating[other] = true
			}
		}
	}
	found.victims = slices.Clone(lower)
	for _, first := range []bool{true, false} {
		for _, other := range lower {
			if violating[other] != first {
				continue
			}
			if rest := slices.DeleteFunc(slices.Clone(found.victims), func(v *cluster.Pod) bool { return v == other }); p.fitsWithout(pod, node, rest) {
				found.victims = rest
			} else if first {
				found.violations++
			}
		}
	}
	return found
}

func (p *Placer) fitsWithout(pod *cluster.Pod, node *cluster.NodeInfo, gone []*cluster.Pod) bool {
	whatIf := p.Cluster.WhatIf()
	defer whatIf.Undo()
	for _, other := range gone {
		whatIf.Vacate(other)
	}
	return MayFit(pod.Template, node) && p.PreFilterPending(pod).Fits(node)
}
