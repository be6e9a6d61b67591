package policy

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// unknownKey reports a key that its map does not have. Upstream drops such a key everywhere but in args.
func (d decoder) unknownKey(n *node, valid keys) {
	if (n.parent.parent == nil || n.parent.key == policyKey) && strings.HasPrefix(n.key, "x-") {
		return // the customary home of anchors
	}
	severity, message := Error, "unknown key"
	isArg := d.plugin != "" && n.parent.key == "args"
	switch {
	case isArg:
		message = fmt.Sprintf("%s has no arg %s", d.plugin, quote(n.key))
	case d.plugin == "" && !d.own && !meantForReseat(n, valid):
		severity, message = Warning, "unknown key, which has no effect"
	}
	names := valid.names()
	guess, home := nearest(n.key, names), d.home(n)
	if home != "" && !strings.EqualFold(guess, n.key) {
		message += "; it belongs " + home
	}
	if mode := modeAsKey(n); mode != "" {
		message += "; set safety.mode, or a profile's mode, to " + string(mode)
	} else if isArg {
		message += "; its args are " + list(names, "and")
	} else if guess == "" && home == "" {
		message += "; the keys here are " + list(names, "and")
	}
	if guess != "" {
		message += "; did you mean " + guess + "?"
	}
	d.add(severity, n, "%s", message)
}

// meantForReseat reports whether a key looks like one of Reseat's own, misspelt or misplaced.
// Ignoring it could mean evicting where the operator asked for a dry run.
func meantForReseat(n *node, valid keys) bool {
	if mode := Mode(n.text); mode == DryRun || mode == Paused || modeAsKey(n) != "" {
		return true
	}
	if k, ok := valid.find(misspelt(n.key, valid.names())); ok && k.own {
		// A block is no scalar, which tells the chart's `schedule` from `scheduler`.
		return k.name == "mode" || k.name == "scope" || n.kind == mapNode || n.kind == listNode
	}
	limits := slices.Concat(keysOf(reflect.TypeFor[safetyBlock]()), keysOf(reflect.TypeFor[movesBlock]()), keysOf(reflect.TypeFor[scopeBlock]())).names()
	name := n.key
	if _, inProfile := valid.find("scope"); inProfile {
		name = cmp.Or(misspelt(name, limits), name)
	}
	// A stray nodeSelector is common in upstream's policies, which must go on loading.
	return isOwnBlock(name) || name == "scope" || (slices.Contains(limits, name) && name != "nodeSelector")
}

// modeAsKey returns the mode that a key such as `dryRun: true` asks for, or nothing.
func modeAsKey(n *node) Mode {
	if n.canonical != "true" {
		return ""
	}
	return misspelt(n.key, []Mode{DryRun, Paused})
}

// home says where a key is valid, or nothing.
func (d decoder) home(n *node) string {
	if n.key == "nodeSelector" {
		// A trigger and the DefaultEvictor have this key too, but neither keeps the pods of other nodes from being evicted.
		return topLevel(n) + ", where it limits every profile to the pods on those nodes, or under a profile's scope"
	}
	all := d.places[n.key]
	// An entry of pluginConfig names the plugin whose args the key probably fell out of.
	plugin := d.plugin
	if plugin == "" {
		plugin = n.parent.get("name").text
	}
	if near := slices.DeleteFunc(slices.Clone(all), func(p place) bool { return plugin == "" || p.plugin != plugin }); len(near) > 0 {
		all = near
	}
	var homes []string
	plugins := map[string][]string{}
	for _, p := range all {
		if _, seen := plugins[p.path]; !seen {
			plugins[p.path], homes = nil, append(homes, p.path)
		}
		if p.plugin != "" {
			plugins[p.path] = append(plugins[p.path], p.plugin)
		}
	}
	const mostWorthListing = 3
	if len(homes) > mostWorthListing {
		return ""
	}
	for i, path := range homes {
		switch owners := plugins[path]; {
		case path == "":
			homes[i] = topLevel(n)
		case len(owners) == 0:
			homes[i] = "under " + path
		case len(owners) > mostWorthListing:
			homes[i] = fmt.Sprintf("under %s of a plugin that takes it, such as %s", path, owners[0])
		default:
			homes[i] = fmt.Sprintf("under %s of %s", path, list(owners, "or"))
		}
	}
	return list(homes, "or")
}

// topLevel names the top of the policy that n is in.
func topLevel(n *node) string {
	for ; n != nil; n = n.parent {
		if n.key == policyKey {
			return "directly under " + policyKey
		}
	}
	return "at the top level"
}
