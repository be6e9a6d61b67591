package app

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reseat/reseat/internal/report"
)

func rows(status report.Status) (list []string) {
	for _, pool := range status.Pools {
		for _, zone := range pool.Zones {
			list = append(list, fmt.Sprintf("%s/%s %d nodes %dm", pool.Name, zone.Name, zone.Nodes, zone.Requested.MilliCPU))
		}
	}
	return list
}

func TestStatusFindsThePools(t *testing.T) {
	const inA = ", topology.kubernetes.io/zone: a"
	dump := nodeYAML("k1", "karpenter.sh/nodepool: spot, team: x"+inA, "") + nodeYAML("k2", "karpenter.sh/nodepool: spot, topology.kubernetes.io/zone: b", "") +
		nodeYAML("e", "eks.amazonaws.com/nodegroup: eks"+inA, "") + nodeYAML("g", "cloud.google.com/gke-nodepool: gke"+inA, "") +
		nodeYAML("z", "kubernetes.azure.com/agentpool: aks, team: x"+inA, "") + nodeYAML("plain", "", "") + podsYAML("web", "", "k1", "k1", "z")
	equal(t, []string{"/ 1 nodes 0m", "aks/a 1 nodes 300m", "eks/a 1 nodes 0m", "gke/a 1 nodes 0m", "spot/a 1 nodes 600m", "spot/b 1 nodes 0m"},
		rows(askJSON[report.Status](t, dump, "status")))
	equal(t, []string{"/ 1 nodes 0m", "/a 2 nodes 0m", "/b 1 nodes 0m", "x/a 2 nodes 900m"}, rows(askJSON[report.Status](t, dump, "status", "--group-by", "team")))
	says(t, ask(t, dump, "status", "--group-by", "nodepool").stderr, `no node has the label "nodepool"; did you mean:`, "karpenter.sh/nodepool")
}

func TestStatusOfTheExample(t *testing.T) {
	says(t, ask(t, example(t), "status").stdout, "(none)  a     3      ██████····  57%  35–75%", "Zone a has 58% of its memory requested, and zone b 0%.",
		"4 evictions (1 with downtime), 3 pods held.", "1 by pdb, shop/payments-84c5b-d9f3k: PodDisruptionBudget payments")
}

func TestSavingsStayInTheirZoneAndLeaveAMargin(t *testing.T) {
	const small = "node.kubernetes.io/instance-type: small, topology.kubernetes.io/zone: "
	nodes := nodeYAML("a1", small+"a", "") + nodeYAML("a2", small+"a", "") + nodeYAML("b1", small+"b", "") + podsYAML("other", "", "b1") +
		installed(taintsPolicy+"prices: {hourly: {small: 0.25}}\n")
	for replicas, want := range map[int]report.Savings{11: {Nodes: 1, HourlyCost: 0.25}, 12: {}} { // 85% of a node is 11 pods and a third
		dump := nodes + podsYAML("web", "", strings.Fields(strings.Repeat("a1 a2 ", 6))[:replicas]...)
		equal(t, want, askJSON[report.Status](t, dump, "status").Savings)
	}
}

func TestANodeThatAPendingPodCouldUseIsNoSaving(t *testing.T) {
	dump := nodeYAML("a", "", "") + nodeYAML("b", "", "") + podsYAML("web", "", "a")
	equal(t, 1, askJSON[report.Status](t, dump, "status").Savings.Nodes)
	equal(t, 0, askJSON[report.Status](t, dump+podsYAML("waits", "", `""`), "status").Savings.Nodes)
}

func TestStatusStaysOneScreen(t *testing.T) {
	var dump strings.Builder
	for i := range 120 {
		dump.WriteString(nodeYAML(fmt.Sprint("n", i), fmt.Sprintf("karpenter.sh/nodepool: p%d, topology.kubernetes.io/zone: z%d", i/3, i%3), ""))
	}
	if text := ask(t, dump.String(), "status").stdout; strings.Count(text, "\n") > 32 || !strings.Contains(text, "--all shows each zone of all 40 pools") {
		t.Errorf("got:\n%s", text)
	}
	equal(t, 120, strings.Count(ask(t, dump.String(), "status", "--all").stdout, " z0 ")*3)
}

func TestUIListensOnLoopbackOnly(t *testing.T) {
	says(t, ask(t, example(t), "ui", "--listen", "0.0.0.0:0").stderr, "--listen: 0.0.0.0 is not a loopback address")
	says(t, ask(t, example(t), "ui", "--listen", "8080").stderr, `"8080" is not HOST:PORT`)
}
