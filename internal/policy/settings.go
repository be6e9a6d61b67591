package policy

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// checkSettings reports what Reseat's chart refuses outside the policy: unknown keys, and the cases of
// templates/_checks.tpl. Upstream's chart takes them, so for its values they are warnings.
func (rel release) checkSettings(r *report, schema *node) {
	severity, values := Warning, rel.values
	if rel.chart == ReseatChart {
		severity = Error
	}
	checkValuesKeys(r, severity, values, schema)
	if at := cronJobKey(values); at != nil {
		r.add(severity, at, "describes a CronJob, which Reseat's chart refuses; set kind: Deployment, and use safety.windows to evict only at certain times")
	}
	if at := values.get("image", "repository"); strings.HasSuffix(at.text, "descheduler/descheduler") {
		r.add(severity, at, "is upstream's image, which Reseat's chart refuses; name an image of Reseat")
	}
	if at := values.get("leaderElection", "enabled"); at.canonical == "false" && !slices.Contains([]string{"", "0", "1"}, values.get("replicas").canonical) {
		r.add(severity, at, "must be true for more than one replica, or each of them would evict")
	}
	if at := values.get("deschedulingInterval"); zeroInterval.MatchString(at.text) {
		r.add(severity, at, "is zero, which Reseat's chart refuses; leave it out")
	}
	for _, option := range values.get("cmdOptions").entries {
		if owner := valueForFlag(strings.ReplaceAll(option.key, "_", "-")); owner != "" {
			r.add(severity, option.value, "is a flag that Reseat's chart sets itself; use %s instead", owner)
		}
	}
}

var zeroInterval = regexp.MustCompile(`^(0+[a-z]+)+$`)

// cronJobKey returns the key that makes the values a CronJob's, or nil.
func cronJobKey(values *node) *node {
	switch kind := values.get("kind"); {
	case kind.text == "CronJob":
		return kind
	case kind.isSet():
		return nil
	case values.get("schedule").isSet() && values.get("schedule").text != "":
		return values.get("schedule")
	case values.get("suspend").canonical == "true":
		return values.get("suspend")
	}
	return nil
}

func valueForFlag(flag string) string {
	switch {
	case flag == "configmap" || flag == "policy-config-file":
		return policyKey
	case flag == "descheduling-interval":
		return "deschedulingInterval"
	case strings.HasPrefix(flag, "leader-elect"):
		return "leaderElection"
	}
	return ""
}

// checkValuesKeys follows the schema's closed maps. The policy is an open one, and has a reader of its own.
func checkValuesKeys(r *report, severity Severity, values, schema *node) {
	if schema.get("additionalProperties").canonical != "false" {
		return
	}
	var names []string
	for _, property := range schema.get("properties").entries {
		names = append(names, property.key)
	}
	for _, e := range values.entries {
		const unknown = "unknown key, which Reseat's chart refuses"
		_, ofPolicy := keysOf(reflect.TypeFor[v1alpha2File]()).find(e.key)
		switch property, guess := schema.get("properties").find(e.key), nearest(e.key, names); {
		case property != nil:
			if e.repeats > 0 {
				r.warn(e.value, "is set twice, and this replaces the value on line %d; keep one", e.repeats)
			}
			checkValuesKeys(r, severity, e.value, property)
		case isOwnBlock(e.key):
			r.fail(e.value, "%s; it belongs under %s", unknown, policyKey)
		case ofPolicy || e.key == "strategies":
			r.add(severity, e.value, "%s; it belongs under %s", unknown, policyKey)
		case guess != "":
			r.add(severity, e.value, "%s; did you mean %s?", unknown, guess)
		default:
			r.add(severity, e.value, "%s; remove it", unknown)
		}
	}
}
