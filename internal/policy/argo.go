package policy

import "strings"

// argoReleases returns a release for each source of an Application that installs either chart.
func argoReleases(r *report, application *node) []release {
	sources := application.get("spec", "sources").items
	if len(sources) == 0 { // Argo CD reads source only then
		sources = []*node{application.get("spec", "source")}
	}
	var releases []release
	for _, source := range sources {
		// What is wrong with the source of another chart is not ours to report.
		own := &report{}
		if rel, ours := argoRelease(own, source); ours {
			r.take(own)
			releases = append(releases, rel)
		}
	}
	return releases
}

func argoRelease(r *report, source *node) (rel release, ours bool) {
	helm, path := source.get("helm"), source.get("path").text
	rel = release{chart: chartNamed(source.get("chart").text), minor: minorOf(source.get("targetRevision"))}
	if path != "" {
		rel.chart = chartNamed(source.get("repoURL").text)
	}
	// Any other folder is the user's own chart, which has values and a version of its own.
	if rel.chart == "" && chartNamed(path) != "" {
		rel.partial, rel.minor = true, 0
		r.warn(source.get("path"), "is a folder with values or manifests of its own, which are not read here; check those too")
	}
	ours = rel.chart != "" || rel.partial || strings.Contains(helm.get("values").text, policyKey)
	rel.readsElsewhere(r, helm.get("valueFiles"))
	rel.readsElsewhere(r, helm.get("fileParameters"))

	values := argoValues(r, helm)
	if values == nil {
		return rel, ours
	}
	if (!values.isSet() || values.kind == mapNode) && checkLength(r, helm.get("parameters")) {
		for _, parameter := range helm.get("parameters").items {
			setParameter(r, values, parameter)
		}
	}
	markPlaceholders(values, variable)
	return rel.withValues(r, values), ours || setsPolicy(values)
}

// argoValues returns nil if the values cannot be read.
func argoValues(r *report, helm *node) *node {
	text, object := helm.get("values"), helm.get("valuesObject")
	switch {
	case object.isSet() && text.isSet():
		r.warn(text, "has no effect: Argo CD reads only valuesObject when both are set")
		return object
	case !text.isSet():
		return object
	case text.kind != stringNode:
		r.fail(text, "must be text, not %s; write | after the colon, or use valuesObject", text.describe())
		return nil
	}
	inner := &report{}
	documents := parse(inner, []byte(text.text))
	inner.moveInto(text, "values")
	r.take(inner)
	if inner.failed {
		return nil
	}
	if len(documents) == 0 {
		return object
	}
	values := documents[0]
	values.moveLines(text.outerLine)
	if len(documents) > 1 {
		r.fail(text, "holds more than one document; join them")
	}
	return values
}
