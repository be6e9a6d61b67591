package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

// poolLabels name a node's pool: Karpenter's, EKS's, GKE's, AKS's, kOps's, and the plain word. The first that a node has counts.
var poolLabels = []string{
	"karpenter.sh/nodepool", "karpenter.sh/provisioner-name", "eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name",
	"cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool", "agentpool", "kops.k8s.io/instancegroup", "pool",
}

// Usage sums a set of nodes.
type Usage struct {
	Nodes       int  `json:"nodes"`
	NotReady    int  `json:"notReady"`
	Cordoned    int  `json:"cordoned"`
	Allocatable Load `json:"allocatable"`
	Requested   Load `json:"requested"`
	// LeastCPU and MostCPU are the percentages that are requested of the emptiest and the fullest node.
	LeastCPU int `json:"leastCPU"`
	MostCPU  int `json:"mostCPU"`
	// HourlyCost sums the nodes that the policy's prices cover.
	HourlyCost float64 `json:"hourlyCost,omitempty"`
}

// Zone is the nodes of one topology zone. Its name is empty for those that have none.
type Zone struct {
	Name string `json:"name"`
	Usage
}

// Pool is the nodes of one pool. Its name is empty for those that have none.
type Pool struct {
	Name string `json:"name"`
	Usage
	Zones []Zone `json:"zones"`
}

// poolOf goes by the label groupBy, or with none by the usual ones.
func poolOf(node *cluster.NodeInfo, groupBy string) string {
	keys := poolLabels
	if groupBy != "" {
		keys = []string{groupBy}
	}
	for _, key := range keys {
		if value, ok := node.Labels[key]; ok {
			return cmp.Or(value, key) // a role has a key and no value
		}
	}
	return ""
}

func checkGroupBy(c *cluster.Cluster, groupBy string) error {
	if groupBy == "" || len(c.Domains(groupBy)) > 0 {
		return nil
	}
	var near []candidate
	for _, node := range c.Nodes() {
		for key := range node.Labels {
			if distance, ok := resembles(groupBy, strings.ToLower(key)); ok && !slices.Contains(near, candidate{key, distance}) {
				near = append(near, candidate{key, distance})
			}
		}
	}
	return notFound(fmt.Sprintf("--group-by: no node has the label %q", groupBy), near)
}

func (in *Input) pools(groupBy string) []Pool {
	pool := func(node *cluster.NodeInfo) string { return poolOf(node, groupBy) }
	pools := each(grouped(in.Cluster.Nodes(), pool), func(nodes []*cluster.NodeInfo) Pool { return Pool{pool(nodes[0]), in.usage(nodes), in.zones(nodes)} })
	slices.SortFunc(pools, func(a, b Pool) int { return cmp.Compare(a.Name, b.Name) })
	return pools
}

func (in *Input) zones(nodes []*cluster.NodeInfo) []Zone {
	zones := each(grouped(nodes, func(node *cluster.NodeInfo) string { return node.Zone() }), func(nodes []*cluster.NodeInfo) Zone {
		return Zone{nodes[0].Zone(), in.usage(nodes)}
	})
	slices.SortFunc(zones, func(a, b Zone) int { return cmp.Compare(a.Name, b.Name) })
	return zones
}

func (in *Input) usage(nodes []*cluster.NodeInfo) Usage {
	u := Usage{Nodes: len(nodes)}
	for i, node := range nodes {
		if !node.Ready() {
			u.NotReady++
		}
		if node.Unschedulable {
			u.Cordoned++
		}
		u.Allocatable.add(loadOf(node.Allocatable))
		u.Requested.add(loadOf(node.Load))
		cpu := percentOf(node.Load.CPU, node.Allocatable.CPU)
		if u.MostCPU = max(u.MostCPU, cpu); i == 0 || cpu < u.LeastCPU {
			u.LeastCPU = cpu
		}
		if price, known := in.Policy.Prices.Of(node.Node); known {
			u.HourlyCost = roundPrice(u.HourlyCost + price)
		}
	}
	return u
}

func (l *Load) add(other Load) {
	l.MilliCPU, l.MemoryBytes, l.Pods = l.MilliCPU+other.MilliCPU, l.MemoryBytes+other.MemoryBytes, l.Pods+other.Pods
	for name, amount := range other.Extended {
		if l.Extended == nil {
			l.Extended = map[corev1.ResourceName]int64{}
		}
		l.Extended[name] += amount
	}
}

func percentOf(used, allocatable int64) int {
	if allocatable <= 0 {
		return 0
	}
	return int(math.Round(100 * float64(used) / float64(allocatable)))
}
