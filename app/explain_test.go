package app

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reseat/reseat/internal/report"
)

func TestExplainNodeGivesEachPodsOutcome(t *testing.T) {
	for node, want := range map[string][]string{
		"worker-1": {"shop/web-7d4b9-2hq7n Evict", "shop/web-7d4b9-8zc4t Evict", "shop/web-7d4b9-m5w9r Spared"},
		"worker-2": {"shop/mailer-5c8f6-t7v2d Evict", "shop/cache-6b9d7-q4j6s Held", "shop/payments-84c5b-d9f3k Held", "shop/search-0 Held"},
		"worker-3": {"shop/invoices-b4x7z Evict", "shop/web-7d4b9-x2k8p Spared", "shop/payments-84c5b-w6n8g Stays"},
	} {
		var got []string
		for _, f := range askJSON[report.NodeExplanation](t, example(t), "explain", "node", node).Pods {
			got = append(got, fmt.Sprint(f.Pod, " ", f.Outcome))
		}
		equal(t, want, got)
	}
	says(t, ask(t, example(t), "explain", "node", "worker-4").stdout, "pods may be sent to it\n", "the replacement of shop/mailer-5c8f6-t7v2d, from worker-2")
}

func TestExplainNodeSaysWhyNoPodIsAimedAtIt(t *testing.T) {
	young := strings.Replace(nodeYAML("x", "", ""), "status: {", `status: {conditions: [{type: Ready, status: "True", lastTransitionTime: "2026-03-01T11:59:55Z"}], `, 1)
	for node, want := range map[string]string{
		nodeYAML("x", "", "unschedulable: true"):                                         "it is cordoned",
		nodeYAML("x", "", "taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]"): "another controller is draining it",
		young: "it is too new, and counts as a destination from 2026-03-01T12:00:10Z",
	} {
		says(t, ask(t, installed(taintsPolicy)+oneToMove+node, "explain", "node", "x").stdout, "it is not a destination: "+want)
	}
}

func TestExplainPod(t *testing.T) {
	const (
		scratch = "volumes: [{name: scratch, emptyDir: {}}], "
		spread  = "nodeSelector: {kubernetes.io/os: windows}, topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]"
	)
	windows := func(spec string) string {
		return installed(policyOf("balance", "RemovePodsViolatingTopologySpreadConstraint", "")) + podsYAML("web", spec, "a", "a", "a", "a") +
			nodeYAML("a", "zone: a, kubernetes.io/os: windows", "") + nodeYAML("b", "zone: b, kubernetes.io/os: windows", "") + nodeYAML("c", "zone: c, kubernetes.io/os: linux", "")
	}
	for _, c := range []struct {
		name, dump, pod string
		want            []string
	}{
		{"one that goes", windows(spread), "web-0", []string{"default/web-0 would be evicted: a → b."}},
		{"its sibling", windows(spread), "web-3", []string{"default/web-3 stays.", "evicting default/web-0 and default/web-1 is enough"}},
		{"an emptyDir", windows(scratch + spread), "web-0", []string{"is held", "emptyDir volume scratch", "add PodsWithLocalStorage to"}},
		{"ScheduleAnyway", windows(strings.Replace(spread, "DoNotSchedule", "ScheduleAnyway", 1)), "web-0", []string{"stays.", "ScheduleAnyway", "`constraints`"}},
		{
			"a tolerated node is back", installed(taintsPolicy) + taintedPair + podsYAML("web", "tolerations: [{key: broken, operator: Exists}]", "b"), "web-0",
			[]string{"stays.", "no taint of node b is violated", "ReturnPodsToToleratedNodes"},
		},
		{
			"protections with no proposal", installed(taintsPolicy) + taintedPair + podsYAML("web", scratch, "b"), "web-0",
			[]string{"stays.", "What would protect it", "emptyDir volume scratch"},
		},
		{
			"every refusal", installed(taintsPolicy+"maxNoOfPodsToEvictPerNode: 0") + taintedPair + podsYAML("web", scratch+"nodeSelector: {disk: ssd}", "a"), "web-0",
			[]string{"✗ protection: ", "✗ cap: ", "change   maxNoOfPodsToEvictPerNode", "✗ placement: ", "until    a node has room", " b: "},
		},
		{
			"held only once others have gone", installed(taintsPolicy+"maxNoOfPodsToEvictTotal: 1") + taintedPair + podsYAML("web", "", "a", "a"), "web-1",
			[]string{"is held", "after the plan's other moves", "until    2026-03-01T12:05:00Z", "no check refuses it"},
		},
		{
			"the controller's own", installed(taintsPolicy) + taintedPair + strings.Replace(podsYAML("own", "", "a"), "labels: {", "namespace: reseat, labels: {app.kubernetes.io/name: reseat, ", 1),
			"reseat/own-0", []string{"is held", "Reseat's own pod"},
		},
	} {
		t.Run(c.name, func(t *testing.T) { says(t, ask(t, c.dump, "explain", "pod", c.pod).stdout, c.want...) })
	}
}

func TestExplainFindsOrSuggestsTheName(t *testing.T) {
	kubeconfig := writeFile(t, `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, namespace: shop}}], clusters: [{name: c, cluster: {server: "https://unused.invalid"}}]}`)
	for args, want := range map[string]string{
		"pod search-0 -n shop":                    "shop/search-0 is held",
		"pod search-0 --kubeconfig " + kubeconfig: "shop/search-0 is held",
		"pod search-0":                            "no pod search-0 in namespace default; did you mean:\n  shop/search-0\n",
		"pod shop/serch-0":                        "did you mean:\n  shop/search-0\n",
		"pod shop/mailer-0ld00-gone0":             "did you mean:\n  shop/mailer-5c8f6-t7v2d\n",
		"pod shop/nothing-alike":                  "in namespace shop\n",
		"node wrker-2":                            "did you mean:\n  worker-2\n",
	} {
		r := ask(t, example(t), strings.Fields("explain "+args)...)
		says(t, r.stdout+r.stderr, want)
	}
}

func TestAReasonNamesTheKeyThatCausesIt(t *testing.T) {
	const (
		low     = "{name: LowNodeUtilization, args: {thresholds: {cpu: 5, memory: 5}, targetThresholds: {cpu: 10, memory: 10}, numberOfNodes: 1}}"
		prefers = "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchExpressions: [{key: disk, operator: Exists}]}}]}}"
	)
	balance := func(plugins, configs, deschedule string) string {
		return installed("apiVersion: descheduler/v1alpha2\nkind: DeschedulerPolicy\nprofiles: [{name: p, pluginConfig: ["+configs+
			"], plugins: {balance: {enabled: ["+plugins+"]}, deschedule: {enabled: ["+deschedule+"]}}}]") + nodeYAML("a", "", "") + nodeYAML("b", "disk: ssd", "")
	}
	for want, dump := range map[string]string{
		"no available node is below 5% cpu and 5% memory (`thresholds`)": balance("LowNodeUtilization", low, "") + podsYAML("web", "", "a", "a", "b"),
		"`numberOfNodes` requires at least 2 available nodes":            balance("LowNodeUtilization", low, "") + podsYAML("web", "", "a", "a"),
		"priorities: list RemovePodsViolatingNodeAffinity before RemoveDuplicates": balance("RemoveDuplicates",
			"{name: RemoveDuplicates}, {name: RemovePodsViolatingNodeAffinity, args: {nodeAffinityType: [preferredDuringSchedulingIgnoredDuringExecution]}}",
			"RemovePodsViolatingNodeAffinity") + podsYAML("web", prefers, "a", "b"),
	} {
		says(t, ask(t, dump, "explain", "pod", "web-0", "-o", "json").stdout, want)
	}
}
