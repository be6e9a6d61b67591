package policy

import "slices"

// Chart says whose Helm chart some values are for.
type Chart string

// The charts.
const (
	UpstreamChart Chart = "upstream"
	ReseatChart   Chart = "reseat"
)

// Checker checks all that Load reads, and Helm values too: in a file of their own, in a Flux HelmRelease or in an
// Argo CD Application. Load refuses those, since a running Reseat must get the policy that Helm rendered.
type Checker struct {
	// ChartPolicy and ChartSchema are the files policy.yaml and values.schema.json of Reseat's chart.
	ChartPolicy, ChartSchema []byte
	// Chart is empty to tell from each file.
	Chart Chart
}

// Checked is what a file holds.
type Checked struct {
	// Strategies is empty if there is an error. For values, it is what Reseat's chart would run.
	Strategies []*Strategy
	Problems   Problems
	// Chart is empty unless the file holds values.
	Chart Chart
	// PolicyElsewhere is set for values that leave the strategies to another file or object.
	PolicyElsewhere bool
}

// Check reports every problem of a file, at its line there.
func (c Checker) Check(text []byte) Checked {
	r, schema := &report{}, parseOwn(c.ChartSchema)
	var releases []release
	if len(text) <= MaxSize {
		if documents := parse(r, text); !r.failed {
			releases = findReleases(r, documents, schema)
		}
	}
	if len(releases) == 0 {
		policy, problems := Load(text)
		if policy == nil {
			return Checked{Problems: problems}
		}
		return Checked{Strategies: policy.Strategies, Problems: problems}
	}
	var checked Checked
	for _, release := range releases {
		if release.values == nil {
			continue
		}
		if c.Chart != "" {
			release.chart = c.Chart
		} else if release.chart == "" {
			release.chart = guessChart(release.values)
		}
		checked.Chart = release.chart
		release.checkSettings(r, schema)
		strategies, found := release.readPolicy(r, parseOwn(c.ChartPolicy))
		checked.Strategies = append(checked.Strategies, strategies...)
		checked.PolicyElsewhere = checked.PolicyElsewhere || !found
	}
	if checked.Problems = r.sorted(); r.failed {
		checked.Strategies = nil
	}
	return checked
}

// parseOwn reads a file of Reseat's chart. Its lines are not the user's, so they are dropped.
func parseOwn(text []byte) *node {
	documents := parse(&report{}, text)
	if len(documents) == 0 {
		return &node{}
	}
	documents[0].moveLines(func(int) int { return 0 })
	return documents[0]
}

// findReleases returns nothing for a file that Load should judge.
func findReleases(r *report, documents []*node, schema *node) []release {
	if len(documents) > 0 && isValues(documents[0], schema) {
		if len(documents) > 1 {
			r.fail(documents[1], "a second document starts here; put it in a values file of its own")
		}
		return []release{release{}.withValues(r, documents[0])}
	}
	objects := objectsIn(documents)
	if slices.ContainsFunc(objects, holdsPolicy) {
		return nil
	}
	var releases []release
	for _, object := range objects {
		switch object.get("kind").text {
		case "HelmRelease":
			releases = append(releases, fluxReleases(r, object, objects)...)
		case "Application":
			releases = append(releases, argoReleases(r, object)...)
		}
	}
	return releases
}
