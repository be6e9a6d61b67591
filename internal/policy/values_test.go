package policy

import (
	"os"
	"strings"
	"testing"
)

const (
	// duplicatesValues takes two lines, so what a test appends starts on line 3.
	duplicatesValues = "deschedulerPolicy:\n  profiles: [{name: p, pluginConfig: [{name: RemoveDuplicates}], plugins: {balance: {enabled: [RemoveDuplicates]}}}]\n"
	badValues        = duplicatesValues + "  maxNoOfPodsToEvictTotal: many\n"
	badTotal         = "deschedulerPolicy.maxNoOfPodsToEvictTotal: must be a whole number…"
)

// testChecker has the real schema, and a default policy that tells itself from any other by its profile's name.
func testChecker(t testing.TB, chart Chart) Checker {
	t.Helper()
	schema, err := os.ReadFile("../../deploy/chart/values.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return Checker{ChartPolicy: []byte(strings.Replace(minimal, "name: p", "name: shipped", 1)), ChartSchema: schema, Chart: chart}
}

func runValuesCases(t *testing.T, chart Chart, cases ...problemCase) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			assertProblems(t, c.want, testChecker(t, chart).Check([]byte(c.text)).Problems)
		})
	}
}

func indented(text string, spaces int) string {
	margin := strings.Repeat(" ", spaces)
	return margin + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+margin) + "\n"
}

func TestStrategiesOfValues(t *testing.T) {
	const old = "  strategies: {RemoveFailedPods: {enabled: true}}\n"
	for values, want := range map[string]string{
		duplicatesValues: "p/RemoveDuplicates Enforce",
		"replicas: 2":    "shipped/RemoveDuplicates Enforce",
		"deschedulerPolicy: {safety: {mode: DryRun}}":                                "shipped/RemoveDuplicates DryRun",
		duplicatesValues + old:                                                       "strategy-RemoveFailedPods-profile/RemoveFailedPods Enforce",
		duplicatesValues + "  strategies:":                                           "p/RemoveDuplicates Enforce",
		duplicatesValues + old + "deschedulerPolicyAPIVersion: descheduler/v1alpha2": "p/RemoveDuplicates Enforce",
		duplicatesValues + old + "  apiVersion: descheduler/v1alpha2":                "p/RemoveDuplicates Enforce",
		"other: {a: b}\ndescheduler:\n" + indented(duplicatesValues, 2):              "p/RemoveDuplicates Enforce",
		"alias:\n" + indented(duplicatesValues, 2):                                   "p/RemoveDuplicates Enforce",
		"deschedulerPolicy: null":                                                    "",
		badValues:                                                                    "",
	} {
		checked := testChecker(t, "").Check([]byte(values))
		if got := strings.Join(enabledIn(&Policy{Strategies: checked.Strategies}), ", "); got != want {
			t.Errorf("%s\nenables %q, want %q; problems: %q", values, got, want, checked.Problems)
		}
	}
}

func TestWhichChart(t *testing.T) {
	for text, want := range map[string]Chart{
		duplicatesValues:                                         UpstreamChart,
		duplicatesValues + "  safety: {}":                        ReseatChart,
		duplicatesValues + "  safety: {}\nschedule: '@daily'":    UpstreamChart,
		"image: {repository: example.com/reseat}":                ReseatChart,
		"reseat: {replicas: 2}":                                  ReseatChart,
		"descheduler: {image: {repository: example.com/reseat}}": UpstreamChart,
		minimal:                                   "",
		strings.TrimPrefix(minimal, header):       "",
		"nodeSelector: pool=spot":                 "",
		"ingress: {}\npersistence: {}\nimage: {}": "",
	} {
		if got := testChecker(t, "").Check([]byte(text)).Chart; got != want {
			t.Errorf("%s\nis for the chart %q, want %q", text, got, want)
		}
	}
}

func TestProblemsOfValues(t *testing.T) {
	runValuesCases(t, ReseatChart,
		problemsOf("in the policy", badValues, "line 3: error: "+badTotal),
		problemsOf("under a parent", "descheduler:\n"+indented(badValues, 2), "line 4: error: descheduler."+badTotal),
		problemsOf("no map", "deschedulerPolicy: |\n  profiles: []", "line 1: error: deschedulerPolicy: must be a map…"),
		problemsOf("no policy", "deschedulerPolicy:", "line 1: warning: deschedulerPolicy: is null…"),
		problemsOf("two documents", duplicatesValues+"---\nreplicas: 1", "line 4: error: a second document…"),
		problemsOf("bad version", duplicatesValues+"deschedulerPolicyAPIVersion: v1alpha2", "line 3: error: deschedulerPolicyAPIVersion: …did you mean descheduler/v1alpha2?"),
		problemsOf("old version, no body", "deschedulerPolicyAPIVersion: descheduler/v1alpha1", "line 1: error: deschedulerPolicy.strategies: is missing…"),
		problemsOf("anchor", duplicatesValues+"  x-shared: {a: b}"),
		problemsOf("too deep", "deschedulerPolicy:\n  profiles: [{queue: {}}]", "line 2: error: …it belongs directly under deschedulerPolicy…"),
		problemsOf("too shallow", duplicatesValues+"safety: {mode: DryRun}", "line 3: error: safety: …it belongs under deschedulerPolicy"),
		problemsOf("misspelt", duplicatesValues+"leaderElection: {enable: true}", "line 3: error: leaderElection.enable: …did you mean enabled?"),
		problemsOf("repeated", duplicatesValues+duplicatesValues, "line 3: warning: deschedulerPolicy: is set twice…line 1…"),
		problemsOf("template", duplicatesValues+"  safety: {mode: '{{ .Values.global.mode }}'}", "line 3: warning: …mode: …is filled in later…"),
		problemsOf("template for a number", duplicatesValues+"  safety: {burst: '{{ 1 }}'}", "line 3: error: …burst: must be a whole number…"),
		problemsOf("CronJob", duplicatesValues+"suspend: true", "line 3: error: suspend: describes a CronJob…"),
	)
	runValuesCases(t, UpstreamChart,
		problemsOf("what Reseat's chart refuses", duplicatesValues+`kind: CronJob
image: {repository: example.com/descheduler/descheduler}
leaderElection: {enabled: false}
replicas: 2
deschedulingInterval: 0s
cmdOptions: {policy-config-file: /a, v: 3}
ingress: {}
profiles: []`, "line 3: warning: kind: …", "line 4: warning: image.repository: …", "line 5: warning: leaderElection.enabled: …",
			"line 7: warning: deschedulingInterval: …", "line 8: warning: cmdOptions.policy-config-file: …use deschedulerPolicy instead",
			"line 9: warning: ingress: …remove it", "line 10: warning: profiles: …it belongs under deschedulerPolicy"),
		problemsOf("a Deployment's leftover schedule", duplicatesValues+"kind: Deployment\nschedule: '@daily'"),
		problemsOf("a stop that would not work", duplicatesValues+"safety: {mode: Paused}", "line 3: error: safety: …"),
	)
}

func TestLoadRefusesValues(t *testing.T) {
	runProblemCases(t,
		problemsOf("with a kind", duplicatesValues+"kind: Deployment", "line 1: error: apiVersion: …a chart's values…"),
		problemsOf("HelmRelease", helmRelease("0.33.0", duplicatesValues), "line 2: error: kind: this HelmRelease is no policy…"),
	)
}
