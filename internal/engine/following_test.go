package engine_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

func TestAPodThatTerminatesTooLongIsFutileAndStillFollowed(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.Pods("db", "a a", f.Owner("StatefulSet", "db")), f.Objects{statefulSet("db", 2)})
	r.FakeCluster.Stop = 7 * time.Minute
	r.run(6 * time.Minute)
	expect(r, "back-offs", len(r.Backoffs), 1)
	expect(r, "reason", r.Backoffs[0].Reason, "default/db-0 is still terminating after 5m0s, and has no replacement")
	expect(r, "outcomes", len(r.Outcomes), 1)
	expect(r, "helped", r.Outcomes[0].Helped, false)
	expect(r, "moves in the ledger", len(r.Engine.Snapshot().InFlight), 1)

	r.run(2 * time.Minute)
	r.expectWhere("db", "a=1 b=1")
	expect(r, "moves in the ledger once it is replaced", len(r.Engine.Snapshot().InFlight), 0)
	r.run(3 * time.Minute)
	expect(r, "times", fmt.Sprint(r.times), "[0s 10m0s]")
	expect(r, "outcomes of the first move", len(r.Outcomes), 1)
}

func TestAReplacementThatBreaksTheSameRuleIsFutile(t *testing.T) {
	r := newEnv(t, f.Policy(taints), f.Nodes("a b", f.Tainted("broken")), f.Nodes("c"), f.App("web", "a"))
	turn := 0
	r.FakeCluster.Pick = func(*cluster.Pod, []*cluster.NodeInfo) string { turn++; return []string{"a", "b"}[turn%2] }
	r.run(30 * time.Minute)
	expect(r, "times", fmt.Sprint(r.times), "[0s 5m0.05s 15m0.1s]")
	expect(r, "helped", r.Outcomes[0].Helped, false)
	r.expectExplained(r.pods("web")[0].Name, "landed on node b and breaks the same rule: node b has the taint broken")
}

func TestAScaleUpsPodDoesNotEndAMove(t *testing.T) {
	start := func(t *testing.T) *env {
		r := newEnv(t, f.Policy(taints), f.Nodes("a", f.Tainted("broken")), f.Nodes("b"), f.App("web", "a b", f.CPU("2")))
		r.run(0)
		r.apply(f.Deployment("web", 3))
		return r
	}
	t.Run("the other pod is Pending", func(t *testing.T) {
		r := start(t)
		r.FakeCluster.Create(r.pods("web")[0], "")
		r.run(time.Minute)
		r.expectWhere("web", "?=1 b=2")
		expect(r, "slots taken", r.Engine.Load().InFlight, 1)
		expect(r, "outcomes", len(r.Outcomes), 0)
		r.apply(f.Node("c"))
		r.run(time.Minute)
		expect(r, "slots taken once every replica has a node", r.Engine.Load().InFlight, 0)
		expect(r, "helped", len(r.Outcomes) == 1 && r.Outcomes[0].Helped, true)
	})
	t.Run("the other pod is never created", func(t *testing.T) {
		r := start(t)
		r.run(time.Minute)
		expect(r, "slots taken", r.Engine.Load().InFlight, 1)
		r.run(5 * time.Minute)
		expect(r, "slots taken after the timeout", r.Engine.Load().InFlight, 0)
		expect(r, "back-offs", len(r.Backoffs), 1)
	})
}

func TestAReplicaThatWasMissingBeforeIsNotHeldAgainstAMove(t *testing.T) {
	for name, before := range map[string]f.Objects{
		"never created": nil,
		"Pending":       f.App("web", "x x x x", unschedulable)[3:4],
	} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a b b"), before, f.Objects{f.Deployment("web", 4), f.Budget("guard", "web", 3, 1)})
			r.run(time.Hour)
			r.expectEvicted("web-0")
			expect(r, "back-offs", len(r.Backoffs), 0)
			expect(r, "helped", len(r.Outcomes) == 1 && r.Outcomes[0].Helped, true)
		})
	}
}

func TestAPodThatIsSaidToBeGoneButIsNotIsAskedForAgain(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a"))
	r.FakeCluster.Answer = func(decision.Request) decision.Result { return decision.Gone }
	r.run(time.Second)
	r.FakeCluster.Answer = nil
	r.run(time.Minute)
	r.expectEvicted("web-0")
	expect(r, "times", fmt.Sprint(r.times), "[6s]")
	expect(r, "failures", len(r.Failures), 1)
}

func TestAKindOfAnotherGroupIsNotTakenForKubernetesOwn(t *testing.T) {
	kruise := func(p *corev1.Pod) {
		f.Owner("StatefulSet", "db")(p)
		p.OwnerReferences[0].APIVersion = "apps.kruise.io/v1beta1"
	}
	for name, namesake := range map[string]f.Objects{"alone": nil, "beside an empty one of the same name": {statefulSet("db", 0)}} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(taints), brokenAndSpare(), slices.Concat(f.Pods("db", "a a a", kruise), namesake))
			r.FakeCluster.Answer = func(request decision.Request) decision.Result {
				r.FakeCluster.Apply(cluster.Deleted{Object: request.Pod.Ref()})
				return decision.Unsure
			}
			r.run(time.Minute)
			r.restart()
			r.run(time.Minute)
			r.expectEvicted("db-0")
			r.expectExplained("db-1", "2 of 3 replicas are Ready")
			expect(r, "slots taken", r.Engine.Load().InFlight, 1)
		})
	}
}
