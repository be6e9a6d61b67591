package policy

import (
	"regexp"
	"slices"
)

// readPolicy reads the policy that templates/_policy.tpl renders from the values. found is false if it is elsewhere.
func (rel release) readPolicy(r *report, chartPolicy *node) (strategies []*Strategy, found bool) {
	given := rel.values.get(policyKey)
	switch {
	case !given.isSet() && rel.values.find(policyKey) != nil:
		r.warn(given, "is null, so the chart makes no policy; check the ConfigMap that you supply")
		return nil, false
	case given.isSet() && given.kind != mapNode:
		r.fail(given, "must be a map, not %s", given.describe())
		return nil, true
	}
	version, found := renderedVersion(rel.values), hasBody(given) || !rel.partial
	if rel.chart == UpstreamChart && found {
		rel.compareWithUpstream(r, version.text)
	}
	root := mapAt(given, slices.Clone(given.entries)...)
	root.remove("kind")
	root.remove("apiVersion")
	root.entries = append(root.entries, entry{key: "apiVersion", value: version})
	switch {
	case hasBody(given):
	case version.text != v1alpha1:
		root.entries = append(root.entries, slices.DeleteFunc(chartPolicy.entries, func(e entry) bool { return root.find(e.key) != nil })...)
	case found:
		r.fail(given.get("strategies"), "is missing; Reseat's chart has no default for %s", v1alpha1)
		return nil, true
	default:
		return nil, false
	}
	markPlaceholders(given, template)
	// A report of its own, so that an error elsewhere in the file does not keep the policy from being read.
	own := &report{}
	policy := read(own, []*node{root})
	r.take(own)
	if own.failed || !found {
		return nil, found
	}
	return policy.Strategies, true
}

// renderedVersion returns the apiVersion that Reseat's chart gives the policy.
func renderedVersion(values *node) *node {
	given := values.get(policyKey)
	for _, at := range []*node{values.get(versionKey), given.get("apiVersion")} {
		if at.isSet() && at.text != "" {
			return at
		}
	}
	version := &node{kind: stringNode, text: v1alpha2, parent: values, key: versionKey, line: given.line}
	if old := given.find("strategies"); old != nil && (len(old.entries) > 0 || len(given.get("profiles").items) == 0) {
		version.text = v1alpha1
	}
	return version
}

var (
	// template is what the chart's tpl fills in, and variable what Flux or Argo CD does.
	template = regexp.MustCompile(`\{\{`)
	variable = regexp.MustCompile(`\$\{\w|\$ARGOCD_`)
)

func markPlaceholders(values *node, syntax *regexp.Regexp) {
	values.walk(func(n *node) {
		n.placeholder = n.placeholder || (n.kind == stringNode && syntax.MatchString(n.text))
	})
}
