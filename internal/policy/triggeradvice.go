package policy

import (
	"slices"
	"strings"

	"github.com/reseat/reseat/internal/cluster"
)

// adviseTriggers warns of entries that decide nothing, and of strategies that no event reaches.
func adviseTriggers(r *report, at *node, triggers []Trigger, plugins []plugin, enabled map[string]bool) {
	listeners := map[cluster.Event][]string{}
	for _, plugin := range plugins {
		name, events := plugin.ID.Name, plugin.Events()
		for _, event := range events {
			if !slices.Contains(listeners[event], name) {
				listeners[event] = append(listeners[event], name)
			}
		}
		if !slices.ContainsFunc(events, func(event cluster.Event) bool { return canFire(triggers, event, name) }) {
			r.warn(plugin.enabledAt, "triggers disables every event of %s (%s), so no change in the cluster starts it", name, list(events, "and"))
		}
	}
	for i := range triggers {
		trigger, item := &triggers[i], at.item(i)
		for j, name := range trigger.Strategies {
			if named := item.get("strategies").item(j); !enabled[name] {
				r.warn(named, "the trigger does not reach %s, which no profile enables", name)
			} else if !slices.Contains(listeners[trigger.Event], name) {
				r.warn(named, "the trigger does not reach %s, which with its args does not react to %s", name, trigger.Event)
			}
		}
		reached := slices.DeleteFunc(slices.Clone(listeners[trigger.Event]), func(name string) bool { return !trigger.names(name) })
		if len(reached) == 0 && len(trigger.Strategies) == 0 {
			r.warn(item, "reaches no strategy: none of those enabled reacts to %s", trigger.Event)
		}
		if j := shadowing(triggers[:i], trigger, reached); j >= 0 {
			r.warn(item, "never applies: the first match decides, and the entry on line %d matches first; put the narrower entry above it", at.item(j).line)
		}
	}
}

// canFire reports whether some occurrence of the event reaches the strategy.
func canFire(triggers []Trigger, event cluster.Event, strategy string) bool {
	for i := range triggers {
		if t := &triggers[i]; t.Event == event && t.names(strategy) && (!t.Disabled || (t.NodeSelector == nil && len(t.Taints) == 0)) {
			return !t.Disabled
		}
	}
	return true
}

// shadowing returns the earlier entry with which all the strategies that a trigger reaches are taken, or -1.
func shadowing(earlier []Trigger, trigger *Trigger, reached []string) int {
	for i := 0; i < len(earlier) && len(reached) > 0; i++ {
		if earlier[i].includes(trigger) {
			if reached = slices.DeleteFunc(reached, earlier[i].names); len(reached) == 0 {
				return i
			}
		}
	}
	return -1
}

func (t *Trigger) names(strategy string) bool {
	return len(t.Strategies) == 0 || slices.Contains(t.Strategies, strategy)
}

// includes reports whether t is sure to match every event that the other does, strategies aside.
func (t *Trigger) includes(other *Trigger) bool {
	return t.Event == other.Event && t.includesTaints(other) && t.includesNodes(other)
}

func (t *Trigger) includesNodes(other *Trigger) bool {
	if t.NodeSelector == nil || other.NodeSelector == nil {
		return t.NodeSelector == nil
	}
	ours, _ := t.NodeSelector.Requirements()
	theirs, _ := other.NodeSelector.Requirements()
	for _, requirement := range ours {
		if !slices.ContainsFunc(theirs, requirement.Equal) {
			return false
		}
	}
	return true
}

func (t *Trigger) includesTaints(other *Trigger) bool {
	if len(t.Taints) == 0 || len(other.Taints) == 0 {
		return len(t.Taints) == 0
	}
	for _, narrow := range other.Taints {
		key, _, _ := strings.Cut(narrow, "=")
		if !slices.ContainsFunc(t.Taints, func(wide string) bool {
			prefix, open := strings.CutSuffix(wide, "*")
			return wide == narrow || wide == key || (open && strings.HasPrefix(narrow, prefix))
		}) {
			return false
		}
	}
	return true
}
