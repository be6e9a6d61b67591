package engine_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

func TestRepliesThatAreNoAcceptance(t *testing.T) {
	for result, want := range map[decision.Result]string{
		decision.Throttled:      "[0s 1s 3s]",
		decision.Failed:         "[0s 1s 3s]",
		decision.Evacuating:     "[0s]", // it is a move, even without the feature gate
		decision.BudgetClosed:   "[0s 2s 6s]",
		decision.Forbidden:      "[0s 10s 30s]",
		decision.Unsure:         "[0s 6s 13s]",
		decision.SeveralBudgets: "[0s]",
	} {
		t.Run(string(result), func(t *testing.T) {
			r := newEnv(t, f.Policy(taints, "maxNoOfPodsToEvictTotal: 1"), brokenAndSpare(), f.App("web", "a a"))
			var times []time.Duration
			r.FakeCluster.Answer = func(request decision.Request) decision.Result {
				expect(r, "the pod asked for", request.Pod.Name, "web-0")
				if times = append(times, r.clock.Since(f.Now())); len(times) == 3 {
					return decision.Accepted
				}
				return result
			}
			r.run(time.Minute)
			expect(r, "requests", fmt.Sprint(times), want)
			failures, slots := min(len(times), 2), 0
			if result == decision.Evacuating {
				failures, slots = 0, 1
			}
			expect(r, "failures", len(r.Failures), failures)
			expect(r, "slots taken", r.Engine.Load().InFlight, slots)
		})
	}
}

func TestALostReplyIsSettledByTheWatch(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a a"))
	r.FakeCluster.Answer = func(request decision.Request) decision.Result {
		r.FakeCluster.Delete(r.FakeCluster.Objects().Current(request.Pod), "")
		return decision.Unsure
	}
	r.run(time.Minute)
	r.expectEvicted("web-0 web-1")
	expect(r, "failures", len(r.Failures), 0)
}

func TestAPodRecreatedUnderItsNameStays(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.Pods("db", "a", f.Owner("StatefulSet", "db")))
	for r.Engine.Load().InFlight == 0 {
		r.Step()
	}
	recreated := f.Pod("db-0", "b", f.Label("app", "db"), f.Owner("StatefulSet", "db"))
	recreated.UID = "second"
	r.apply(recreated)
	r.run(time.Hour)
	r.expectEvicted("")
	r.expectWhere("db", "b=1")
	r.expectExplained("db-0", "no taint of node b is violated")
	expect(r, "slots taken", r.Engine.Load().InFlight, 0)
}

func TestEvictionsInBackground(t *testing.T) {
	vm := func(name string, options ...f.PodOption) *corev1.Pod {
		return f.Pod(name, "a", append(options, f.Owner("VirtualMachineInstance", name), f.Annotated(cluster.AnnotationRequestEvictOnly, ""))...)
	}
	migrating := f.Annotated(cluster.AnnotationEvictionInProgress, "")
	r := newEnv(t, f.Policy(taints, "maxNoOfPodsToEvictTotal: 2"), brokenAndSpare(), f.Objects{vm("one", migrating), vm("three"), vm("two")})
	r.settings.Background = true
	r.start(r.FakeCluster.Objects(), nil)
	r.FakeCluster.Answer = func(decision.Request) decision.Result { return decision.Evacuating }
	r.run(time.Second)
	r.apply(vm("three", migrating))
	r.run(time.Hour)
	r.expectEvicted("three") // one was under way already, and both count for as long as they run
	r.expectExplained("two", "maxNoOfPodsToEvictTotal is 2")

	r.apply(vm("one", migrating, f.Phase(corev1.PodSucceeded)))
	r.run(time.Minute)
	r.expectEvicted("three two")
	r.run(10 * time.Minute)
	r.expectEvicted("three two two") // its migration never began
	r.apply(vm("three"))
	r.run(time.Minute)
	r.expectEvicted("three two two three")
}
