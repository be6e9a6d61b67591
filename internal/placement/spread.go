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
		tally := c.Tally(t, constraint, constraints, view, nil)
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
		tally := c.Tally(cycle.template, constraint, siblings, cluster.SchedulerView, nil)
		if raw == nil {
			raw, ignored = make([]float64, len(ranking)), make([]bool, len(ranking))
			for j := range ranking {
				ignored[j] = !tally.Labelled(ranking[j].Node.Node)
			}
		}
		addCrowding(raw, ignored, ranking, tally)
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
func addCrowding(raw []float64, ignored []bool, ranking Ranking, tally *cluster.SpreadTally) {
	domains := 0
	seen := map[string]bool{}
	for j := range ranking {
		if ignored[j] {
			continue
		}
		if tally.TopologyKey == corev1.LabelHostname {
			domains++
		} else if value := ranking[j].Node.Labels[tally.TopologyKey]; !seen[value] {
			seen[value] = true
			domains++
		}
	}
	weight := math.Log(float64(domains + 2))
	for j := range ranking {
		if value, ok := ranking[j].Node.Labels[tally.TopologyKey]; ok {
			raw[j] += float64(tally.Counts[value])*weight + float64(tally.MaxSkew-1)
		}
	}
}
