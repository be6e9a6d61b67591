package app

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reseat/reseat/internal/report"
)

func moves(plan report.Plan) (list []string) {
	for _, e := range plan.Evictions {
		list = append(list, fmt.Sprintf("%s %s>%s", e.Pod, e.Node, e.Destination))
	}
	return list
}

func holds(plan report.Plan) (list []string) {
	for _, h := range plan.Held {
		list = append(list, fmt.Sprintf("%s %s", h.Pod, h.Refusal.Check))
	}
	return list
}

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(result{})); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestPlanOfTheExample(t *testing.T) {
	plan := askJSON[report.Plan](t, example(t), "plan")
	equal(t, []string{
		"shop/invoices-b4x7z worker-3>", "shop/mailer-5c8f6-t7v2d worker-2>worker-4",
		"shop/web-7d4b9-2hq7n worker-1>worker-4", "shop/web-7d4b9-8zc4t worker-1>worker-4",
	}, moves(plan))
	equal(t, []string{"shop/cache-6b9d7-q4j6s protection", "shop/payments-84c5b-d9f3k pdb", "shop/search-0 placement"}, holds(plan))
	equal(t, report.Load{MilliCPU: 2000, MemoryBytes: 5 << 30, Pods: 3}, plan.Nodes[3].After)

	r := reseat(t, "", "plan", "-f", exampleDump)
	equal(t, result{stdout: r.stdout}, r)
	says(t, r.stdout, "ConfigMap reseat/reseat-policy", "worker-2 → worker-4", "downtime: ", "██████····  60%  → ██········  20%",
		"Plan: 4 evictions (1 with downtime), 3 pods held.", "!\x1b")
}

// Scripts depend on these names, which a test that decodes into the same structs would not notice.
func TestJSONKeys(t *testing.T) {
	const basis = "version at cluster.source cluster.nodes cluster.pods policy.source policy.hash policy.paused policy.strategies.mode warnings "
	for command, paths := range map[string]string{
		"plan": "atRest waiting evictions.step evictions.pod evictions.workload evictions.node evictions.destination evictions.profile evictions.strategy " +
			"evictions.mode evictions.kind evictions.reason evictions.downtime consolidations held.pod held.objection.check held.objection.reason " +
			"held.objection.permanent held.objection.until held.objection.setting nodes.name nodes.allocatable.milliCPU nodes.before.memoryBytes nodes.after.pods",
		"explain pod shop/search-0": "pod node outcome summary objection.check answers.strategy answers.proposed answers.reason answers.objections.ruledOut.node",
		"explain node worker-2":     "node ready unschedulable taints load.after views.open pods.outcome pods.eviction.step arrivals",
	} {
		document := askJSON[any](t, example(t), strings.Fields(command)...)
		for path := range strings.FieldsSeq(basis + paths) {
			if !hasPath(document, strings.Split(path, ".")) {
				t.Errorf("%s has no %s", command, path)
			}
		}
	}
}

func hasPath(value any, path []string) bool {
	if len(path) == 0 {
		return value != nil
	}
	if list, ok := value.([]any); ok {
		return slices.ContainsFunc(list, func(item any) bool { return hasPath(item, path) })
	}
	object, ok := value.(map[string]any)
	return ok && hasPath(object[path[0]], path[1:])
}

func TestPlanKeepsOnlyWhatIsHeldAtRest(t *testing.T) {
	daemon := strings.ReplaceAll(podsYAML("agent", "", "a"), "ReplicaSet", "DaemonSet")
	dump := installed(taintsPolicy) + taintedPair + podsYAML("web", "", "a", "a", "a") + daemon + podsYAML("cache", "volumes: [{name: v, emptyDir: {}}]", "a", "a")
	plan := askJSON[report.Plan](t, dump, "plan")
	equal(t, []string{"default/web-0 a>b", "default/web-1 a>b", "default/web-2 a>b"}, moves(plan))
	equal(t, []string{"default/cache-0 protection", "default/cache-1 protection"}, holds(plan))
	says(t, ask(t, dump, "plan").stdout, "default/cache-0 and default/cache-1\n", "!agent")
}

func TestPlanConsolidates(t *testing.T) {
	dump := installed(policyOf("balance", "HighNodeUtilization", "thresholds: {cpu: 50}"))
	for _, name := range []string{"a", "b", "c"} {
		dump += nodeYAML(name, "", "") + podsYAML("on-"+name, "", name)
	}
	plan := askJSON[report.Plan](t, dump, "plan")
	if len(plan.Consolidations) != 1 || len(plan.Evictions) != 1 {
		t.Fatalf("want one node emptied, got %+v", plan)
	}
	emptied := plan.Evictions[0].Node
	says(t, ask(t, dump, "plan").stdout, "Consolidations\n  "+emptied+" is emptied")
	says(t, ask(t, dump, "explain", "node", emptied).stdout, emptied+" is emptied", "underutilized, for HighNodeUtilization", "would be evicted")
}

func TestPlanShowsWhatAPauseOrDryRunHides(t *testing.T) {
	for name, c := range map[string]struct{ configMap, mode, phrase string }{
		"annotation": {configMapYAML(installedMetadata+`, annotations: {reseat/paused: "true"}`, "policy.yaml", taintsPolicy), "Paused", "once resumed"},
		"paused":     {installed(taintsPolicy + "safety: {mode: Paused}"), "Paused", "once resumed"},
		"dry":        {installed(taintsPolicy + "safety: {mode: DryRun}"), "DryRun", "if not in DryRun"},
	} {
		t.Run(name, func(t *testing.T) {
			dump := c.configMap + oneToMove
			plan := askJSON[report.Plan](t, dump, "plan")
			equal(t, []string{"default/web-0 a>b"}, moves(plan))
			equal(t, c.mode, string(plan.Evictions[0].Mode))
			says(t, ask(t, dump, "plan").stdout, "\nMode ", "a → b  "+c.phrase)
			says(t, ask(t, dump, "explain", "pod", "web-0").stdout, "would be evicted "+c.phrase)
		})
	}
}

func TestPlanSaysWhatPauses(t *testing.T) {
	for metadata, why := range map[string]string{
		`annotations: {reseat/paused: "ture"}`: `annotated reseat/paused: "ture", which is neither a clear yes nor a clear no`,
		`annotations: {reseat/pause: "1"}`:     "the key is taken for reseat/paused",
		`annotations: {reseat/paused: "Off"}`:  "",
	} {
		dump := configMapYAML(installedMetadata+", "+metadata, "policy.yaml", taintsPolicy) + oneToMove
		policy := askJSON[report.Plan](t, dump, "plan").Policy
		equal(t, why != "", policy.Paused)
		says(t, policy.PauseReason, why)
		if why != "" {
			says(t, ask(t, dump, "plan").stdout, "paused: the policy ConfigMap is annotated reseat/pause")
		}
	}
}

func TestPlanLetsEnforcedProfilesGoFirst(t *testing.T) {
	const plugins = "pluginConfig: [{name: RemovePodsViolatingNodeTaints}], plugins: {deschedule: {enabled: [RemovePodsViolatingNodeTaints]}}"
	dump := oneToMove + installed("apiVersion: descheduler/v1alpha2\nprofiles: [{name: trial, mode: DryRun, "+plugins+"}, {name: real, "+plugins+"}]")
	says(t, ask(t, dump, "plan").stdout, "DryRun for RemovePodsViolatingNodeTaints (profile trial)", "(profile real): node a has", "1 eviction.")
}

func TestPlanReadsTheLedger(t *testing.T) {
	ledger := func(state string) string {
		return configMapYAML("name: reseat-ledger, namespace: reseat", "ledger.json", state)
	}
	capped := installed(taintsPolicy+"maxNoOfPodsToEvictTotal: 1") + oneToMove
	spent := ledger(`{"version": 1, "evictions": [{"at": "2026-03-01T11:58:00Z", "node": "a"}]}`)
	flying := ledger(`{"version": 1, "inFlight": [{"at": "2026-03-01T11:59:59Z", "pod": "web-0", "uid": "default/web-0", "node": "a",
		"workload": {"kind": "ReplicaSet", "namespace": "default", "name": "web"}}]}`)
	for _, c := range []struct{ name, dump, args, want string }{
		{"a cap", spent, "plan", "until    2026-03-01T12:03:00Z (in 3m0s)"},
		{"a shorter window", spent, "plan --descheduling-interval=1m", "Plan: 1 eviction."},
		{"turned off", spent, "plan --ledger=", "Plan: 1 eviction."},
		{"in flight", flying, "explain pod web-0", "is on its way out"},
		{"damaged", ledger("{"), "plan", "warning: the ledger reseat/reseat-ledger cannot be read"},
		{"named and absent", "", "plan --ledger=x/y", "warning: there is no ledger x/y"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := ask(t, capped+c.dump, strings.Fields(c.args)...)
			equal(t, 0, r.code)
			says(t, r.stdout+r.stderr, c.want)
		})
	}
}

func TestPlanFindsThePolicy(t *testing.T) {
	named := func(metadata string) string { return configMapYAML(metadata, "policy.yaml", taintsPolicy) }
	upstream := named("name: descheduler-policy-configmap, namespace: kube-system")
	chart := named("name: prod-policy, namespace: ops, labels: {app.kubernetes.io/name: reseat}")
	lastGood := configMapYAML("name: reseat-ledger, namespace: reseat", "last-good-policy", taintsPolicy)
	for _, c := range []struct {
		name, dump, flag, want string
		code                   int
	}{
		{"upstream's", upstream, "", "ConfigMap kube-system/descheduler-policy-configmap", 0},
		{"Reseat's before upstream's", upstream + chart, "", "ConfigMap ops/prod-policy", 0},
		{"any other", named("name: x, namespace: z") + configMapYAML("name: unrelated", "policy.yaml", "a: b"), "", "ConfigMap z/x", 0},
		{"several", chart + installed(taintsPolicy), "", "--configmap ops/prod-policy\n  --configmap reseat/reseat-policy", 2},
		{"one of several", chart + installed(taintsPolicy), "--configmap=ops/prod-policy", "ConfigMap ops/prod-policy", 0},
		{"a file", installed("{"), "--policy-config-file=" + writeFile(t, taintsPolicy), "file.yaml", 0},
		{"none", "", "", "found no installed policy in the dump", 2},
		{"absent", upstream, "--configmap=a/b", "there is no ConfigMap a/b", 2},
		{"no key", lastGood, "--configmap=reseat/reseat-ledger", "has no key policy.yaml", 2},
		{"not valid", installed(taintsPolicy + "safety: {burst: 0}"), "", "line 3: error: safety.burst", 2},
		{"the last good one", installed("{") + lastGood, "", "the last good one, in ConfigMap reseat/reseat-ledger", 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := ask(t, oneToMove+c.dump, strings.Fields("plan "+c.flag)...)
			equal(t, c.code, r.code)
			says(t, r.stdout+r.stderr, c.want)
		})
	}
}

func TestPlanGoesByTheGivenTime(t *testing.T) {
	dump := writeFile(t, installed(taintsPolicy+`safety: {windows: [{schedule: "0 22 * * *", duration: 1h, timeZone: UTC}]}`))
	at := func(time string) string {
		return reseat(t, oneToMove, "plan", "-f", dump, "-f", "-", "--at", time).stdout
	}
	says(t, at(noon), "no eviction yet, 1 pod held", "2026-03-01T22:00:00Z (in 10h0m0s)")
	says(t, at("2026-03-01T22:30:00Z"), "Plan: 1 eviction.")
}

func TestPlanByUsage(t *testing.T) {
	dump := installed(policyOf("balance", "LowNodeUtilization", "thresholds: {cpu: 20}, targetThresholds: {cpu: 50}, metricsUtilization: {source: KubernetesMetrics}")+
		"metricsProviders: [{source: KubernetesMetrics}]") + nodeYAML("a", "", "") + nodeYAML("b", "", "") + podsYAML("web", "", "a", "a")
	r := ask(t, dump, "plan")
	says(t, r.stdout+r.stderr, "nothing to evict", "warning: the dump has no usage metrics")
	const sample = "---\n{apiVersion: metrics.k8s.io/v1beta1, kind: %s, metadata: {name: %s}, timestamp: '2026-03-01T11:59:50Z', window: 10s, %s}\n"
	dump += fmt.Sprintf(sample, "NodeMetrics", "a", "usage: {cpu: 3}") + fmt.Sprintf(sample, "NodeMetrics", "b", "usage: {cpu: 0}") +
		fmt.Sprintf(sample, "PodMetrics", "web-0", "containers: [{usage: {cpu: 1500m}}]")
	r = ask(t, dump, "plan")
	says(t, r.stdout+r.stderr, "default/web-0  a → b", "warning: usage cannot be foreseen")
}

func TestTextIsBoundedAndJSONIsWhole(t *testing.T) {
	dump := installed(taintsPolicy) + nodeYAML("x", "", "taints: [{key: broken, effect: NoSchedule}]") + nodeYAML("z", "", "") +
		podsYAML("web", "", "x") + podsYAML("stuck", "nodeSelector: {kubernetes.io/hostname: x}", "x")
	for i := range 40 {
		dump += nodeYAML(fmt.Sprintf("idle-%02d", i), "", "unschedulable: true")
	}
	says(t, ask(t, dump, "plan").stdout, "\n  x  ", "\n  z  ", "and 22 more nodes, of which 0 change", "!idle-39")
	says(t, ask(t, dump, "plan", "--all").stdout, "idle-39", "!more nodes")
	says(t, ask(t, dump, "explain", "pod", "stuck-0").stdout, "idle-00, idle-01, idle-02 and 3", "!idle-39")
	equal(t, 42, len(askJSON[report.PodExplanation](t, dump, "explain", "pod", "stuck-0").Answers[0].Refusals[0].RuledOut))
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	dump := installed(taintsPolicy) + nodeYAML("a", "", `taints: [{key: "k\e[2J\x9b\u202e", effect: NoSchedule}]`) + nodeYAML("b", "", "") + podsYAML(`web\e]0;\x9b`, "", "a")
	for _, args := range []string{"plan", "plan -o json", "explain node a", "explain node a -o json", "explain pod web", "explain pod web\x1b]0;\u009b-0"} {
		r := ask(t, dump, strings.Fields(args)...)
		says(t, r.stdout+r.stderr, `web\`, "!\x1b", "!\u009b", "!\u202e")
	}
}

func TestExitCodes(t *testing.T) {
	for args, want := range map[string]int{
		"plan": 0, "plan --exit-code": 1, "explain pod web-0": 0, "explain pod web-0 --exit-code": 1, "explain pod web-1 --exit-code": 0,
		"explain node a --exit-code": 1, "explain node b --exit-code": 0, "explain node c --exit-code": 2,
	} {
		if r := ask(t, installed(taintsPolicy)+oneToMove, strings.Fields(args)...); r.code != want {
			t.Errorf("%s: want exit code %d, got %+v", args, want, r)
		}
	}
	equal(t, 0, ask(t, installed(taintsPolicy)+taintedPair+podsYAML("web", "", "b"), "plan", "--exit-code").code)
}

func TestMistakesOnTheCommandLine(t *testing.T) {
	for args, want := range map[string]string{
		"plan":                                        "With no cluster, read a dump",
		"plan -f -":                                   "the dump has no nodes",
		"plan -f - -f -":                              "only once",
		"plan -f absent.yaml":                         "absent.yaml",
		"plan -f - -o xml":                            "text, json or html",
		"plan -f - --at noon":                         "--at must be a time",
		"plan -f - --feature-gates=X=true":            "unknown gate",
		"plan --descheduling-interval=-1s":            "must not be negative",
		"explain web-0 -n shop":                       "reseat explain pod NAME",
		"explain pod":                                 "name one pod",
		"explain pod a/b/c":                           "want NAMESPACE/NAME",
		"explain pod shop/web -n other":               "that -n names",
		"plan --configmap=a/b --policy-config-file=c": "only one of",
	} {
		r := reseat(t, "", strings.Fields(args)...)
		equal(t, result{stderr: r.stderr, code: 2}, r)
		says(t, r.stderr, want)
	}
}

func TestCompletion(t *testing.T) {
	for _, c := range []struct{ args, typed, want string }{
		{"plan -o", "", "text\njson\nhtml\n"},
		{"explain node -f " + exampleDump, "worker-3", "worker-3\n"},
		{"explain pod -f " + exampleDump, "shop/se", "shop/search-0\n"},
		{"explain pod -n shop -f " + exampleDump, "se", "search-0\n"},
		{"explain pod -f " + exampleDump + " -n", "", "shop\n"},
		{"explain node", "", ""},
	} {
		equal(t, c.want+":4\n", reseat(t, "", append(strings.Fields("__complete "+c.args), c.typed)...).stdout)
	}
}
