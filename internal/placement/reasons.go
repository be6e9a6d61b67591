package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

// cause is why nodes are ruled out, as a verb in both numbers and the rest of the sentence.
type cause struct {
	one, many, rest string
	// lacks is set for a lack of room, and devices is how many a request needs that finds too few.
	lacks   corev1.ResourceName
	devices int64
}

func because(one, many, rest string) cause { return cause{one: one, many: many, rest: rest} }

func lackOf(name corev1.ResourceName) cause {
	return cause{one: "lacks", many: "lack", rest: string(name), lacks: name}
}

func (cycle *CycleState) cause(node *cluster.NodeInfo) (c cause, free int64) {
	t := cycle.template
	switch cycle.misfit(node) {
	case nodeCordoned:
		return because("is", "are", "cordoned"), 0
	case nodeTainted:
		return because("has", "have", "the taint "+t.Untolerated(node.Node).ToString()), 0
	case notSelected:
		return because("does", "do", "not meet the pod's node selector or affinity"), 0
	case featureUndeclared:
		return because("does", "do", "not declare the feature "+t.Undeclared(node.Node)), 0
	case volumeElsewhere:
		return because("is", "are", "outside "+cycle.volumes.unreachable(node.Node).where()), 0
	case lacksRoom:
		name := lacking(t, node)
		return lackOf(name), max(0, node.Allocatable.Get(name)-node.Held.Get(name))
	case portTaken:
		port := takenPort(t, node)
		return because("has", "have", fmt.Sprintf("host port %d/%s taken", port.Number, port.Protocol)), 0
	case attachLimit:
		return because("is", "are", "at the attach limit of "+cycle.volumes.overLimit(cycle.placer.Cluster, node)), 0
	case tooSkewed:
		spread := cycle.skewed(node.Node)
		if !node.Labels.Has(spread.TopologyKey) {
			return because("has", "have", "no label "+spread.TopologyKey+" to spread over"), 0
		}
		return because("would", "would", fmt.Sprintf("exceed maxSkew %d over %s", spread.MaxSkew, spread.TopologyKey)), 0
	case affinityUnmet:
		return because("is", "are", "not near a pod that its affinity requires"), 0
	case antiAffinityUnmet:
		return because("is", "are", "near a pod that its anti-affinity forbids"), 0
	case shunned:
		return because("is", "are", "near a pod whose anti-affinity forbids it"), 0
	case lacksDevices:
		return cycle.deviceCause(node)
	}
	return cause{}, 0
}

// amounts gives the figures behind a lack of room, and nothing for any other cause.
func (cycle *CycleState) amounts(c cause, word string, free int64) string {
	if c.devices > 0 {
		return fmt.Sprintf(" (needs %d, %s %d)", c.devices, word, free)
	}
	name := c.lacks
	if name == "" {
		return ""
	}
	return fmt.Sprintf(" (needs %s, %s %s)", cluster.Format(name, cycle.template.Requests.Get(name)), word, cluster.Format(name, free))
}

// Why says why the node is ruled out, such as "lacks cpu (needs 1500m, free 900m)". It is empty for a node that fits.
func (cycle *CycleState) Why(node *cluster.NodeInfo) string {
	c, free := cycle.cause(node)
	return strings.TrimSpace(c.one + " " + c.rest + cycle.amounts(c, "free", free))
}

// Summary counts why the nodes other than one are ruled out, commonest cause first, and returns those that are not.
func (cycle *CycleState) Summary(except string) (summary string, feasible []*cluster.NodeInfo) {
	const shown = 5
	counts, mostFree, feasible := cycle.countCauses(except)
	causes := slices.SortedFunc(maps.Keys(counts), func(a, b cause) int { return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a.rest, b.rest)) })
	var parts []string
	for _, c := range causes[:min(shown, len(causes))] {
		verb := c.many
		if counts[c] == 1 {
			verb = c.one
		}
		parts = append(parts, fmt.Sprintf("%d %s %s%s", counts[c], verb, c.rest, cycle.amounts(c, "most free", mostFree[c])))
	}
	if more := len(causes) - shown; more == 1 {
		parts = append(parts, "and 1 more cause")
	} else if more > 1 {
		parts = append(parts, fmt.Sprintf("and %d more causes", more))
	}
	return strings.Join(parts, ", "), feasible
}

func (cycle *CycleState) countCauses(except string) (counts map[cause]int, mostFree map[cause]int64, feasible []*cluster.NodeInfo) {
	c, t := cycle.placer.Cluster, cycle.template
	counts, mostFree = map[cause]int{}, map[cause]int64{}
	var shortages [len(shortResources)]struct {
		nodes    int
		mostFree int64
	}
	// For such a pod, only a taint or a cordon comes before a lack of room.
	anyNode := !t.SelectsNodes() && len(t.Claims)+len(t.Ephemeral) == 0
	left, free := c.Node(except), c.Free()
	// A pool has one taint, which is put into words once.
	var tainted *cluster.NodeInfo
	var taint cause
	for i, node := range c.Nodes() {
		if node == left {
			continue
		}
		if s := shortOf(&t.Requests, &free[i]); s != noShortage && anyNode && !free[i].Restricted {
			shortages[s].nodes++
			shortages[s].mostFree = max(shortages[s].mostFree, s.amount(&free[i]))
		} else if tainted != nil && node.Unschedulable == tainted.Unschedulable && slices.EqualFunc(node.Taints, tainted.Taints, sameTaint) {
			cycle.placer.Work++
			counts[taint]++
		} else if why, amount := cycle.cause(node); why == (cause{}) {
			feasible = append(feasible, node)
		} else if counts[why]++; amount > 0 {
			mostFree[why] = max(mostFree[why], amount)
		} else if t.Untolerated(node.Node) != nil {
			tainted, taint = node, why
		}
	}
	cycle.placer.Work += len(free) / shortagesPerTest
	for s, found := range shortages {
		if why := lackOf(shortResources[s]); found.nodes > 0 {
			counts[why] += found.nodes
			mostFree[why] = max(mostFree[why], found.mostFree)
		}
	}
	return counts, mostFree, feasible
}
