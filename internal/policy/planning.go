package policy

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

// MakesRoom reports whether the strategy moves pods for the sake of Pending ones.
func (s *Strategy) MakesRoom() bool {
	_, ok := s.Strategy.(interface{ MakesRoom() })
	return ok
}

// Plans reports whether the strategy uses the planner.
func (s *Strategy) Plans() bool { return s.consolidates() || s.MakesRoom() }

// FillTo is the lowest of the targets that other strategies keep nodes under. One that only pretends to act does not hold back one that acts.
func (p *Policy) FillTo(s *Strategy) (lowest cluster.Percentages) {
	for _, other := range p.Strategies {
		filler, ok := other.Strategy.(interface{ FillTo() cluster.Percentages })
		if !ok || (other.Mode == DryRun && s.Mode != DryRun) {
			continue
		}
		for name, percent := range filler.FillTo() {
			if known, ok := lowest[name]; !ok || percent < known {
				if lowest == nil {
					lowest = cluster.Percentages{}
				}
				lowest[name] = percent
			}
		}
	}
	return lowest
}

// WithRoomAtOnce returns a policy whose last strategy makes room for any Pending pod without waiting, to ask which moves would help.
// It has the DefaultEvictor of the first.
func (p *Policy) WithRoomAtOnce() (*Policy, *Strategy) {
	asking, _ := Load([]byte(`{apiVersion: descheduler/v1alpha2, profiles: [{name: advice,
  pluginConfig: [{name: MakeRoomForPendingPods, args: {pendingFor: 0s}}], plugins: {balance: {enabled: [MakeRoomForPendingPods]}}}]}`))
	added, with := asking.Strategies[0], *p
	added.Moves, added.Safety = p.Moves, p.Safety
	if len(p.Strategies) > 0 {
		added.Evictor = p.Strategies[0].Evictor
	}
	with.Strategies = append(slices.Clone(p.Strategies), added)
	return &with, added
}

// Enforced returns the policy as it would be if nothing were paused, dry or waiting for approval.
func (p *Policy) Enforced() *Policy {
	enforce := func(all []*Strategy) (copies []*Strategy) {
		for _, s := range all {
			enforced := *s
			enforced.Mode = Enforce
			copies = append(copies, &enforced)
		}
		return copies
	}
	resumed := *p
	resumed.Strategies, resumed.profiles = enforce(p.Strategies), enforce(p.profiles)
	return &resumed
}

type pricesBlock struct {
	Label  string             `json:"label"`
	Hourly map[string]float64 `json:"hourly"`
}

func defaultPrices() pricesBlock { return pricesBlock{Label: corev1.LabelInstanceTypeStable} }

func (b *pricesBlock) read(r *report, at *node) cluster.Prices {
	const highest = 1e9 // sums stay exact enough to compare
	checkLabelKey(r, at.get("label"), b.Label)
	for _, value := range slices.Sorted(maps.Keys(b.Hourly)) {
		if price := b.Hourly[value]; price < 0 || (price > highest && price != math.MaxFloat64) {
			r.fail(at.get("hourly", value), "must be a price from 0 to %.0f", highest)
		}
	}
	return cluster.Prices(*b)
}
