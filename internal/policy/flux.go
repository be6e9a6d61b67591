package policy

import "cmp"

// fluxReleases returns the release that a HelmRelease makes, unless it is of some other chart.
func fluxReleases(r *report, object *node, others []*node) []release {
	spec := object.get("spec")
	// The second of each pair is the form of Flux 1.
	name := cmp.Or(spec.get("chart", "spec", "chart").text, spec.get("chart", "name").text)
	minor := cmp.Or(minorOf(spec.get("chart", "spec", "version")), minorOf(spec.get("chart", "version")))
	ref := spec.get("chartRef")
	for _, source := range others {
		if !ref.isSet() || source.get("kind").text != ref.get("kind").text || source.get("metadata", "name").text != ref.get("name").text {
			continue
		}
		from := source.get("spec")
		name = cmp.Or(from.get("url").text, from.get("chart").text)
		minor = cmp.Or(minorOf(from.get("ref", "tag")), minorOf(from.get("ref", "semver")), minorOf(from.get("version")))
	}
	values := spec.get("values")
	rel := release{minor: minor, chart: chartNamed(name, spec.get("chart", "spec", "sourceRef", "name").text, ref.get("name").text)}
	// A patch for a HelmRelease has only its name.
	isPatch := name == "" && !ref.isSet() && chartNamed(object.get("metadata", "name").text) != ""
	if rel.chart == "" && !isPatch && !setsPolicy(values) {
		return nil
	}
	rel.partial = isPatch
	rel.readsElsewhere(r, spec.get("valuesFrom"))
	rel.readsElsewhere(r, spec.get("chart", "spec", "valuesFiles"))
	markPlaceholders(values, variable)
	return []release{rel.withValues(r, values)}
}
