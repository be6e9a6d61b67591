package policy

import "testing"

// oldValues takes three lines.
const oldValues = "deschedulerPolicy:\n  strategies:\n    RemoveFailedPods: {enabled: true}\n"

func TestDifferencesFromUpstreamsChart(t *testing.T) {
	const (
		comesAlive = "warning: deschedulerPolicy.strategies: upstream's chart ignores this block from 0.30 on, but Reseat's runs it. Upstream's runs its default profile…"
		merged     = "warning: deschedulerPolicy.strategies: upstream's chart before 0.30 also enables "
		noProfiles = "warning: deschedulerPolicy: sets no profiles, so upstream's chart runs its default profile…LowNodeUtilization…"
		oldVersion = "deschedulerPolicyAPIVersion: descheduler/v1alpha1\n"
		newVersion = "deschedulerPolicyAPIVersion: descheduler/v1alpha2\n"
		// It leaves only RemoveDuplicates and LowNodeUtilization to the defaults of 0.24.
		fewer = oldValues + "    RemovePodsViolatingNodeTaints:\n    RemovePodsViolatingNodeAffinity: {enabled: false}\n    RemovePodsViolatingInterPodAntiAffinity: {enabled: true}\n"
	)
	runValuesCases(t, "",
		problemsOf("profiles replace the default", duplicatesValues),
		problemsOf("no policy", "kind: Deployment", "line 1: "+noProfiles),
		problemsOf("only a cap", "replicas: 1\ndeschedulerPolicy: {maxNoOfPodsToEvictTotal: 1}", "line 2: "+noProfiles),
		problemsOf("strategies, any chart", oldValues, "line 2: "+comesAlive, "line 2: "+merged+"…"),
		problemsOf("strategies, a range", helmRelease(">=0.20.0", oldValues), "line 7: "+comesAlive, "line 7: "+merged+"…"),
		problemsOf("strategies, a new chart", helmRelease("0.30.x", oldValues), "line 7: "+comesAlive),
		problemsOf("strategies, an old chart", helmRelease("0.29.0", oldValues), "line 7: "+merged+"RemoveDuplicates, RemovePodsHavingTooManyRestarts, …"),
		problemsOf("strategies, declared", oldValues+oldVersion, "line 2: "+merged+"…"),
		problemsOf("strategies, declared to a new chart", helmRelease("0.30.2", oldValues+oldVersion)),
		problemsOf("strategies under the new version", oldValues+newVersion, "line 1: "+noProfiles, "line 2: error: …set deschedulerPolicyAPIVersion: descheduler/v1alpha1…"),
		problemsOf("both", duplicatesValues+"  strategies: {RemoveFailedPods: {enabled: true}}",
			"line 2: warning: deschedulerPolicy.profiles: has no effect…", "line 3: warning: …but Reseat's runs it in place of profiles…"),
		problemsOf("profiles, an old chart", helmRelease("0.28.1", duplicatesValues),
			"line 6: "+merged+"…", "line 7: warning: deschedulerPolicy.profiles: upstream's chart 0.28 ignores this block…"),
		problemsOf("profiles, declared to an old chart", helmRelease("0.28.1", duplicatesValues+newVersion)),
		problemsOf("the defaults of that version", helmRelease("0.24.1", fewer), "line 7: "+merged+"RemoveDuplicates and LowNodeUtilization, since…",
			"line 9: warning: …is configured but not enabled…"),
		problemsOf("merged params", helmRelease("0.24.1", fewer+`    RemoveDuplicates: {params: {}}
    LowNodeUtilization:
      enabled: true
      params: {nodeResourceUtilizationThresholds: {thresholds: {cpu: 5, memory: 5}, targetThresholds: {cpu: 9, memory: 9}}}`),
			"line 9: warning: …", "line 12: warning: …RemoveDuplicates: …merges in enabled: true. …", "line 12: warning: …configured but not enabled…",
			"line 13: warning: …LowNodeUtilization: …merges in thresholds.pods: 20 and targetThresholds.pods: 50. …"),
	)
	runValuesCases(t, ReseatChart, problemsOf("written for Reseat's", oldValues), problemsOf("Reseat's default", "kind: Deployment"))
}
