package policy

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// withProfileKeys has a plain profile and one with more keys, which stand on line 6.
func withProfileKeys(keys string) string {
	const body = "pluginConfig: [{name: RemoveDuplicates}], plugins: {balance: {enabled: [RemoveDuplicates]}}"
	return header + "profiles:\n- {name: plain, " + body + "}\n- {name: own,\n  " + body + ",\n  " + keys + "}\n"
}

func TestAProfileOverridesKeyByKey(t *testing.T) {
	p := mustLoad(t, withProfileKeys("moves: {surge: Always, steer: true}, safety: {maxUnavailable: 3, churn: {per: 12h}, windows: []}")+`
moves: {surgeTimeout: 3m}
safety: {maxUnavailable: 25%, allowDowntime: false, churn: {movesPerReplica: 5}, windows: [{schedule: "0 22 * * *", duration: 1h}]}`)
	plain, own := p.Strategies[0], p.Strategies[1]
	assertEqual(t, Moves{SurgeNever, 3 * time.Minute, false}, plain.Moves)
	assertEqual(t, Moves{SurgeAlways, 3 * time.Minute, true}, own.Moves)
	assertEqual(t, intstr.FromString("25%"), plain.Safety.MaxUnavailable)
	assertEqual(t, 1, len(plain.Safety.Windows))
	want := plain.Safety
	want.MaxUnavailable, want.ChurnPer, want.Windows = intstr.FromInt32(3), 12*time.Hour, nil
	assertEqual(t, want, own.Safety)
	assertEqual(t, true, p.Steers())
	assertEqual(t, 12*time.Hour, p.LongestChurnPer())
}

func TestProblemsOfAProfilesOwnKeys(t *testing.T) {
	const at = "line 6: error: profiles[1]."
	var cases []problemCase
	for keys, want := range map[string]string{
		"scope: {nodeSelector: a b}":        at + `scope.nodeSelector: "a b" is not a label selector…`,
		"scope: {podSelector: {app: web}}":  at + "scope.podSelector: …",
		"scope: {namespaceSelector: null}":  at + "scope.namespaceSelector: has no value; to match all, leave the key out",
		"scope: null":                       at + "scope: has no value…",
		"scope: {nodeSelecter: pool=spot}":  at + "scope.nodeSelecter: unknown key; did you mean nodeSelector?",
		"scopes: {nodeSelector: pool=spot}": at + "scopes: unknown key; did you mean scope?",
		"podSelector: tier=web":             at + "podSelector: unknown key; it belongs under profiles[].scope",
		"safetty: {allowDowntime: false}":   at + "safetty: unknown key; did you mean safety?",
		"safety: {mode: DryRun}":            at + "safety.mode: belongs directly in the profile, beside its name",
		"scop: pool=spot":                   at + "scop: unknown key; did you mean scope?",
		"podSelectors: a=b":                 at + "podSelectors: unknown key…",
		"maxUnavailabel: 1":                 at + "maxUnavailabel: unknown key…",
		"safety: {windows: [{schedule: '@daily', duration: 1h, strategies: [PodLifeTime]}]}": "line 6: warning: …is not enabled in this profile…",
		"safety: {burst: 1}":            at + "safety.burst: holds for all profiles, so it belongs under safety at the top level…",
		"safety: {maxUnavailable: 0}":   at + "safety.maxUnavailable: must allow at least one pod…",
		"safety: {allowDowntime: null}": at + "safety.allowDowntime: must be set…",
		"safety: {windows: null}":       at + "safety.windows: has no value; to have none, write []",
		"safety: {churn: {per: 0s}}":    at + "safety.churn.per: must be at least 1ms",
		"safety: {window: []}":          at + "safety.window: unknown key; did you mean windows?",
		"moves: {surge: Sometimes}":     at + "moves.surge: …",
	} {
		cases = append(cases, problemsOf(keys, withProfileKeys(keys), want))
	}
	runProblemCases(t, append(cases, problemsOf("scope at the top", minimal+"scope: {nodeSelector: pool=spot}", "line 3: error: scope: unknown key; it belongs under profiles[]"))...)
}
