package guard

import (
	"fmt"
	"math"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/strategies"
)

// epsilon keeps rounding from passing for a gain or a loss.
const epsilon = 1e-6

// measure is one strategy's cost of each node for a pod, and of the node that it leaves.
type measure struct {
	strategy *policy.Strategy
	name     string
	cost     decision.Cost
	before   float64
}

// measureOf prices nodes for a pod that the settled view has lost. It is nil when the strategy does not care.
func (g *Guard) measureOf(s *policy.Strategy, pod *cluster.Pod, from *cluster.NodeInfo) *measure {
	measured, ok := s.Strategy.(strategies.Measured)
	if !ok {
		return nil
	}
	cost := measured.Cost(g.Scene(s), pod)
	if cost == nil {
		return nil
	}
	return &measure{s, measured.Measure(), cost, cost(from)}
}

func (m *measure) lowers(node *cluster.NodeInfo) bool {
	return m != nil && m.cost(node) < m.before-epsilon
}
func (m *measure) raises(node *cluster.NodeInfo) bool { return m.cost(node) > m.before+epsilon }

// judgeOfNodes says which nodes would do for one pod's replacement.
type judgeOfNodes struct {
	*inquiry
	scene  *strategies.Scene
	own    *measure
	others []*measure
	// ripens is when the first node that was too young will not be.
	ripens time.Time
}

// newJudgeOfNodes needs the pod to be out of the settled view.
func (q *inquiry) newJudgeOfNodes() *judgeOfNodes {
	j := &judgeOfNodes{inquiry: q, scene: q.Scene(q.strategy)}
	from := q.Cluster.Node(q.Pod.NodeName)
	if q.Kind != decision.OptionalMove || from == nil {
		return j
	}
	for _, s := range q.Policy.Strategies {
		if m := q.measureOf(s, q.Pod, from); s == q.strategy {
			j.own = m
		} else if m != nil {
			j.others = append(j.others, m)
		}
	}
	if j.own != nil && !math.IsNaN(j.own.before) {
		q.verdict.CostBefore = j.own.before
	}
	return j
}

// flaw is why a feasible node would not do.
type flaw uint8

const (
	flawless flaw = iota
	ownNode
	notReady
	tooYoung
	outsideSelector
	closing
	noGain
	harmful
)

func (j *judgeOfNodes) flaw(node *cluster.NodeInfo) flaw {
	switch {
	case node.Name == j.Pod.NodeName:
		return ownNode
	case !node.Ready():
		return notReady
	case !j.strategy.Evictor.NodeSelector.Matches(node.Labels):
		return outsideSelector
	}
	if opens := j.scene.OpensAt(node.Node); opens.After(j.now) {
		j.ripens = timers.Earliest(j.ripens, opens)
		return tooYoung
	}
	switch {
	case j.Kind != decision.OptionalMove:
		return flawless
	case !node.Available() || node.Consolidating() || node.FindTaint((*cluster.Taint).Drains) != nil:
		return closing
	case !j.own.lowers(node):
		return noGain
	case j.harmed(node) != nil:
		return harmful
	}
	return flawless
}

func (j *judgeOfNodes) good(node *cluster.NodeInfo) bool { return j.flaw(node) == flawless }

func (j *judgeOfNodes) harmed(node *cluster.NodeInfo) *measure {
	for _, m := range j.others {
		if m.raises(node) {
			return m
		}
	}
	return nil
}

// describe completes "node x ...".
func (j *judgeOfNodes) describe(node *cluster.NodeInfo) string {
	switch j.flaw(node) {
	case ownNode:
		return "is the pod's own"
	case notReady:
		return "is not Ready"
	case tooYoung:
		return "has only just become available and counts from " + clockTime(j.scene.OpensAt(node.Node))
	case outsideSelector:
		return fmt.Sprintf("is outside the DefaultEvictor's nodeSelector %q", j.strategy.Evictor.NodeSelector)
	case closing:
		return "is being emptied or is not available"
	case noGain:
		if j.own != nil && math.IsNaN(j.own.cost(node)) {
			return "has no fresh usage sample"
		}
		return "would not lower the " + j.strategy.Strategy.(strategies.Measured).Measure()
	case harmful:
		m := j.harmed(node)
		return fmt.Sprintf("would raise the %s that %s lowers", m.name, m.strategy.ID.Name)
	}
	return "would do"
}

// Helped judges a move by where its replacement landed. costBefore is the Verdict's.
func (g *Guard) Helped(s *policy.Strategy, from string, replacement *cluster.Pod, costBefore float64) bool {
	source, landed := g.Cluster.Node(from), g.Cluster.Node(replacement.NodeName)
	if replacement.NodeName == from {
		return false
	}
	if source == nil || landed == nil {
		return true
	}
	whatIf := g.Cluster.WhatIf()
	defer whatIf.Undo()
	m := g.measureOf(s, whatIf.Evict(replacement), source)
	if m == nil {
		return true
	}
	// Moves made since may have left this one nothing to gain; what cannot be measured is not held against it.
	cost := m.cost(landed)
	return math.IsNaN(cost+m.before) || cost < max(m.before, costBefore)-epsilon
}
