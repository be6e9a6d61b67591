package report

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

// savingsFill is how full the nodes that stay may be, in percent. The rest is for rollouts, and for the gaps that real pods leave.
const savingsFill = 85

// Savings is the nodes that each pool could do without in each zone, by sums of requests. It knows nothing of the pods' rules.
type Savings struct {
	Nodes int `json:"nodes"`
	// HourlyCost sums those that the policy's prices cover.
	HourlyCost float64 `json:"hourlyCost"`
}

func (in *Input) savings(groupBy string) (savings Savings) {
	inService := slices.DeleteFunc(slices.Clone(in.Cluster.Nodes()), func(node *cluster.NodeInfo) bool { return !node.Available() || node.Kept != "" })
	pending := map[*cluster.Template]bool{}
	for _, pod := range in.Cluster.PodsOn("") {
		if pod.Live() && !pod.NodeBound() {
			pending[pod.Template] = true
		}
	}
	templates := slices.Collect(maps.Keys(pending))
	// A node that a Pending pod could use is not spare.
	wanted := func(node *cluster.NodeInfo) bool {
		return slices.ContainsFunc(templates, func(t *cluster.Template) bool { return t.CouldRun(node.Node) })
	}
	for _, nodes := range grouped(inService, func(node *cluster.NodeInfo) Place { return Place{Pool: poolOf(node, groupBy), Zone: node.Zone()} }) {
		for _, node := range spare(nodes, wanted) {
			price, _ := in.Policy.Prices.Of(node.Node)
			savings.Nodes, savings.HourlyCost = savings.Nodes+1, roundPrice(savings.HourlyCost+price)
		}
	}
	return savings
}

// spare takes away the smallest nodes for as long as the others have room for their pods.
func spare(nodes []*cluster.NodeInfo, wanted func(*cluster.NodeInfo) bool) (gone []*cluster.NodeInfo) {
	slices.SortStableFunc(nodes, func(a, b *cluster.NodeInfo) int { return cmp.Compare(a.Allocatable.CPU, b.Allocatable.CPU) })
	var total Load
	for _, node := range nodes {
		total.add(loadOf(node.Allocatable))
	}
	names := slices.AppendSeq([]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourcePods}, maps.Keys(total.Extended))
	free := map[corev1.ResourceName]int64{}
	for _, node := range nodes {
		for _, name := range names {
			free[name] += usable(node, name) - node.Load.Get(name)
		}
	}
	for _, node := range nodes {
		// A node's own DaemonSet pods go with it.
		lost := map[corev1.ResourceName]int64{}
		for _, name := range names {
			lost[name] = usable(node, name)
			for _, pod := range node.Pods {
				if pod.NodeBound() && pod.Settled() {
					lost[name] -= pod.Room().Get(name)
				}
			}
		}
		if !slices.ContainsFunc(names, func(name corev1.ResourceName) bool { return lost[name] > free[name] }) && !wanted(node) {
			for _, name := range names {
				free[name] -= lost[name]
			}
			gone = append(gone, node)
		}
	}
	return gone
}

// usable leaves no margin on GPUs and the like, which come in whole units.
func usable(node *cluster.NodeInfo, name corev1.ResourceName) int64 {
	if name == corev1.ResourceCPU || name == corev1.ResourceMemory {
		return int64(float64(node.Allocatable.Get(name)) * savingsFill / 100)
	}
	return node.Allocatable.Get(name)
}
