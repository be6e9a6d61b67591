package placement

import (
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

// spreadLimit is a constraint and the most pods that a domain may already have.
type spreadLimit struct {
	*cluster.SpreadTally
	most int
}

func countHardSpread(c *cluster.Cluster, t *cluster.Template, constraints []cluster.Spread, view cluster.View) []spreadLimit {
	var counted []spreadLimit
	for i := range constraints {
		constraint := &constraints[i]
		if !constraint.Hard {
			continue
		}
		tally := c.Tally(t, constraint, constraints, view)
		most := smallestDomain(tally) + constraint.MaxSkew
		if constraint.Owner != nil || constraint.Selector.Matches(t.Labels) {
			most-- // the new pod counts too
		}
		counted = append(counted, spreadLimit{tally, most})
	}
	return counted
}

// skewed returns the first constraint that the node would break.
func (cycle *CycleState) skewed(node *cluster.Node) *spreadLimit {
	return firstBroken(cycle.spread, node)
}

func firstBroken(constraints []spreadLimit, node *cluster.Node) *spreadLimit {
	for i, spread := range constraints {
		if value, ok := node.Labels[spread.TopologyKey]; !ok || spread.Counts[value] > spread.most {
			return &constraints[i]
		}
	}
	return nil
}

// SkewedLater returns a test that names the topology key of a DoNotSchedule constraint which the new pod would break on
// a node once the detached pods have gone, or nothing. The test is nil for a pod that has no such constraint.
func (cycle *CycleState) SkewedLater() func(*cluster.Node) string {
	settled := countHardSpread(cycle.placer.Cluster, cycle.template, cycle.constraints, cluster.SettledView)
	if len(settled) == 0 {
		return nil
	}
	return func(node *cluster.Node) string {
		if broken := firstBroken(settled, node); broken != nil {
			return broken.TopologyKey
		}
		return ""
	}
}

// scoreSpread adds the score of the ScheduleAnyway constraints.
func (cycle *CycleState) scoreSpread(ranking Ranking) {
	c, siblings := cycle.placer.Cluster, cycle.constraints
	if cycle.builtIn {
		siblings = nil
	}
	var raw []float64
	var ignored []bool
	for i := range cycle.constraints {
		constraint := &cycle.constraints[i]
		if constraint.Hard {
			continue
		}
		tally := c.Tally(cycle.template, constraint, siblings, cluster.SchedulerView)
		if raw == nil {
			raw, ignored = make([]float64, len(ranking)), make([]bool, len(ranking))
			for _, key := range tally.Keys() {
				topology := c.Topology(key)
				for j := range ranking {
					ignored[j] = ignored[j] || topology.Of(ranking[j].Node) < 0
				}
			}
		}
		addCrowding(raw, ignored, ranking, tally, c.Topology(tally.TopologyKey))
	}
	least, most := int64(math.MaxInt64), int64(0)
	for j := range raw {
		if raw[j] = math.Round(raw[j]); !ignored[j] {
			least, most = min(least, int64(raw[j])), max(most, int64(raw[j]))
		}
	}
	for j := range raw {
		switch {
		case ignored[j]:
		case most == 0:
			ranking[j].Score += spreadWeight * maxScore
		default:
			ranking[j].Score += spreadWeight * (maxScore * (most + least - int64(raw[j])) / most)
		}
	}
}

// addCrowding weighs each node's domain by its pods. A key with more domains weighs more.
func addCrowding(raw []float64, ignored []bool, ranking Ranking, tally *cluster.SpreadTally, topology *cluster.Topology) {
	domains, byHost := 0, tally.TopologyKey == corev1.LabelHostname
	// The nodes without the label are one domain with those whose value is empty. The last entry is theirs if there are none.
	seen, unlabelled := make([]bool, topology.Len()+1), topology.Find("")
	if unlabelled < 0 {
		unlabelled = topology.Len()
	}
	for j := range ranking {
		domain := topology.Of(ranking[j].Node)
		if domain < 0 {
			domain = unlabelled
		}
		if !ignored[j] && (byHost || !seen[domain]) {
			seen[domain] = true
			domains++
		}
	}
	weight, counts := math.Log(float64(domains+2)), topology.Numbered(tally.Counts)
	for j := range ranking {
		if domain := topology.Of(ranking[j].Node); domain >= 0 {
			raw[j] += float64(counts[domain])*weight + float64(tally.MaxSkew-1)
		}
	}
}
