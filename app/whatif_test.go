package app

import (
	"strings"
	"testing"

	"github.com/reseat/reseat/internal/report"
)

func TestAWhatIfGivesItsAnswerFirst(t *testing.T) {
	r := ask(t, example(t), "plan", "--fail", "topology.kubernetes.io/zone=a")
	equal(t, "✗ 3 pods do not fit. 5 workloads lose all their replicas. 1 pod is not replaced.", strings.Split(r.stdout, "\n")[4])
	says(t, r.stdout, "3 nodes fail (worker-1, worker-2 and worker-3)", "3 pods of shop/Deployment/web", "1 would exceed maxSkew 1",
		"shop/StatefulSet/search\n    it has 1 available replica today; it stays down", "out-of-service", "!~")
}

func TestAWhatIfAsJSON(t *testing.T) {
	plan := askJSON[report.Plan](t, example(t), "plan", "--drain", "worker-2", "--add-nodes", "1:worker-4")
	w := plan.WhatIf
	equal(t, false, w.Fits)
	equal(t, []report.Unschedulable{{Casualty: report.Casualty{
		Subject: report.Subject{Pod: "shop/search-0", Replacement: true, Workload: "StatefulSet/search", Node: "worker-2"},
		Reason:  "no node fits: 4 lack memory (needs 20Gi, most free 14Gi), 1 is cordoned",
	}}}, w.Unschedulable)
	equal(t, []report.Blocked{{Casualty: report.Casualty{
		Subject: report.Subject{Pod: "shop/payments-84c5b-d9f3k", Workload: "Deployment/payments", Node: "worker-2"},
		Reason:  "PodDisruptionBudget payments needs 2 healthy pods, and has 2",
	}, Budgets: []string{"payments"}}}, w.Blocked)
	equal(t, report.ClusterBasis{Source: "standard input", Nodes: 4, Pods: 10}, plan.Cluster)
	equal(t, report.NodeLoad{Name: "worker-4-new-1", Allocatable: plan.Nodes[3].Allocatable, After: plan.Nodes[4].After}, plan.Nodes[4])

	document := askJSON[map[string]any](t, oneToMove, "plan", "--drain", "a")["whatIf"].(map[string]any)
	equal[any](t, true, document["fits"])
	equal[any](t, []any{}, document["unschedulable"])
	equal(t, nil, askJSON[map[string]any](t, example(t), "plan")["whatIf"])
}

func TestReseatActsAfterKubernetes(t *testing.T) {
	big := strings.ReplaceAll(podsYAML("big", "", "c"), "300m", "3600m")
	dump := nodeYAML("a", "", "") + nodeYAML("b", "", "") + nodeYAML("c", "", "") + podsYAML("web", "", "a", "a", "b", "b") + big
	without := askJSON[report.Plan](t, dump, "plan", "--fail", "c")
	equal(t, "default/big-0", without.WhatIf.Unschedulable[0].Pod)

	dump += installed(policyOf("balance", "MakeRoomForPendingPods", ""))
	with := askJSON[report.Plan](t, dump, "plan", "--fail", "c")
	equal(t, []string{"default/web-0 a>b"}, moves(with))
	says(t, ask(t, dump, "plan", "--fail", "c").stdout, "Everything fits. 1 pod fits only through Reseat's moves.")
}

func TestPodsThatKubernetesLeavesOnALostNode(t *testing.T) {
	const zone = "topology.kubernetes.io/zone: a, rack: "
	dump := nodeYAML("n1", zone+"x", "") + nodeYAML("n2", zone+"x", "") + nodeYAML("n3", zone+"x", "") + nodeYAML("n4", zone+"z", "") + podsYAML("web", "", "n1", "n4")
	alone := dump + installed(taintsPolicy)
	says(t, ask(t, alone, "plan", "--fail", "rack=x").stdout, "✗ 1 pod is not replaced. No pod is left Pending.", "most of a small zone is down (3 of 4 nodes)")
	w := askJSON[report.Plan](t, alone, "plan", "--fail", "rack=x").WhatIf
	equal(t, [2]bool{true, false}, [2]bool{w.Fits, w.Recovers})

	helped := dump + installed(policyOf("deschedule", "PodLifeTime", "states: [Unknown]"))
	says(t, ask(t, helped, "plan", "--fail", "rack=x").stdout, "✓ Everything fits. 1 pod is replaced only through Reseat's moves.", "!not replaced")
}

func TestABlockedPodThatWouldNotFitEither(t *testing.T) {
	says(t, ask(t, example(t), "plan", "--drain", "kubernetes.io/hostname").stdout, "needs 2 healthy pods, and has 2; no other node fits it either: 4 are cordoned")
}

func TestNewNodesTakePendingPods(t *testing.T) {
	pending := strings.Replace(podsYAML("web", "", `""`), `{phase: Running, conditions: [{type: Ready, status: "True"}]}`,
		`{phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}`, 1)
	dump := nodeYAML("a", "", "unschedulable: true") + pending
	says(t, ask(t, dump, "plan", "--add-nodes", "1:a").stdout, "✓ Everything fits. 1 Pending pod gets a node.", "the chart's default, as none is installed")
	says(t, ask(t, dump, "plan", "--drain", "a").stdout, "✗ 1 pod that is Pending today still does not fit.")
}

func TestPlanRefusesWhatItCannotShow(t *testing.T) {
	for args, want := range map[string]string{
		"--drain worker-22":     "--drain: there is no node worker-22; did you mean:\n  worker-2",
		"--fail pool=spot":      `--fail "pool=spot" matches no node`,
		"-o html -n shop":       "cannot be used with -n",
		"--group-by pool":       "--group-by is for -o html",
		"-o html --group-by x=": `no node has the label "x="`,
		"-o xml":                "must be text, json or html",
	} {
		r := ask(t, example(t), append([]string{"plan"}, strings.Fields(args)...)...)
		equal(t, result{stderr: r.stderr, code: 2}, r)
		says(t, r.stderr, want)
	}
}
