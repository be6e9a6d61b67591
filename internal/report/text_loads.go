package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	barWidth = 10
	// maxExtended bounds the columns for extended resources.
	maxExtended = 3
)

func (n *NodeLoad) changes() bool { return !reflect.DeepEqual(n.Before, n.After) }

// extendedColumns lists the extended resources that the nodes have, those in use on the most nodes first.
func extendedColumns(nodes []NodeLoad) []corev1.ResourceName {
	users := map[corev1.ResourceName]int{}
	for _, n := range nodes {
		for name := range n.Allocatable.Extended {
			users[name] += int(min(1, n.Before.Extended[name]+n.After.Extended[name]))
		}
	}
	return slices.SortedFunc(maps.Keys(users), func(a, b corev1.ResourceName) int { return cmp.Or(users[b]-users[a], cmp.Compare(a, b)) })
}

// loads draws what each node's pods request, and beside it what they would after the plan.
func (p *page) loads(nodes []NodeLoad, extended []corev1.ResourceName) {
	shown := extended[:p.bound(len(extended), maxExtended)]
	rows := [][]span{{{}, {faint, "CPU"}, {}, {faint, "Memory"}, {}, {faint, "Pods"}}}
	for _, name := range shown {
		rows[0] = append(rows[0], span{faint, string(name)})
	}
	for _, n := range nodes {
		row := []span{{text: n.Name}}
		row = append(row, bars(n.Before.MilliCPU, n.After.MilliCPU, n.Allocatable.MilliCPU)...)
		row = append(row, bars(n.Before.MemoryBytes, n.After.MemoryBytes, n.Allocatable.MemoryBytes)...)
		row = append(row, span{text: change(n.Before.Pods, n.After.Pods)})
		for _, name := range shown {
			row = append(row, extendedCell(n.Before.Extended[name], n.After.Extended[name], n.Allocatable.Extended[name]))
		}
		rows = append(rows, row)
	}
	p.table(2, rows)
	p.omitted(2, len(extended)-len(shown), "extended resources")
}

// load draws one node, a resource to a line.
func (p *page) load(n *NodeLoad) {
	rows := [][]span{
		append([]span{{faint, "CPU"}}, bars(n.Before.MilliCPU, n.After.MilliCPU, n.Allocatable.MilliCPU)...),
		append([]span{{faint, "Memory"}}, bars(n.Before.MemoryBytes, n.After.MemoryBytes, n.Allocatable.MemoryBytes)...),
		{{faint, "Pods"}, {text: change(n.Before.Pods, n.After.Pods)}},
	}
	for _, name := range extendedColumns([]NodeLoad{*n}) {
		rows = append(rows, []span{{faint, string(name)}, extendedCell(n.Before.Extended[name], n.After.Extended[name], n.Allocatable.Extended[name])})
	}
	p.table(2, rows)
}

func extendedCell(before, after, allocatable int64) span {
	if allocatable <= 0 {
		return span{faint, "-"}
	}
	return span{text: fmt.Sprintf("%s of %d", change(before, after), allocatable)}
}

func change(before, after int64) string {
	if before == after {
		return fmt.Sprint(before)
	}
	return fmt.Sprint(before, " → ", after)
}

func bars(before, after, allocatable int64) []span {
	if before == after {
		return []span{{text: bar(before, allocatable)}, {}}
	}
	return []span{{text: bar(before, allocatable)}, {cyan, "→ " + bar(after, allocatable)}}
}

func bar(used, allocatable int64) string {
	if allocatable <= 0 {
		return strings.Repeat("·", barWidth) + "    ?"
	}
	share := float64(used) / float64(allocatable)
	filled := int(math.Round(barWidth * min(1, max(0, share))))
	return fmt.Sprintf("%s%s %3d%%", strings.Repeat("█", filled), strings.Repeat("·", barWidth-filled), percentOf(used, allocatable))
}
