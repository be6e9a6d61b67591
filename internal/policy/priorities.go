package policy

import (
	"slices"

	"github.com/reseat/reseat/strategies"
)

// Outranks reports whether one strategy's optional moves may raise another's measure. Unlisted strategies rank last and equal.
func (p *Policy) Outranks(a, b *Strategy) bool {
	first, second := slices.Index(p.Priorities, a.ID.Name), slices.Index(p.Priorities, b.ID.Name)
	return first >= 0 && (second < 0 || first < second)
}

// ByRank lists the strategies as Priorities does, and the rest in the policy's order.
func (p *Policy) ByRank() []*Strategy {
	return slices.SortedStableFunc(slices.Values(p.Strategies), func(a, b *Strategy) int {
		switch {
		case p.Outranks(a, b):
			return -1
		case p.Outranks(b, a):
			return 1
		}
		return 0
	})
}

func readPriorities(r *report, at *node, names []string) []string {
	if !checkLength(r, at) {
		return nil
	}
	for i, name := range names {
		if item := at.item(i); oneOf(r, item, name, strategyNames()...) && slices.Contains(names[:i], name) {
			r.fail(item, "%s is listed twice, so its rank is unclear", name)
		}
	}
	return names
}

func advisePriorities(r *report, at *node, plugins []plugin) {
	for _, item := range at.items {
		i := slices.IndexFunc(plugins, func(p plugin) bool { return p.ID.Name == item.text })
		if i < 0 {
			r.warn(item, "has no effect: no profile enables %s", item.text)
		} else if _, measured := plugins[i].Strategy.Strategy.(strategies.Measured); !measured {
			r.warn(item, "has no effect: %s makes no optional moves, and no other strategy holds it back", item.text)
		}
	}
}
