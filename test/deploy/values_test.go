package deploy_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"sigs.k8s.io/yaml"

	"github.com/reseat/reseat/deploy"
	"github.com/reseat/reseat/internal/policy"
)

const (
	profile = `{name: p, pluginConfig: [{name: RemoveDuplicates}], plugins: {balance: {enabled: [RemoveDuplicates]}}}`
	old     = `strategies: {RemoveFailedPods: {enabled: true}}`
)

var checker = policy.Checker{ChartPolicy: deploy.ChartPolicy, ChartSchema: deploy.ChartSchema, Chart: policy.ReseatChart}

func describe(strategies []*policy.Strategy) []string {
	var names []string
	for _, s := range strategies {
		names = append(names, fmt.Sprint(s.ID, s.Mode))
	}
	return names
}

func TestValidateSeesThePolicyThatHelmRenders(t *testing.T) {
	cases := []string{
		`replicas: 1`,
		`deschedulerPolicy: {safety: {mode: DryRun}, triggers: []}`,
		`deschedulerPolicy: {profiles: [` + profile + `]}`,
		`deschedulerPolicy: {profiles: []}`,
		`deschedulerPolicy: {` + old + `}`,
		`deschedulerPolicy: {profiles: [` + profile + `], ` + old + `}`,
		`deschedulerPolicy: {profiles: [` + profile + `], strategies: null}`,
		`deschedulerPolicy: {profiles: [` + profile + `], strategies: {}}`,
		`deschedulerPolicy: {apiVersion: descheduler/v1alpha2, profiles: [` + profile + `], ` + old + `}`,
		`deschedulerPolicy: {safety: {mode: "{{ print \u0060Enforce\u0060 }}"}}`,
		`deschedulerPolicy: {safety: null, queue: {burst: null}, scheduler: {names: [packer]}, x-mode: DryRun, tracing: {mode: a}}`,
		`deschedulerPolicy: {safety: {allowDowntime: false, zoneFailover: true, maxUnavailable: 100%, maxUnreadyNodes: 0, backoff: {initial: 0, max: 1.5h}}}`,
	}
	for _, path := range []string{chartDir + "/values.yaml", migratedValues} {
		text, err := os.ReadFile(path)
		must(t, err)
		cases = append(cases, string(text))
	}
	// These use every key of the last release.
	for _, version := range []string{"v1alpha1", "v1alpha2"} {
		text, err := os.ReadFile("../release/testdata/policies/" + version + ".yaml")
		must(t, err)
		text, err = yaml.YAMLToJSON(text)
		must(t, err)
		cases = append(cases, "deschedulerPolicy: "+string(text))
	}
	for _, values := range cases {
		rendered, problems := policy.Load([]byte(only[corev1.ConfigMap](t, render(t, values), "ConfigMap").Data[policy.ConfigMapKey]))
		must(t, problems.Err())
		checked := checker.Check([]byte(values))
		must(t, checked.Problems.Err())
		if diff := cmp.Diff(describe(rendered.Strategies), describe(checked.Strategies)); diff != "" {
			t.Errorf("%s (-rendered +checked):\n%s", values, diff)
		}
	}
}

// An upgrade that succeeded with one of these would leave the last good policy evicting.
func TestChartRefusesWhatReseatWould(t *testing.T) {
	for keys, want := range map[string]string{
		`safety: {mode: dryrun}`:                               "DryRun",
		`safety: {mode: null}`:                                 "mode",
		`safety: {mode: off}`:                                  "mode",
		`safety: {dryRun: true}`:                               "dryRun",
		`safety: Paused`:                                       "safety",
		`safety: {allowDowntime: "false"}`:                     "allowDowntime",
		`safety: {zoneFailover: 1}`:                            "zoneFailover",
		`safety: {maxUnavailable: 0%}`:                         "maxUnavailable",
		`safety: {evictionsPerSecond: 0}`:                      "evictionsPerSecond",
		`safety: {replacementTimeout: 0s}`:                     "replacementTimeout",
		`safety: {backoff: {max: 1d}}`:                         "max",
		`safety: {windows: [{schedule: "@daily"}]}`:            "duration",
		`safety: {windows: [{schedule: "0 3", duration: 1h}]}`: "schedule",
		`triggers: [{event: NodeRedy}]`:                        "NodeReady",
		`triggers: [{event: NodeReady, enable: false}]`:        "enable",
		`triggers: [{event: NodeReady, after: 30}]`:            "after",
		`triggers: [{event: NodeReady, strategies: [Dupes]}]`:  "RemoveDuplicates",
		`queue: {burst: 1.5}`:                                  "burst",
		`scheduler: {names: packer}`:                           "names",
		`scheduler: {scoringStrategy: Packed}`:                 "MostAllocated",
		`profiles: [{mode: paused}]`:                           "Paused",
		`profiles: [{dryRun: true}]`:                           "profiles[0].dryRun would not stop evictions",
		`profiles: [{safety: {mode: Paused}}]`:                 "mode",
		`profiles: [{scopes: {nodeSelector: a=b}}]`:            "profiles[0].scopes is misspelt",
		`profiles: [{podSelector: a=b}]`:                       "profiles[0].podSelector is misspelt or misplaced",
		`profiles: [{scope: {nodeSelecter: a=b}}]`:             "nodeSelecter",
		`profiles: [{safety: {maxUnavailable: 0}}]`:            "maxUnavailable",
		`scope: {nodeSelector: a=b}`:                           "deschedulerPolicy.scope is misspelt or misplaced",
		`strategies: {RemoveDuplicates: {mode: dry}}`:          `strategies.RemoveDuplicates.mode is "dry"`,
		`mode: DryRun`:                                         "deschedulerPolicy.mode would not stop evictions",
		`allowDowntime: false`:                                 "misplaced",
		`safeyt: {mode: DryRun}`:                               "misspelt",
		`Safety: {mode: DryRun}`:                               "misspelt",
	} {
		values := "deschedulerPolicy: {" + keys + "}"
		if _, err := template(t, values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", keys, err, want)
		}
		if checker.Check([]byte(values)).Problems.Err() == nil {
			t.Errorf("%s: the chart refuses it, but it is valid", keys)
		}
	}
}

func TestChartRefusesAWrongModeFromATemplate(t *testing.T) {
	_, err := template(t, `{global: {mode: dry}, deschedulerPolicy: {safety: {mode: "{{ .Values.global.mode }}"}}}`)
	if want := `safety.mode is "dry"`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an error with %q", err, want)
	}
}

func TestBudgetValues(t *testing.T) {
	for keys, want := range map[string]string{
		`minAvailable: 1, maxUnavailable: ""`:     `{minAvailable: 1}`,
		`minAvailable: "", maxUnavailable: 50%`:   `{maxUnavailable: 50%}`,
		`minAvailable: "", maxUnavailable: ""`:    `{maxUnavailable: 1}`,
		`minAvailable: 0, maxUnavailable: 2`:      `{maxUnavailable: 2}`,
		`minAvailable: 0`:                         `{minAvailable: 0}`,
		`maxUnavailable: 0`:                       `{maxUnavailable: 0}`,
		`unhealthyPodEvictionPolicy: AlwaysAllow`: `{maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow}`,
	} {
		got := only[policyv1.PodDisruptionBudget](t, render(t, "podDisruptionBudget: {enabled: true, "+keys+"}"), "PodDisruptionBudget").Spec
		spec := policyv1.PodDisruptionBudgetSpec{Selector: got.Selector}
		must(t, yaml.UnmarshalStrict([]byte(want), &spec))
		if diff := cmp.Diff(spec, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", keys, diff)
		}
	}
}
