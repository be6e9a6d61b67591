package policy

import (
	"reflect"
	"slices"
	"sync"
)

// commonKeys is the top-level keys of both versions.
type commonKeys struct {
	APIVersion   deferred `json:"apiVersion"`
	Kind         deferred `json:"kind"`
	NodeSelector string   `json:"nodeSelector"`
	PerNode      *uint    `json:"maxNoOfPodsToEvictPerNode"`
	PerNamespace *uint    `json:"maxNoOfPodsToEvictPerNamespace"`
	ownBlocks
}

// ownBlocks is what Reseat adds to upstream's format.
type ownBlocks struct {
	Triggers   []triggerEntry `json:"triggers" policy:"own"`
	Queue      queueBlock     `json:"queue" policy:"own"`
	Safety     safetyBlock    `json:"safety" policy:"own"`
	Moves      movesBlock     `json:"moves" policy:"own"`
	Priorities []string       `json:"priorities" policy:"own"`
	Scheduler  schedulerBlock `json:"scheduler" policy:"own"`
	Prices     pricesBlock    `json:"prices" policy:"own"`
	History    historyBlock   `json:"history" policy:"own"`
}

func isOwnBlock(key string) bool {
	_, ok := keysOf(reflect.TypeFor[ownBlocks]()).find(key)
	return ok
}

func defaultKeys() commonKeys {
	return commonKeys{ownBlocks: ownBlocks{Queue: defaultQueue(), Safety: defaultSafety(), Moves: defaultMoves(), Scheduler: defaultScheduler(), Prices: defaultPrices(), History: defaultHistory()}}
}

type v1alpha2File struct {
	commonKeys
	Profiles           []profileEntry `json:"profiles"`
	Total              *uint          `json:"maxNoOfPodsToEvictTotal"`
	GracePeriodSeconds *int64         `json:"gracePeriodSeconds"`
	FailureEvents      bool           `json:"evictionFailureEventNotification"`
	providerKeys
}

var v1alpha2Places = sync.OnceValue(func() places { return places{}.add(reflect.TypeFor[v1alpha2File](), place{}).addPlugins() })

func readV1alpha2(r *report, root *node) *Policy {
	checkOtherBody(r, root, "strategies", "profiles", v1alpha1)
	// Release 0.32 read this key only with a capital.
	if i := slices.IndexFunc(root.entries, func(e entry) bool { return e.key == "EvictionFailureEventNotification" }); i >= 0 {
		root.entries[i].key = "evictionFailureEventNotification"
	}
	d := decoder{report: r, places: v1alpha2Places()}
	file := v1alpha2File{commonKeys: defaultKeys()}
	d.decode(root, &file)

	p := file.readTopLevel(r, root)
	var plugins []plugin
	names := profileNames{}
	for i := range file.Profiles {
		profile := &file.Profiles[i]
		plugins = append(plugins, profile.read(d, root.get("profiles").item(i), names.unique(profile.Name), p)...)
	}
	return file.assemble(r, root, root.get("profiles"), p, plugins)
}

// checkOtherBody reports the key under which the other version lists its strategies.
func checkOtherBody(r *report, root *node, theirs, ours, theirVersion string) {
	body := root.get(theirs)
	root.remove(theirs)
	switch {
	case !body.isSet():
	case len(root.get(ours).items)+len(root.get(ours).entries) > 0:
		r.warn(body, "has no effect: it is the %s form, and this version reads only %s", theirVersion, ours)
	default:
		r.fail(body, "is the %s form, so this policy would do nothing; set %s: %s, or rewrite it as %s", theirVersion, root.get("apiVersion").key, theirVersion, ours)
	}
}

func (f *v1alpha2File) readTopLevel(r *report, root *node) *Policy {
	return &Policy{
		NodeSelector:       parseSelector(r, Error, root.get("nodeSelector"), f.NodeSelector),
		Caps:               Caps{PerNode: f.PerNode, PerNamespace: f.PerNamespace, Total: f.Total},
		GracePeriodSeconds: f.GracePeriodSeconds,
		FailureEvents:      f.FailureEvents,
		Triggers:           readTriggers(r, root.get("triggers"), f.Triggers),
		Queue:              f.Queue.read(r, root.get("queue")),
		Safety:             f.Safety.read(r, root.get("safety")),
		Moves:              f.Moves.read(r, root.get("moves")),
		Priorities:         readPriorities(r, root.get("priorities"), f.Priorities),
		Prices:             f.Prices.read(r, root.get("prices")),
		History:            f.History.read(r, root.get("history")),
		Scheduler:          f.Scheduler.read(r, root.get("scheduler")),
	}
}

// assemble completes a policy with the enabled plugins, which body lists.
func (f *v1alpha2File) assemble(r *report, root, body *node, p *Policy, plugins []plugin) *Policy {
	p.Prometheus, plugins = f.readProviders(r, root, plugins)
	for _, point := range strategyPoints {
		for _, plugin := range plugins {
			if plugin.point == point {
				plugin.Mode = moreCautious(plugin.Mode, p.Safety.Mode)
				p.Strategies = append(p.Strategies, plugin.Strategy)
			}
		}
	}
	p.completeProfiles(r)
	// After an error some strategies may be missing, and advice about the whole would mislead.
	if !r.failed {
		advise(r, root, body, p, plugins)
	}
	return p
}
