package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/scenario"
)

func TestTwelveNodesOfLoneReplicasArePacked(t *testing.T) {
	var nodes []string
	for i := range 12 {
		nodes = append(nodes, fmt.Sprintf("n%02d", i))
	}
	s := steered{begin(t, steering, nodes...)}
	s.InstallWith(scenario.Surge, scenario.Steer, scenario.Consolidation)
	// Together they fill four nodes to 97%.
	sizes, pods := slices.Repeat([]string{"1900m", "1300m", "700m"}, 4), map[string]string{}
	for i, node := range nodes {
		pods[node] = s.Place("on-"+node, layout{node: 1}, fixture.Requests(sizes[i], "1Gi"))[node][0]
		s.KeepAvailable("on-"+node, 1)
	}
	p := policy{
		strategy: highUsage, args: "thresholds: {cpu: 60}, parallelNodes: 3",
		top: "moves: {surge: Always, steer: true}\nsafety: {allowDowntime: false}",
	}
	r := s.startSteering(p)

	var moved []string
	for _, line := range r.AwaitCount(8, "Node emptied") {
		moved = append(moved, pods[line.Field("node")])
	}
	used := layout{}
	for _, node := range nodes {
		used[s.AwaitReady("on-"+node, 1)[0].Spec.NodeName]++
	}
	if len(used) != 4 {
		t.Errorf("the pods are at %v, want them on 4 nodes", used)
	}
	r.WantRest(p)
	s.WantEvicted(moved)
	r.WantCount(0, "Consolidation lifted")
	r.WantCount(0, "Steering missed")
	queued := r.Await("Node queued").Field("node")
	s.awaitOutput([]string{"describe", "node", queued}, "ConsolidationQueued", "Consolidating", "Emptied")
}

func TestAPendingPodIsPlacedByOneMove(t *testing.T) {
	s := begin(t, steady, "a", "b", "c")
	s.InstallWith(scenario.Consolidation)
	s.ballast("2400m", layout{"b": 1, "c": 1})
	small := s.Place("small", layout{"a": 1}, fixture.Requests("1500m", "1Gi"))["a"][0]
	s.Place("tiny", layout{"a": 1})
	s.Must(s.Create(s.Ctx, scenario.Deployment("big", 1, fixture.Requests("3", "1Gi"))))
	big := s.AwaitUnschedulable("big")

	p := policy{strategy: makeRoom, args: "pendingFor: 1s"}
	r := s.start(p)
	r.WantWords(r.Await("Making room", "pod", big, "node", "a"), "reason", "after 1 move")
	r.Await("Room made", "pod", big, "node", "a")
	s.AwaitLayout("big", layout{"a": 1})
	r.Await("Pod replaced", "pod", small, "helped", "true")
	r.WantRest(p)
	r.WantEvicted(small)
	s.awaitOutput([]string{"describe", "pod", scenario.Bare(big)}, "MakingRoom", "RoomMade")
	s.awaitOutput([]string{"get", "node", "a", "-o", "jsonpath=taints:{.spec.taints}."}, "taints:.")
}

func TestRoomIsMadeForADaemonSetsPod(t *testing.T) {
	s := begin(t, steady, "a", "b")
	s.InstallWith(scenario.Consolidation)
	web := s.Place("web", layout{"a": 2}, fixture.Requests("1900m", "1Gi"))["a"]
	s.Must(s.Create(s.Ctx, scenario.DaemonSet("logs", fixture.Requests("500m", "1Gi"))))
	logs := s.AwaitUnschedulable("logs")

	r := s.start(policy{strategy: makeRoom, args: "pendingFor: 1s"})
	r.Await("Room made", "pod", logs, "node", "a")
	s.AwaitLayout("logs", layout{"a": 1, "b": 1})
	s.AwaitLayout("web", layout{"a": 1, "b": 1})
	r.WantEvictedAmong(1, web)
}
