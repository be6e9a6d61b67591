package cluster

import (
	"iter"
	"maps"
	"slices"
)

const (
	// manyPods is the size from which catching up with the journal is cheaper than counting again.
	manyPods = 64
	// mostRunningCounts bounds the memory. Few workloads are that large and on the move at once.
	mostRunningCounts = 64
)

// runningCount is a count of many pods, which the journal keeps up to date.
type runningCount struct {
	mark   Mark
	counts map[string]int
}

// Count counts pods by a value such as their node or domain, and leaves out the values that have none. The caller owns the result.
//
// A large count is kept under its key, which must be comparable, and later only catches up. So candidates has to include
// every pod that valueOf accepts, and valueOf has to decide on any pod of the model, by the pod, the key, the nodes and the namespaces.
func (c *Cluster) Count(key any, candidates iter.Seq[*Pod], valueOf func(*Pod) (string, bool)) map[string]int {
	if running := c.running[key]; running != nil {
		if shifts, ok := c.CatchUp(&running.mark); ok {
			for _, shift := range shifts {
				if value, counts := valueOf(shift.Pod); counts {
					if running.counts[value] += shift.Sign; running.counts[value] == 0 {
						delete(running.counts, value)
					}
				}
			}
			return maps.Clone(running.counts)
		}
		delete(c.running, key)
	}
	counts, seen := map[string]int{}, 0
	for pod := range candidates {
		seen++
		if value, ok := valueOf(pod); ok {
			counts[value]++
		}
	}
	if seen >= manyPods {
		if len(c.running) >= mostRunningCounts {
			clear(c.running)
		}
		running := &runningCount{counts: maps.Clone(counts)}
		c.CatchUp(&running.mark)
		c.running[key] = running
	}
	return counts
}

// ByTemplate returns a test of pods that asks about each run of one template only once.
func ByTemplate(test func(*Template) bool) func(*Pod) bool {
	var last *Template
	passes := false
	return func(pod *Pod) bool {
		if pod.Template != last {
			last, passes = pod.Template, test(pod.Template)
		}
		return passes
	}
}

// CountSelected counts the pods that hold room and that a pod affinity term selects, by the term's domains.
func (c *Cluster) CountSelected(term *Term) map[string]int {
	selected := ByTemplate(func(t *Template) bool { return c.TermSelects(term, t) })
	return c.Count(term, c.SelectedByTerm(term), func(pod *Pod) (string, bool) {
		if !selected(pod) {
			return "", false
		}
		return c.domainHeld(pod, term.TopologyKey)
	})
}

// CountGroup counts a group's pods that hold room, by a label's domains.
func (c *Cluster) CountGroup(group *Group, topologyKey string) map[string]int {
	type key struct {
		template    *Template
		topologyKey string
	}
	return c.Count(key{group.Template, topologyKey}, slices.Values(group.Pods), func(pod *Pod) (string, bool) {
		if pod.Template != group.Template {
			return "", false
		}
		return c.domainHeld(pod, topologyKey)
	})
}

func (c *Cluster) domainHeld(pod *Pod, topologyKey string) (value string, ok bool) {
	if node := c.Node(pod.NodeName); node != nil && pod.HoldsRoom() {
		value, ok = node.Labels[topologyKey]
	}
	return value, ok
}
