package policy

import (
	"fmt"
	"reflect"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/strategies"
)

type profileEntry struct {
	Name  string     `json:"name"`
	Mode  Mode       `json:"mode" policy:"own"`
	Scope scopeBlock `json:"scope" policy:"own"`
	// Moves and Safety are decoded over the top-level blocks.
	Moves        deferred `json:"moves" policy:"own"`
	Safety       deferred `json:"safety" policy:"own"`
	PluginConfig []struct {
		Name string   `json:"name"`
		Args deferred `json:"args"`
	} `json:"pluginConfig"`
	Plugins struct {
		Deschedule        pluginSet `json:"deschedule"`
		Balance           pluginSet `json:"balance"`
		Filter            pluginSet `json:"filter"`
		PreEvictionFilter pluginSet `json:"preevictionfilter"`
		Presort           pluginSet `json:"presort"`
		Sort              pluginSet `json:"sort"`
	} `json:"plugins"`
}

// pluginSet gives the shape that the decoder checks. The names are then read from the nodes, which know their lines.
type pluginSet struct {
	Enabled  []string `json:"enabled"`
	Disabled []string `json:"disabled"`
}

// strategyPoints is in the order in which upstream runs them.
var strategyPoints = []strategies.Point{strategies.Deschedule, strategies.Balance}

// plugin is an enabled strategy and its place in the file.
type plugin struct {
	*Strategy
	point           strategies.Point
	enabledAt, args *node
	// evictorArgs is nil if the profile has no entry for the DefaultEvictor.
	evictorArgs *node
}

// configured is an entry of pluginConfig. The DefaultEvictor's has no strategy.
type configured struct {
	strategy strategies.Strategy
	at       *node
}

func (p *profileEntry) read(d decoder, at *node, name string, top *Policy) []plugin {
	scope, own := p.Scope.read(d.report, at), d.readOverrides(at, top.Moves, top.Safety)
	evictor, configs := p.readConfigs(d, at.get("pluginConfig"))
	mode := readMode(d.report, at, p.Mode)
	top.profiles = append(top.profiles, &Strategy{Evictor: evictor, Mode: mode, Scope: scope, Moves: own.moves, Safety: own.safety})
	lists := at.get("plugins")
	var evictorArgs *node
	if config, ok := configs[defaultEvictor]; ok {
		evictorArgs = config.at.get("args")
	}
	var plugins []plugin
	enabled := map[string]bool{defaultEvictor: true}
	for _, point := range strategyPoints {
		for _, item := range lists.get(string(point), "enabled").items {
			config, ok := configs[item.text]
			switch {
			case !checkPoint(d.report, item, string(point)):
			case !ok:
				d.fail(item, "%s has no entry in this profile's pluginConfig; add {name: %s} there", item.text, item.text)
			case enabled[item.text]:
				d.warn(item, "%s is listed twice; it runs once", item.text)
			default:
				id := decision.Strategy{Profile: name, Name: item.text}
				s := &Strategy{ID: id, Strategy: config.strategy, Evictor: evictor, Mode: mode, Scope: scope, Moves: own.moves, Safety: own.safety}
				plugins = append(plugins, plugin{s, point, item, config.at.get("args"), evictorArgs})
			}
			enabled[item.text] = true
		}
	}
	for _, definition := range definitions() {
		if config, ok := configs[definition.Name]; ok && !enabled[definition.Name] {
			d.warn(config.at, "%s is configured but not enabled; list it under plugins.%s.enabled", definition.Name, definition.Point)
		}
	}
	checkOtherLists(d.report, lists, enabled)
	for _, window := range at.get("safety", "windows").items {
		for _, name := range window.get("strategies").items {
			if !enabled[name.text] {
				d.warn(name, "is not enabled in this profile; a strategy that none of the profile's windows covers may evict at any time")
			}
		}
	}
	return plugins
}

// readConfigs checks every entry, enabled or not, and keeps the first of each name.
func (p *profileEntry) readConfigs(d decoder, at *node) (*Evictor, map[string]configured) {
	evictor := readEvictor(d, &node{})
	configs := map[string]configured{}
	for i, config := range p.PluginConfig {
		item := at.item(i)
		if !oneOf(d.report, item.get("name"), config.Name, pluginNames()...) {
			continue
		}
		first, repeated := configs[config.Name]
		if repeated {
			d.warn(item, "has no effect: the entry for %s on line %d is the one that counts; use a second profile to run it twice", config.Name, first.at.line)
		}
		next := configured{at: item}
		if definition, ok := definitionOf(config.Name); ok {
			next.strategy = buildStrategy(d, definition, item.get("args"))
		} else if e := readEvictor(d, item.get("args")); !repeated {
			evictor = e
		}
		if !repeated {
			configs[config.Name] = next
		}
	}
	return evictor, configs
}

func buildStrategy(d decoder, definition strategies.Definition, at *node) strategies.Strategy {
	defer func() { // a running Reseat must survive it, and keep its last good policy
		if cause := recover(); cause != nil {
			d.fail(at, "%s cannot be built from these args, which is a bug: %v", definition.Name, cause)
		}
	}()
	args := definition.NewArgs()
	if outside, ok := args.(outsideArgs); ok {
		d.decodeArgs(definition.Name, at, outside.Fields())
	} else {
		d.decodeArgs(definition.Name, at, args)
	}
	var problems strategies.Problems
	strategy := args.Build(&problems)
	d.addFieldErrors(Error, at, problems.Errors)
	d.addFieldErrors(Warning, at, problems.Warnings)
	return strategy
}

func (d decoder) decodeArgs(plugin string, at *node, args any) {
	// Upstream's args are API objects, so they may carry these.
	for _, name := range []string{"apiVersion", "kind"} {
		if _, isArg := keysOf(reflect.TypeOf(args).Elem()).find(name); !isArg {
			at.remove(name)
		}
	}
	d.plugin = plugin
	d.decode(at, args)
}

// checkPoint reports whether the item names a plugin that can be enabled under this point.
func checkPoint(r *report, item *node, point string) bool {
	if !oneOf(r, item, item.text, pluginNames()...) {
		return false
	}
	home := "filter"
	if definition, ok := definitionOf(item.text); ok {
		home = string(definition.Point)
	}
	if home != point {
		r.fail(item, "%s belongs under plugins.%s.enabled", item.text, home)
	}
	return home == point
}

// checkOtherLists covers the lists that change nothing, here as upstream.
func checkOtherLists(r *report, lists *node, enabled map[string]bool) {
	for _, set := range lists.entries {
		switch items := set.value.get("enabled"); set.key {
		case "filter", "preevictionfilter":
			for _, item := range items.items {
				checkPoint(r, item, "filter")
			}
		case "presort", "sort":
			if len(items.items) > 0 {
				r.warn(items, "has no effect: no plugin runs at %s", set.key)
			}
		}
		for _, item := range set.value.get("disabled").items {
			switch {
			case item.text == defaultEvictor:
				r.warn(item, "has no effect: %s still runs, as it cannot be turned off", defaultEvictor)
			case enabled[item.text]:
				r.warn(item, "has no effect: %s still runs; to stop it, take it out of enabled", item.text)
			default:
				r.warn(item, "has no effect: a plugin runs if, and only if, enabled lists it")
			}
		}
	}
}

// profileNames counts the uses of each name.
type profileNames map[string]int

// unique returns the name, or from its second use on name#2, name#3 and so on.
func (seen profileNames) unique(name string) string {
	if seen[name]++; seen[name] > 1 {
		return seen.unique(fmt.Sprintf("%s#%d", name, seen[name]))
	}
	return name
}
