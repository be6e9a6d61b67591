package policy

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/reseat/reseat/strategies"
)

// advise warns of what is valid in each part but, as a whole, probably not what was meant.
func advise(r *report, root, body *node, p *Policy, plugins []plugin) {
	adviseLimits(r, root, p)
	if len(plugins) == 0 {
		r.warn(body, "no strategy is enabled, so nothing is ever evicted")
		return
	}
	enabled := map[string]bool{}
	for _, plugin := range plugins {
		enabled[plugin.ID.Name] = true
		if plugin.ID.Name == "UnblockDrains" && plugin.Moves.Surge == SurgeNever {
			r.warn(plugin.enabledAt, "has no effect: %s only surges, and moves.surge is %s; set it to %s", plugin.ID.Name, SurgeNever, SurgeWhenNeeded)
		}
	}
	adviseOpposites(r, plugins, enabled)
	advisePriorities(r, root.get("priorities"), plugins)
	adviseDestinations(r, p.NodeSelector, plugins)
	adviseTriggers(r, root.get("triggers"), p.Triggers, plugins, enabled)
	for _, window := range root.get("safety", "windows").items {
		for _, name := range window.get("strategies").items {
			if !enabled[name.text] {
				r.warn(name, "has no effect: no profile enables %s", name.text)
			}
		}
	}
}

func adviseLimits(r *report, root *node, p *Policy) {
	for _, key := range []string{"maxNoOfPodsToEvictPerNode", "maxNoOfPodsToEvictPerNamespace", "maxNoOfPodsToEvictTotal"} {
		if at := root.get(key); at.canonical == "0" {
			r.warn(at, "0 forbids every eviction; for no limit, leave the key out")
		}
	}
	if p.GracePeriodSeconds != nil && *p.GracePeriodSeconds < 0 {
		r.warn(root.get("gracePeriodSeconds"), "is negative; to keep each pod's own grace period, leave the key out")
	}
}

// adviseDestinations is silent if the top-level selector already keeps evictions to the same nodes, or the profile picks its own.
func adviseDestinations(r *report, sources labels.Selector, plugins []plugin) {
	limits, _ := sources.Requirements()
	for _, plugin := range plugins {
		wanted, _ := plugin.Evictor.NodeSelector.Requirements()
		if plugin.Scope.Nodes == nil && slices.ContainsFunc(wanted, func(want labels.Requirement) bool { return !slices.ContainsFunc(limits, want.Equal) }) {
			at := plugin.evictorArgs.get("nodeSelector")
			r.warn(at, "picks the nodes that pods may move to, and pods on other nodes are still evicted; to evict only from these nodes, set nodeSelector %s", topLevel(at))
		}
	}
}

func adviseOpposites(r *report, plugins []plugin, enabled map[string]bool) {
	spreaders := slices.DeleteFunc([]string{"LowNodeUtilization", "RemoveDuplicates", "RemovePodsViolatingTopologySpreadConstraint"},
		func(name string) bool { return !enabled[name] })
	for _, plugin := range plugins {
		if plugin.consolidates() && len(spreaders) > 0 {
			r.warn(plugin.enabledAt, "%s packs pods together and so pulls against %s; the guard settles it by refusing a move that sets another strategy back, so expect fewer moves",
				plugin.ID.Name, list(spreaders, "and"))
		}
	}
}

func (s *Strategy) consolidates() bool {
	_, ok := s.Strategy.(strategies.Consolidator)
	return ok
}
