package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

// fullOfProtectedPods makes a search for room take several slices.
func fullOfProtectedPods(nodes int) (objects f.Objects) {
	for i := range nodes {
		node := fmt.Sprintf("n%03d", i)
		objects = slices.Concat(objects, f.Nodes(node), f.App(node, repeat(node, 3), f.CPU("1"), f.Scratch))
	}
	return objects
}

func (r *env) plansThatWere(step decision.ConsolidationStep) (nodes []string) {
	for _, c := range r.Consolidations {
		if c.Step == step {
			nodes = append(nodes, c.Node)
		}
	}
	return nodes
}

func TestASearchEndsWithItsPendingPod(t *testing.T) {
	r := newEnv(t, f.Policy(makeRoom, steerOn), fullOfProtectedPods(300), pendingApp("big", "2"))
	r.Step()
	expect(r, "still searching", len(r.Holds) == 0 && r.Engine.Busy(), true)
	r.FakeCluster.Apply(cluster.Deleted{Object: r.pods("big")[0].Ref()})
	r.run(time.Minute)
	expect(r, "busy", r.Engine.Busy(), false)
}

func TestAPodMayChangeBetweenTheSlicesOfASearch(t *testing.T) {
	r := newEnv(t, f.Policy(makeRoom, steerOn), fullOfProtectedPods(300), pendingApp("big", "2"),
		f.Nodes("a"), f.App("x", "a", f.CPU("500m")), f.App("y", "a", f.CPU("500m")), f.App("pin", "a", f.CPU("2"), f.Scratch))
	r.Step()
	expect(r, "plans after one slice", len(r.Consolidations), 0)
	r.FakeCluster.Apply(r.pods("x")[0].With(func(p *cluster.Pod) { p.Started++ }))
	r.run(time.Hour)
	r.expectWhere("big", "a=1")
	for _, pod := range r.Model().Node("a").Pods {
		expect(r, pod.Name+" on its node is the model's own", r.Model().Current(pod), pod)
	}
}

func TestRoomNeverCountsOnAnAutoscaler(t *testing.T) {
	r := newEnv(t, f.Policy(makeRoom, noFit), f.Nodes("a", f.Tainted("gpu")), f.Nodes("b"),
		f.App("web", "a", f.CPU("3")), f.App("fixed", "b", f.CPU("3"), f.Scratch), pendingApp("big", "3", f.Tolerates("gpu")))
	r.run(time.Hour)
	r.expectEvicted("")
	r.expectHeld(decision.CheckPlacement, "lack")
}

func TestANewPlanLiftsOnlyTheNodesThatItKeeps(t *testing.T) {
	r := newEnv(t, f.Policy("HighNodeUtilization {thresholds: {cpu: 90, memory: 90}}", steerOn), f.Sparse(40, 0).Objects())
	r.run(75 * time.Second)
	receivers := slices.DeleteFunc(slices.Clone(r.Model().Nodes()), func(node *cluster.NodeInfo) bool { return node.Closing() != "" })
	for _, node := range receivers[:3] {
		r.apply(f.App("hog-"+node.Name, node.Name, f.CPU(fmt.Sprint(node.Allocatable.CPU-node.Load.CPU, "m")))...)
	}
	r.restart()
	r.run(48 * time.Hour)
	lifted := len(r.plansThatWere(decision.ConsolidationLifted))
	expect(r, fmt.Sprint(lifted, " nodes were lifted for 3 that filled up"), lifted > 0 && lifted <= 5, true)
}

func TestRoomIsMadeOnceAnUncordonedNodeIsOldEnough(t *testing.T) {
	r := newEnv(t, f.Policy(makeRoom, steerOn), f.Nodes("a", f.Cordoned, f.Cores("8")), f.Nodes("b"), f.App("web", "a", f.CPU("3")), pendingApp("big", "7"))
	r.run(time.Hour)
	r.expectEvicted("")
	r.apply(f.Node("a", f.Cores("8")))
	r.run(time.Hour)
	r.expectWhere("big", "a=1")
}

func TestRoomIsMadeOnceTheClaimExists(t *testing.T) {
	r := newEnv(t, f.Policy(makeRoom, steerOn), fragmented(), pendingApp("big", "3", f.Mounts("data")))
	r.run(time.Hour)
	r.expectEvicted("")
	r.apply(f.Volume("data", "")...)
	r.run(time.Minute)
	r.expectEvicted("one-0")
}

func TestANodeWhoseTaintIsOnItsWayGetsNoSecondPlan(t *testing.T) {
	r := newEnv(t, f.Policy(makeRoom, high, steerOn, "triggers: [{event: UtilizationChanged, after: 0s}]"),
		f.Nodes("a b c"), f.App("w", "a", f.CPU("2")), f.App("x", "b c", f.CPU("1900m"), f.Scratch), pendingApp("big", "3"))
	for steps := 0; r.Engine.Step(); steps++ { // the fake cluster stands still
		expect(r, "the engine spins", steps > 20, false)
	}
	expect(r, "plans", strings.Join(r.plansThatWere(decision.ConsolidationStarted), " "), "a")
}

func TestWaitingForAnotherNodesTurnIsNoStall(t *testing.T) {
	r := newEnv(t, f.Policy(high, steerOn), f.Nodes("a b c d e"),
		f.App("pa", "a"), f.App("pb", "b"), f.App("pc", "c c c"), f.App("d", "d", f.CPU("3")), f.App("e", "e", f.CPU("3")))
	r.FakeCluster.Start = 2 * time.Minute
	r.run(61 * time.Second)
	r.apply(f.Budget("b", "pb", 1, 1))
	r.run(130 * time.Second)
	r.apply(f.Budget("b", "pb", 1, 0))
	r.run(time.Hour)
	expect(r, "lifted", len(r.plansThatWere(decision.ConsolidationLifted)), 0)
	expect(r, "emptied", strings.Join(r.plansThatWere(decision.ConsolidationEmptied), " "), "a c b")
}

func TestRoomWaitsOutALongGracePeriod(t *testing.T) {
	r := newEnv(t, f.Policy(makeRoom, steerOn), fragmented(), pendingApp("big", "3"))
	r.FakeCluster.Stop = 10 * time.Minute
	r.run(time.Hour)
	expect(r, "rooms made, and back-offs", [2]int{len(r.plansThatWere(decision.ConsolidationCleared)), len(r.Backoffs)}, [2]int{1, 0})
}

func TestAPodThatIsStuckInTerminatingLeavesNoRoom(t *testing.T) {
	stuck := f.Pod("stuck", "z", f.CPU("4"), func(p *corev1.Pod) { p.DeletionTimestamp = &metav1.Time{Time: f.Now()} })
	r := newEnv(t, f.Policy(makeRoom, steerOn), fragmented(), f.Nodes("z"), f.Objects{stuck}, pendingApp("big", "3"))
	r.run(4 * time.Minute)
	r.expectEvicted("")
	r.run(2 * time.Minute)
	expect(r, "rooms made", len(r.plansThatWere(decision.ConsolidationCleared)), 1)
}

func TestNoMoveFollowsOnceAnotherPodHasMadeTheRoom(t *testing.T) {
	r := newEnv(t, f.Policy(makeRoom, steerOn), f.Nodes("a b c"), f.App("web", "a a", f.CPU("1")), f.App("job", "a", f.CPU("1"), f.Scratch),
		f.App("fixed", "b c", f.CPU("3"), f.Scratch), pendingApp("big", "3"))
	r.run(time.Second)
	r.FakeCluster.Apply(r.pods("job")[0].With(func(p *cluster.Pod) { p.Terminating = true }))
	r.run(30 * time.Second)
	expect(r, "evictions", len(r.Evictions), 1)
}

func TestANodeIsNotLeftTaintedWithAPodWhoseSurgeWasRolledBack(t *testing.T) {
	r := newEnv(t, f.Policy(high, "moves: {surge: Always, steer: true}"), f.Nodes("a b c"), f.App("web", "a"), f.App("fixed", "b c", f.CPU("3"), f.Scratch))
	r.FakeCluster.Run = func(pod *cluster.Pod) { pod.Ready = false }
	r.run(2 * time.Minute)
	expect(r, "detached", len(r.detached()), 1)
	r.restart()
	r.run(10 * time.Minute)
	r.expectWhere("web", "a=1")
	expect(r, "tainted", r.tainted(), "")
}
