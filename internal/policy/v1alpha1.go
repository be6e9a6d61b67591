package policy

import (
	"reflect"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/decision"
)

// v1alpha1File gives the shape that the decoder checks. The params then become args as
// nodes, not as values, so that a problem keeps the line and path of the original.
type v1alpha1File struct {
	commonKeys
	legacyProtections
	Strategies map[string]struct {
		Enabled bool           `json:"enabled"`
		Weight  int            `json:"weight"`
		Mode    Mode           `json:"mode" policy:"own"`
		Params  v1alpha1Params `json:"params"`
	} `json:"strategies"`
}

type v1alpha1Params struct {
	Namespaces struct {
		Include []string `json:"include"`
		Exclude []string `json:"exclude"`
	} `json:"namespaces"`
	LabelSelector              v1alpha1Selector `json:"labelSelector"`
	NodeFit                    bool             `json:"nodeFit"`
	ThresholdPriority          int32            `json:"thresholdPriority"`
	ThresholdPriorityClassName string           `json:"thresholdPriorityClassName"`
	NodeAffinityType           []string         `json:"nodeAffinityType"`
	IncludeSoftConstraints     bool             `json:"includeSoftConstraints"`
	IncludePreferNoSchedule    bool             `json:"includePreferNoSchedule"`
	ExcludedTaints             []string         `json:"excludedTaints"`
	IncludedTaints             []string         `json:"includedTaints"`
	PodLifeTime                struct {
		MaxPodLifeTimeSeconds uint     `json:"maxPodLifeTimeSeconds"`
		States                []string `json:"states"`
		PodStatusPhases       []string `json:"podStatusPhases"`
	} `json:"podLifeTime"`
	FailedPods struct {
		ExcludeOwnerKinds       []string `json:"excludeOwnerKinds"`
		MinPodLifetimeSeconds   uint     `json:"minPodLifetimeSeconds"`
		Reasons                 []string `json:"reasons"`
		IncludingInitContainers bool     `json:"includingInitContainers"`
	} `json:"failedPods"`
	PodsHavingTooManyRestarts struct {
		PodRestartThreshold     int32 `json:"podRestartThreshold"`
		IncludingInitContainers bool  `json:"includingInitContainers"`
	} `json:"podsHavingTooManyRestarts"`
	RemoveDuplicates struct {
		ExcludeOwnerKinds []string `json:"excludeOwnerKinds"`
	} `json:"removeDuplicates"`
	NodeResourceUtilizationThresholds struct {
		Thresholds             map[string]float64 `json:"thresholds"`
		TargetThresholds       map[string]float64 `json:"targetThresholds"`
		UseDeviationThresholds bool               `json:"useDeviationThresholds"`
		NumberOfNodes          int                `json:"numberOfNodes"`
	} `json:"nodeResourceUtilizationThresholds"`
}

// v1alpha1Selector is checked only if its strategy is enabled and reads it.
type v1alpha1Selector metav1.LabelSelector

// v1alpha1Blocks names the ten strategies of this version, each with the key of params that holds its own args.
var v1alpha1Blocks = map[string]string{
	"PodLifeTime":                                 "podLifeTime",
	"RemoveFailedPods":                            "failedPods",
	"RemovePodsHavingTooManyRestarts":             "podsHavingTooManyRestarts",
	"RemovePodsViolatingInterPodAntiAffinity":     "",
	"RemovePodsViolatingNodeAffinity":             "",
	"RemovePodsViolatingNodeTaints":               "",
	"RemoveDuplicates":                            "removeDuplicates",
	"RemovePodsViolatingTopologySpreadConstraint": "",
	"LowNodeUtilization":                          "nodeResourceUtilizationThresholds",
	"HighNodeUtilization":                         "nodeResourceUtilizationThresholds",
}

var v1alpha1Places = sync.OnceValue(func() places { return places{}.add(reflect.TypeFor[v1alpha1File](), place{}) })

func readV1alpha1(r *report, root *node) *Policy {
	checkOtherBody(r, root, "profiles", "strategies", v1alpha2)
	dropNewerKeys(r, root)
	d := decoder{report: r, places: v1alpha1Places()}
	file := v1alpha1File{commonKeys: defaultKeys()}
	d.decode(root, &file)

	var plugins []plugin
	for _, e := range root.get("strategies").entries {
		name, at, settings := e.key, e.value, file.Strategies[e.key]
		if !oneOf(r, at, name, strategyNames()...) {
			continue
		}
		mode := readMode(r, at, settings.Mode)
		switch block, ok := v1alpha1Blocks[name]; {
		case !ok:
			r.fail(at, "needs apiVersion: %s", v1alpha2)
		case settings.Enabled:
			definition, _ := definitionOf(name)
			params := at.get("params")
			evictor := readEvictor(d, convertEvictor(r, name, root, params))
			args := convertArgs(r, name, keysOf(reflect.TypeOf(definition.NewArgs()).Elem()), params, block)
			id := decision.Strategy{Profile: "strategy-" + name + "-profile", Name: name}
			plugins = append(plugins, plugin{&Strategy{id, buildStrategy(d, definition, args), evictor, mode, Scope{}}, definition.Point, at, args, nil})
		case !at.get("enabled").isSet():
			r.warn(at, "%s is configured but not enabled; set enabled: true", name)
		}
	}
	return (&v1alpha2File{commonKeys: file.commonKeys}).assemble(r, root, root.get("strategies"), plugins)
}

func dropNewerKeys(r *report, root *node) {
	older := keysOf(reflect.TypeFor[v1alpha1File]()).names()
	for _, name := range keysOf(reflect.TypeFor[v1alpha2File]()).names() {
		if at := root.find(name); at != nil && !slices.Contains(older, name) {
			r.warn(at, "has no effect: it needs apiVersion: %s", v1alpha2)
			root.remove(name)
		}
	}
}

// mapAt returns a map with other entries in the place of a node.
func mapAt(n *node, entries ...entry) *node {
	return &node{kind: mapNode, entries: entries, parent: n.parent, key: n.key, line: n.line, unreadable: n.unreadable}
}

// convertEvictor takes the DefaultEvictor's args out of params.
func convertEvictor(r *report, strategy string, root, params *node) *node {
	take := func(from, to string) entry {
		defer params.remove(from)
		return entry{key: to, value: params.get(from)}
	}
	threshold := mapAt(params, take("thresholdPriority", "value"), take("thresholdPriorityClassName", "name"))
	args := mapAt(params, entry{key: "priorityThreshold", value: threshold})
	if fit := take("nodeFit", "nodeFit"); strategy != "PodLifeTime" {
		args.entries = append(args.entries, fit)
	} else if fit.value.canonical == "true" {
		r.warn(fit.value, "has no effect on PodLifeTime in %s", v1alpha1)
	}
	for _, name := range keysOf(reflect.TypeFor[legacyProtections]()).names() {
		args.entries = append(args.entries, entry{key: name, value: root.get(name)})
	}
	return args
}

// convertArgs gathers, from params and from the strategy's own block in it, the args that the strategy takes.
func convertArgs(r *report, strategy string, takes keys, params *node, block string) *node {
	args, candidates := mapAt(params), params.entries
	if block != "" {
		own := params.get(block)
		params.remove(block)
		if strategy == "PodLifeTime" {
			convertLifeTime(r, own)
		}
		args, candidates = mapAt(own), slices.Concat(params.entries, own.entries)
	}
	for _, e := range candidates {
		if _, ok := takes.find("evictableNamespaces"); ok && e.key == "namespaces" {
			e.key = "evictableNamespaces"
		}
		if _, ok := takes.find(e.key); ok {
			args.entries = append(args.entries, e)
		} else if e.value.isSet() {
			r.warn(e.value, "has no effect on %s", strategy)
		}
	}
	return args
}

func convertLifeTime(r *report, block *node) {
	// A misspelt key is only a warning here, and without the age every pod in a listed state would go.
	if age := block.get("maxPodLifeTimeSeconds"); !age.isSet() {
		block.remove(age.key)
		block.entries = append(block.entries, entry{key: age.key, value: age})
		r.reject(age, "is missing; %s requires it", v1alpha1)
	}
	states := block.get("states")
	joined := &node{kind: listNode, items: slices.Concat(block.get("podStatusPhases").items, states.items), parent: block, key: states.key, line: states.line}
	block.remove("podStatusPhases")
	block.remove("states")
	block.entries = append(block.entries, entry{key: "states", value: joined})
}
