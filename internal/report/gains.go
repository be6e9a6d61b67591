package report

import (
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

// Gains is what a plan achieves.
type Gains struct {
	// Nodes counts those that had pods and are emptied.
	Nodes int `json:"nodes"`
	// Resources sums the extended resources, such as GPUs, of the nodes on which some were in use and none are afterwards.
	Resources map[corev1.ResourceName]int64 `json:"resources,omitempty"`
	// HourlyCost is the sum of the emptied nodes' prices. UnpricedNodes counts those that the policy's prices leave out.
	HourlyCost    float64 `json:"hourlyCost"`
	UnpricedNodes int     `json:"unpricedNodes,omitempty"`
	// PodsPlaced counts the Pending pods that get a node.
	PodsPlaced int `json:"podsPlaced"`
}

func (r *run) gains(in *Input, plan *Plan) (gains Gains) {
	for _, c := range plan.Consolidations {
		if before := in.Cluster.Node(c.Node); c.State == decision.ConsolidationEmptied && before.MovablePods > 0 {
			gains.addNode(before, in.Policy.Prices)
			gains.addResources(before, r.after.Node(c.Node))
		} else if c.State == decision.ConsolidationCleared {
			gains.addResources(before, r.after.Node(c.Node))
		}
	}
	gains.HourlyCost = roundPrice(gains.HourlyCost)
	for _, pending := range plan.Pending {
		if pending.Node != "" {
			gains.PodsPlaced++
		}
	}
	return gains
}

// roundPrice hides the error of a sum of floats.
func roundPrice(price float64) float64 { return math.Round(price*1e6) / 1e6 }

func (g *Gains) addNode(node *cluster.NodeInfo, prices cluster.Prices) {
	g.Nodes++
	if price, known := prices.Of(node.Node); known {
		g.HourlyCost += price
	} else if len(prices.Hourly) > 0 {
		g.UnpricedNodes++
	}
}

func (g *Gains) addResources(before, after *cluster.NodeInfo) {
	for name, amount := range extendedOf(&before.Allocatable) {
		if before.Load.Get(name) > 0 && after.Load.Get(name) == 0 {
			if g.Resources == nil {
				g.Resources = map[corev1.ResourceName]int64{}
			}
			g.Resources[name] += amount
		}
	}
}

// extendedOf leaves out huge pages and attachable volumes, which have no domain in their name.
func extendedOf(r *cluster.Resources) (extended map[corev1.ResourceName]int64) {
	for _, amount := range r.Extended {
		if amount.Value > 0 && strings.Contains(string(amount.Name), "/") {
			if extended == nil {
				extended = map[corev1.ResourceName]int64{}
			}
			extended[amount.Name] = amount.Value
		}
	}
	return extended
}
