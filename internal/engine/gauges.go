package engine

import (
	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/strategies"
)

// totalled is a strategy whose measure has a gauge.
type totalled interface {
	Total(*strategies.Scene, cluster.Target) float64
}

// Measurement sums each strategy's measure over the cluster, a target at a time, so that it delays no eviction.
type Measurement struct {
	Totals map[decision.Strategy]float64

	engine *Engine
	policy *policy.Policy
	// left holds the strategies that have yet to begin, and targets what is left of the current one.
	left    []*policy.Strategy
	current *policy.Strategy
	targets []cluster.Target
}

// Measure returns a Measurement that has done nothing yet.
func (e *Engine) Measure() *Measurement {
	return &Measurement{Totals: map[decision.Strategy]float64{}, engine: e, policy: e.policy, left: e.policy.Strategies}
}

// Step does a little of the work, and reports whether there was any.
func (m *Measurement) Step() bool {
	e := m.engine
	switch {
	case m.policy != e.policy:
		*m = *e.Measure()
	case len(m.targets) > 0:
		s, target := m.current, m.targets[0]
		m.targets = m.targets[1:]
		if target.Namespace != "" && e.cluster.Workload(cluster.Ref(target)) == nil { // it has gone since the targets were listed
			break
		}
		decision.Contain(e.observer, s.ID, target, func() { m.Totals[s.ID] += s.Strategy.(totalled).Total(e.scene(s, nil), target) })
	case len(m.left) > 0:
		m.current, m.left = m.left[0], m.left[1:]
		if _, ok := m.current.Strategy.(totalled); ok {
			m.Totals[m.current.ID], m.targets = 0, e.totalTargets(m.current)
		}
	default:
		return false
	}
	return true
}

func (e *Engine) totalTargets(s *policy.Strategy) []cluster.Target {
	if whole, ok := s.Strategy.(interface{ TotalTargets() []cluster.Target }); ok {
		return whole.TotalTargets()
	}
	return s.Targets(e.scene(s, nil))
}
