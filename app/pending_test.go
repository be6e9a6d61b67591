package app

import (
	"fmt"
	"testing"

	"github.com/reseat/reseat/internal/report"
)

func gpuNode(name, kind string) string {
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {node.kubernetes.io/instance-type: %s}},
 status: {allocatable: {cpu: 32, memory: 64Gi, pods: 110, nvidia.com/gpu: 8, hugepages-2Mi: 1Gi}}}
`, name, kind)
}

// gpuPod is Pending if it has no node.
func gpuPod(name, node string, gpus int) string {
	status := "{phase: Running, conditions: [{type: Ready, status: 'True'}]}"
	if node == "" {
		status = "{phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}"
	}
	return fmt.Sprintf(`---
{apiVersion: v1, kind: Pod, metadata: {name: %s, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: %[1]s, uid: %[1]s, controller: true}]},
 spec: {nodeName: %q, containers: [{name: main, resources: {requests: {cpu: 1, nvidia.com/gpu: %d}}}]}, status: %s}
`, name, node, gpus, status)
}

func balancing(strategy, args string) string {
	return fmt.Sprintf("apiVersion: descheduler/v1alpha2\nmoves: {steer: true}\n"+
		"profiles: [{name: p, pluginConfig: [{name: %s, args: {%s}}], plugins: {balance: {enabled: [%[1]s]}}}]\n", strategy, args)
}

var fragmentedGPUs = gpuNode("a", "small") + gpuNode("b", "large") + gpuPod("infer", "a", 1) + gpuPod("tune", "b", 2) + gpuPod("train", "", 8) + gpuPod("huge", "", 16)

func TestPlanPlacesAPendingPod(t *testing.T) {
	dump := fragmentedGPUs + installed(balancing("MakeRoomForPendingPods", ""))
	plan := askJSON[report.Plan](t, dump, "plan")
	equal(t, []string{"default/infer a>b"}, moves(plan))
	equal(t, []report.Pending{
		{Pod: "default/huge", Workload: "ReplicaSet/huge", Reason: "no node fits: 2 lack nvidia.com/gpu (needs 16, most free 7)", NoRoom: "no available node could run it, even if it were empty"},
		{
			Pod: "default/train", Workload: "ReplicaSet/train", Node: "a", Reason: "no node fits: 2 lack nvidia.com/gpu (needs 8, most free 7)",
			Room: &report.Room{Node: "a", Moves: []report.RoomMove{{Pod: "default/infer", Destination: "b"}}},
		},
	}, plan.Pending)
	equal(t, report.Gains{PodsPlaced: 1}, plan.Gains)
	equal(t, []report.Consolidation{}, plan.Consolidations)
	says(t, ask(t, dump, "plan").stdout, "Pending pods", "default/train → a", "1 → 8 of 8", "2 → 3 of 8", "!hugepages", "Gain: 1 of 2 Pending pods placed.")
	says(t, ask(t, dump, "explain", "pod", "train").stdout, "is Pending, and would get node a", "moving 1 pod makes room on node a:", "default/infer → b")
	says(t, ask(t, dump, "explain", "pod", "infer").stdout, "would be evicted: a → b, steered", "MakeRoomForPendingPods proposes it")
}

func TestExplainNamesTheMovesThatThePolicyWouldNotMake(t *testing.T) {
	dump := fragmentedGPUs + installed(balancing("RemoveDuplicates", ""))
	says(t, ask(t, dump, "explain", "pod", "train").stdout,
		"default/train is Pending.", "2 lack nvidia.com/gpu", "moving 1 pod would make room on node a:", "the policy does not enable MakeRoomForPendingPods")
	plan := askJSON[report.Plan](t, dump, "plan")
	equal(t, 0, len(plan.Evictions))
	equal(t, "", plan.Pending[1].Node)
	says(t, ask(t, dump, "plan").stdout, "!Gain:")
}

func TestPlanEndsWithWhatIsGained(t *testing.T) {
	nodes := gpuNode("a", "small") + gpuNode("b", "small") + gpuNode("c", "large") + gpuNode("d", "unlisted") +
		gpuPod("one", "a", 1) + gpuPod("two", "b", 1) + gpuPod("three", "c", 1) + gpuPod("four", "d", 1)
	dump := nodes + installed(balancing("HighNodeUtilization", "thresholds: {cpu: 50}")+"prices: {hourly: {small: 1, large: 4.5}}\n")
	gains := askJSON[report.Plan](t, dump, "plan").Gains
	equal(t, "{2 map[nvidia.com/gpu:16] 4.5 1 0}", fmt.Sprint(gains))
	says(t, ask(t, dump, "plan").stdout, "Gain: 2 nodes freed, 16 nvidia.com/gpu freed, 4.5 an hour saved, 1 freed node without a price.")
}
