package forecast

import (
	"math"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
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
	// hard is nil unless a part of the measure outranks every strategy.
	hard     partlyHard
	locality decision.Locality
}

// local is a strategy that says which pods its Cost reads.
type local interface{ Locality() decision.Locality }

// partlyHard is a strategy whose Cost includes broken hard rules.
type partlyHard interface{ HardPart(cost float64) float64 }

// hardChange is below zero where the node mends such a rule, and above where it breaks one further.
func (m *measure) hardChange(node *cluster.NodeInfo) float64 {
	if m == nil || m.hard == nil {
		return 0
	}
	return m.hard.HardPart(m.cost(node)) - m.hard.HardPart(m.before)
}

// measureOf prices nodes for a pod that the settled view has lost. It is nil when the strategy does not care.
func (f *Forecaster) measureOf(s *policy.Strategy, pod *cluster.Pod, from *cluster.NodeInfo) *measure {
	measured, ok := s.Strategy.(strategies.Measured)
	if !ok {
		return nil
	}
	cost := measured.Cost(f.scene(s), pod)
	if cost == nil {
		return nil
	}
	hard, _ := s.Strategy.(partlyHard)
	m := &measure{strategy: s, name: measured.Measure(), cost: cost, before: cost(from), hard: hard}
	if l, ok := s.Strategy.(local); ok {
		m.locality = l.Locality()
	}
	return m
}

func (m *measure) lowers(node *cluster.NodeInfo) bool {
	return m != nil && m.cost(node) < m.before-epsilon
}
func (m *measure) raises(node *cluster.NodeInfo) bool { return m.cost(node) > m.before+epsilon }

// Helped judges a move by where its replacement landed. costBefore is the Prediction's.
func (f *Forecaster) Helped(s *policy.Strategy, from string, replacement *cluster.Pod, costBefore float64) bool {
	source, landed := f.placer.Cluster.Node(from), f.placer.Cluster.Node(replacement.NodeName)
	if replacement.NodeName == from {
		return false
	}
	if source == nil || landed == nil {
		return true
	}
	whatIf := f.placer.Cluster.WhatIf()
	defer whatIf.Undo()
	m := f.measureOf(s, whatIf.Evict(replacement), source)
	if m == nil {
		return true
	}
	// Moves made since may have left this one nothing to gain; what cannot be measured is not held against it.
	cost := m.cost(landed)
	return math.IsNaN(cost+m.before) || cost < max(m.before, costBefore)-epsilon
}
