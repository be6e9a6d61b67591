package policy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The keys of the values that hold the policy, in both charts.
const (
	policyKey  = "deschedulerPolicy"
	versionKey = "deschedulerPolicyAPIVersion"
)

// release is one installation of either chart.
type release struct {
	// values is nil if they cannot be read.
	values *node
	// chart is empty if the file does not name it.
	chart Chart
	// minor is the 33 of the chart's version 0.33.0, or 0 if the file does not tell.
	minor int
	// partial is set if further values come from outside the file.
	partial bool
}

// withValues takes the values, or the part of them that a parent chart hands down.
func (rel release) withValues(r *report, values *node) release {
	if values.isSet() && values.kind != mapNode {
		r.fail(values, "values must be a map, not %s", values.describe())
		return rel
	}
	// Paths start at the values, as they do for helm --set.
	rel.values = values
	values.parent = nil
	if inner := subchartValues(values); inner != nil {
		rel.values, rel.chart, rel.minor = inner, chartNamed(inner.key), 0
	}
	return rel
}

// readsElsewhere warns of a key that brings in values from outside the file.
func (rel *release) readsElsewhere(r *report, at *node) {
	if len(at.items) > 0 {
		rel.partial = true
		r.warn(at, "brings in further values, which are not read here; check those too, or the output of helm template")
	}
}

// subchartValues returns the map under the chart's name or under an alias, or nil.
func subchartValues(values *node) *node {
	if values.find(policyKey) != nil {
		return nil
	}
	for _, e := range values.entries {
		if e.value.kind == mapNode && (e.key == "descheduler" || e.key == "reseat" || e.value.find(policyKey) != nil) {
			return e.value
		}
	}
	return nil
}

func setsPolicy(values *node) bool {
	return values.find(policyKey) != nil || subchartValues(values) != nil
}

// isValues tells values from a policy that lacks its apiVersion, and from the values of some other chart.
func isValues(document, schema *node) bool {
	if document.get("apiVersion").isSet() || document.get("kind").text == policyKind {
		return false
	}
	if setsPolicy(document) {
		return true
	}
	if hasBody(document) || document.get("kind").text == "ConfigMap" || document.get("kind").text == "List" {
		return false
	}
	known := 0
	for _, e := range document.entries {
		// A policy has a nodeSelector too, but as text.
		if schema.get("properties").find(e.key) != nil && (e.key != "nodeSelector" || e.value.kind == mapNode) {
			known++
		}
	}
	return 2*known > len(document.entries)
}

func hasBody(policy *node) bool {
	return policy.find("profiles") != nil || policy.find("strategies") != nil
}

// chartNamed returns the chart that the first telling name stands for, or nothing.
func chartNamed(names ...string) Chart {
	for _, name := range names {
		if strings.Contains(name, "reseat") {
			return ReseatChart
		} else if strings.Contains(name, "descheduler") {
			return UpstreamChart
		}
	}
	return ""
}

// guessChart takes values for upstream's unless they use something of Reseat's and do not ask for a CronJob.
func guessChart(values *node) Chart {
	ownBlock := slices.ContainsFunc(values.get(policyKey).entries, func(e entry) bool { return isOwnBlock(e.key) })
	if (ownBlock || chartNamed(values.get("image", "repository").text) == ReseatChart) && cronJobKey(values) == nil {
		return ReseatChart
	}
	return UpstreamChart
}

// oneMinor matches a version, or a range that stays within one minor release.
var oneMinor = regexp.MustCompile(`^[=~^]?v?0\.(\d+)(\.[\w*.+-]+)?$`)

func minorOf(version *node) int {
	match := oneMinor.FindStringSubmatch(version.text)
	if match == nil {
		return 0
	}
	minor, _ := strconv.Atoi(match[1])
	return minor
}
