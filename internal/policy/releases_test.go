package policy

import (
	"strconv"
	"strings"
	"testing"
)

// helmRelease puts the first line of the values on line 6.
func helmRelease(version, values string) string {
	return "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec:\n  chart: {spec: {chart: descheduler, version: '" + version + "'}}\n  values:\n" + indented(values, 4)
}

// application puts the first line of the helm block on line 8.
func application(helm string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec:\n  source:\n    chart: descheduler\n    targetRevision: 0.33.0\n    helm:\n" + indented(helm, 6)
}

func TestFlux(t *testing.T) {
	const (
		other = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec: {chart: {spec: {chart: web}}, values: {ingress: {}}}\n"
		byRef = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nspec: {chartRef: {kind: OCIRepository, name: a}}\n---\n" +
			"kind: OCIRepository\nmetadata: {name: a}\nspec: {url: 'oci://example.com/descheduler', ref: {tag: 0.29.0}}"
	)
	runValuesCases(t, "",
		problemsOf("valid", helmRelease("0.33.0", duplicatesValues)),
		problemsOf("lines", helmRelease("0.33.0", badValues), "line 8: error: "+badTotal),
		problemsOf("among others", other+"---\n"+helmRelease("0.33.0", badValues), "line 12: error: "+badTotal),
		problemsOf("in a list", "apiVersion: v1\nkind: List\nitems:\n-\n"+indented(helmRelease("0.33.0", badValues), 2), "line 12: error: "+badTotal),
		problemsOf("only another chart", other, "line 2: error: kind: …if it installs the chart descheduler or reseat…"),
		problemsOf("the version of a chartRef", byRef, "line 3: warning: deschedulerPolicy.strategies: upstream's chart before 0.30 also enables…"),
		problemsOf("further values", helmRelease("0.33.0", "replicas: 1")+"  valuesFrom: [{kind: ConfigMap, name: a}]", "line 7: warning: spec.valuesFrom: …not read here…"),
		problemsOf("a patch", "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: descheduler}\nspec: {values: {replicas: 1}}"),
		problemsOf("a variable", helmRelease("0.33.0", strings.Replace(badValues, "many", "${TOTAL}", 1)), `line 8: warning: …"${TOTAL}" is filled in later…`),
		problemsOf("no map", helmRelease("0.33.0", "- a"), "line 5: error: spec.values: values must be a map, not a list"),
		problemsOf("a policy of its own", helmRelease("0.33.0", "deschedulerPolicy:")+"---\n"+inConfigMap(minimal+"queue: {burst: 0}"), "line 14: error: queue.burst: …"),
	)
}

func TestArgo(t *testing.T) {
	object := "valuesObject:\n" + indented(duplicatesValues, 2)
	parameter := func(keys string) string { return application(object + "parameters:\n- {" + keys + "}") }
	const total = "name: deschedulerPolicy.maxNoOfPodsToEvictTotal, "
	runValuesCases(t, "",
		problemsOf("object", application("valuesObject:\n"+indented(badValues, 2)), "line 11: error: "+badTotal),
		problemsOf("literal text", application("values: |\n"+indented(badValues, 2)), "line 11: error: "+badTotal),
		problemsOf("quoted text", application("values: "+strconv.Quote(badValues)), "line 8: error: "+badTotal),
		problemsOf("repeat in text", application("values: |\n"+indented(duplicatesValues+"replicas: 1\nreplicas: 1", 2)), "line 12: warning: replicas: …on line 11…"),
		problemsOf("bad text", application("values: |\n  a: b\n  c: *d"), "line 10: error: this is not valid YAML…"),
		problemsOf("a map for text", application("values: {a: b}"), "line 8: error: spec.source.helm.values: must be text…"),
		problemsOf("both", application(object+"values: |\n"+indented(badValues, 2)), "line 11: warning: spec.source.helm.values: has no effect…"),
		problemsOf("files", application("valueFiles: [a.yaml]"), "line 8: warning: spec.source.helm.valueFiles: …not read here…"),
		problemsOf("a number", parameter(total+"value: '3'")),
		problemsOf("forced text", parameter(total+"value: '3', forceString: true"), "line 12: error: "+badTotal),
		problemsOf("into a list", parameter("name: 'deschedulerPolicy.profiles[0].mode', value: dryrun"), "line 12: error: deschedulerPolicy.profiles[0].mode: …did you mean DryRun?"),
		problemsOf("a list", parameter("name: deschedulerPolicy.scheduler.names, value: '{a,a}'"), "line 12: warning: deschedulerPolicy.scheduler.names[1]: …listed twice"),
		problemsOf("an escaped dot", parameter(`name: 'rbac.a\.b', value: c`), `line 12: warning: rbac["a.b"]: unknown key…`),
		problemsOf("null", parameter("name: deschedulerPolicy, value: 'null'"), "line 12: warning: deschedulerPolicy: is null…"),
		problemsOf("bad name", parameter("name: 'a[b', value: c"), "line 12: error: spec.source.helm.parameters[0].name: …is not a path…"),
		problemsOf("huge index", parameter("name: 'env[9999999]', value: c"), "line 12: error: …with indexes below 100"),
		problemsOf("only parameters", application("parameters: [{name: kind, value: CronJob}]"), "line 7: warning: deschedulerPolicy: sets no profiles…", "line 8: warning: kind: …"),
		problemsOf("sources", `apiVersion: argoproj.io/v1alpha1
kind: Application
spec:
  sources:
  - {chart: web, helm: {valueFiles: [a.yaml], values: "a: ["}}
  - {repoURL: "https://example.com/descheduler-settings.git", ref: values}
  - repoURL: https://example.com/reseat.git
    path: deploy/chart
    helm: {valuesObject: {replica: 2}}`, "line 9: error: replica: …did you mean replicas?"),
		problemsOf("a folder", "apiVersion: argoproj.io/v1alpha1\nkind: Application\nspec: {source: {path: apps/descheduler}}", "line 3: warning: spec.source.path: …not read here…"),
	)
}

func TestStrategiesSetElsewhereAreNotGuessed(t *testing.T) {
	checked := testChecker(t, "").Check([]byte(application("valueFiles: [a.yaml]")))
	assertEqual(t, true, checked.PolicyElsewhere)
	assertEqual(t, 0, len(checked.Strategies))
}

func FuzzCheck(f *testing.F) {
	f.Add([]byte(badValues))
	f.Add([]byte(helmRelease("0.29.0", oldValues)))
	f.Add([]byte(application("values: |\n" + indented(duplicatesValues, 2) + "parameters: [{name: 'deschedulerPolicy.profiles[1].name', value: '{a}'}]")))
	checker := testChecker(f, "")
	f.Fuzz(func(t *testing.T, text []byte) {
		checked := checker.Check(text)
		if checked.Problems.Err() != nil && len(checked.Strategies) > 0 {
			t.Errorf("has strategies although the errors are %v", checked.Problems.Err())
		}
		if policy, _ := Load(text); policy != nil && checked.Problems.Err() != nil {
			t.Errorf("loads, but is refused: %v", checked.Problems.Err())
		}
	})
}
