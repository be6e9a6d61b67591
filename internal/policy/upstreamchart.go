package policy

import (
	"fmt"
	"slices"
	"strings"
)

// The minor releases in which upstream's chart changed how it reads a policy.
const (
	// Its default policy gained the restarts and topology spread strategies.
	sevenDefaultsSince = 25
	// It gained deschedulerPolicyAPIVersion.
	versionKeySince = 27
	// Its default became one v1alpha2 profile.
	profilesSince = 30
)

// upstreamDefault is a strategy that upstream's chart enables unless the values say otherwise.
type upstreamDefault struct {
	name  string
	since int
	// params are those of v1alpha1. The default profile has the same as args.
	params []defaultParam
}

type defaultParam struct{ path, value string }

var upstreamDefaults = []upstreamDefault{
	{name: "RemoveDuplicates"},
	{name: "RemovePodsHavingTooManyRestarts", since: sevenDefaultsSince, params: []defaultParam{
		{"podsHavingTooManyRestarts.podRestartThreshold", "100"},
		{"podsHavingTooManyRestarts.includingInitContainers", "true"},
	}},
	{name: "RemovePodsViolatingNodeTaints"},
	{name: "RemovePodsViolatingNodeAffinity", params: []defaultParam{{"nodeAffinityType", "[requiredDuringSchedulingIgnoredDuringExecution]"}}},
	{name: "RemovePodsViolatingInterPodAntiAffinity"},
	{name: "RemovePodsViolatingTopologySpreadConstraint", since: sevenDefaultsSince},
	{name: "LowNodeUtilization", params: []defaultParam{
		{"nodeResourceUtilizationThresholds.thresholds.cpu", "20"},
		{"nodeResourceUtilizationThresholds.thresholds.memory", "20"},
		{"nodeResourceUtilizationThresholds.thresholds.pods", "20"},
		{"nodeResourceUtilizationThresholds.targetThresholds.cpu", "50"},
		{"nodeResourceUtilizationThresholds.targetThresholds.memory", "50"},
		{"nodeResourceUtilizationThresholds.targetThresholds.pods", "50"},
	}},
}

// compareWithUpstream warns where the two charts make different policies of the values. ours is the version in Reseat's.
func (rel release) compareWithUpstream(r *report, ours string) {
	given := rel.values.get(policyKey)
	strategies, profiles := given.get("strategies"), given.get("profiles")
	// With no version to go by, the chart may be either old or new.
	old, recent := rel.minor < profilesSince, rel.minor == 0 || rel.minor >= profilesSince
	readsStrategies, readsProfiles := old, recent
	if declared := rel.values.get(versionKey).text; declared != "" && (rel.minor == 0 || rel.minor >= versionKeySince) {
		readsStrategies, readsProfiles = declared == v1alpha1, declared == v1alpha2
	}
	hasProfiles, hasStrategies := given.find("profiles") != nil, len(strategies.entries) > 0
	if rel.minor == 0 && readsProfiles && (hasProfiles || !hasStrategies) {
		readsStrategies = false // nothing suggests an old chart
	}

	switch {
	case readsProfiles && hasStrategies && ours == v1alpha1 && hasProfiles:
		r.warn(strategies, "upstream's chart ignores this block from 0.%d on, but Reseat's runs it in place of profiles; remove it, or set %s: %s",
			profilesSince, versionKey, v1alpha2)
	case readsProfiles && hasStrategies && ours == v1alpha1:
		r.warn(strategies, "upstream's chart ignores this block from 0.%d on, but Reseat's runs it. Upstream's runs %s. "+
			"To run the block, set %s: %s; to keep what upstream's runs, write that under profiles instead", profilesSince, defaultProfile(), versionKey, v1alpha1)
	case readsProfiles && !hasProfiles:
		r.warn(given, "sets no profiles, so upstream's chart runs %s. Reseat's chart does not; to keep them, write them under %s.profiles",
			defaultProfile(), policyKey)
	case !readsProfiles && len(profiles.items) > 0 && ours == v1alpha2:
		r.warn(profiles, "upstream's chart 0.%d ignores this block, as it reads the policy as %s, but Reseat's runs it; remove it unless you mean it to run",
			rel.minor, v1alpha1)
	}
	// A null takes the defaults out.
	if readsStrategies && old && (strategies.isSet() || given.find("strategies") == nil) {
		rel.warnOfMergedStrategies(r, strategies)
	}
}

func defaultProfile() string {
	var names []string
	for _, strategy := range upstreamDefaults {
		names = append(names, strategy.name)
	}
	return fmt.Sprintf("its default profile, which evicts pods with local storage, spares those with claims, and enables %s", list(names, "and"))
}

// warnOfMergedStrategies says what Helm merged into a v1alpha1 policy, which is maps all the way down.
func (rel release) warnOfMergedStrategies(r *report, strategies *node) {
	chart := fmt.Sprintf("upstream's chart before 0.%d", profilesSince)
	var added []string
	for _, strategy := range upstreamDefaults {
		at := strategies.find(strategy.name)
		switch {
		case rel.minor != 0 && rel.minor < strategy.since:
		case at == nil:
			added = append(added, strategy.name)
		case at.isSet() && (at.find("enabled") == nil || at.get("enabled").canonical == "true"):
			missing := slices.DeleteFunc(append([]defaultParam{{"enabled", "true"}}, strategy.inParams()...), func(p defaultParam) bool { return overrides(at, p.path) })
			if len(missing) > 0 {
				r.warn(at, "%s merges in %s. Reseat's chart does not; write out what you want to keep", chart, describeParams(missing))
			}
		}
	}
	if len(added) == 0 {
		return
	}
	r.warn(strategies, "%s also enables %s, since Helm merges its default strategies with these values. Reseat's chart does not; "+
		"add those that you want to keep, and list the rest with enabled: false", chart, list(added, "and"))
}

func (d upstreamDefault) inParams() []defaultParam {
	params := slices.Clone(d.params)
	for i := range params {
		params[i].path = "params." + params[i].path
	}
	return params
}

// overrides reports whether the values set the path, or take it out with a null on the way.
func overrides(at *node, path string) bool {
	for key := range strings.SplitSeq(path, ".") {
		if at = at.find(key); at == nil || !at.isSet() {
			break
		}
	}
	return at != nil
}

// describeParams gives the last two keys of each path, which are enough to find it.
func describeParams(params []defaultParam) string {
	var words []string
	for _, p := range params {
		keys := strings.Split(p.path, ".")
		words = append(words, strings.Join(keys[max(0, len(keys)-2):], ".")+": "+p.value)
	}
	return list(words, "and")
}
