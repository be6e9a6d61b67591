package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

// closedBudget needs every pod of an app.
func closedBudget(app string, pods int32) f.Objects {
	pdb := f.Budget(app, app, pods, pods)
	pdb.Status.ExpectedPods = pods
	return f.Objects{pdb}
}

// requests has each eviction request as pod@time.
type requests []string

func (q *requests) String() string { return strings.Join(*q, " ") }

// answer gives every request the same reply.
func (r *env) answer(result decision.Result) *requests {
	var asked requests
	r.FakeCluster.Answer = func(request decision.Request) decision.Result {
		asked = append(asked, fmt.Sprintf("%s@%s", request.Pod.Name, r.clock.Since(f.Now()).Truncate(time.Second)))
		return result
	}
	return &asked
}

func TestEightVMsUnderACapOfOne(t *testing.T) {
	launcher := func(vm, name, node string, options ...f.PodOption) *corev1.Pod {
		return f.Pod(name, node, append(options, f.Owner("VirtualMachineInstance", vm), f.Label("app", vm))...)
	}
	var vms f.Objects
	for i := range 8 {
		vm := fmt.Sprint("vm", i)
		vms = append(append(vms, launcher(vm, vm, "a")), closedBudget(vm, 1)...)
	}
	r := newEnv(t, f.Policy(taints, "maxNoOfPodsToEvictTotal: 1"), brokenAndSpare(), vms)
	asked := r.answer(decision.Evacuating)
	for i := range 8 {
		r.run(time.Minute)
		expect(r, "requests", len(*asked), i+1)
		if i == 2 {
			r.restart()
			r.run(time.Minute)
		}
		vm := r.Evictions[i].Pod.Name
		r.apply(launcher(vm, vm+"-target", "b"), launcher(vm, vm, "a", f.Phase(corev1.PodSucceeded)))
		r.run(time.Duration(i+1)*5*time.Minute - r.clock.Since(f.Now()))
	}
	expect(r, "requests", asked.String(), "vm0@0s vm1@5m0s vm2@10m0s vm3@15m0s vm4@20m0s vm5@25m0s vm6@30m0s vm7@35m0s")
	r.expectHeld(decision.CheckCap, "maxNoOfPodsToEvictTotal is 1")
	expect(r, "outcomes", len(r.Outcomes), 8)
	expect(r, "failures and back-offs", len(r.Failures)+len(r.Backoffs), 0)
}

func TestAnEvacuationThatIsGivenUpStaysSpent(t *testing.T) {
	r := newEnv(t, f.Policy(taints, "maxNoOfPodsToEvictTotal: 1"), brokenAndSpare(), f.Pods("vm", "a", f.Owner("VirtualMachineInstance", "vm")), closedBudget("vm", 1))
	r.settings.Window = time.Hour
	r.start(r.FakeCluster.Objects(), nil)
	asked := r.answer(decision.Evacuating)
	r.run(90 * time.Minute)
	expect(r, "requests", asked.String(), "vm-0@0s vm-0@1h0m0s")
}

var broker = f.Owner("StrimziPodSet", "kafka")

func TestBrokersRollOneAtATime(t *testing.T) {
	for name, reply := range map[string]decision.Result{"the webhook refuses": decision.Evacuating, "the PDB refuses": decision.BudgetClosed} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.Pods("kafka", "a a a", broker), closedBudget("kafka", 3))
			asked := r.answer(reply)
			for i := range 3 {
				r.run(time.Second)
				pod := r.FakeCluster.Objects().Pod(f.Namespace, fmt.Sprint("kafka-", i))
				r.apply(f.Pod(pod.Name, "a", broker, f.Label("app", "kafka"), f.Annotated(cluster.AnnotationStrimziRoll, "true")))
				r.run(10 * time.Minute)
				if i == 1 {
					r.restart()
				}
				r.run(10*time.Minute - time.Second)
				r.FakeCluster.Delete(pod, "b")
				r.run(7 * time.Second) // the replacement has a node, and is about to be Ready
				expect(r, "requests", len(*asked), i+1)
			}
			r.run(time.Hour)
			expect(r, "requests", asked.String(), "kafka-0@0s kafka-1@20m7s kafka-2@40m14s")
			r.expectEvicted("kafka-0 kafka-1 kafka-2")
			r.expectWhere("kafka", "b=3")
			r.expectHeld(decision.CheckBudget, "it needs 3 healthy pods, and has 2")
			expect(r, "failures and back-offs", len(r.Failures)+len(r.Backoffs), 0)
		})
	}
}

func TestRetriesAreSlowWhereNoOperatorActs(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.Pods("kafka", "a a a", broker), closedBudget("kafka", 3))
	asked := r.answer(decision.BudgetClosed)
	r.run(time.Hour)
	expect(r, "requests", asked.String(), "kafka-0@0s kafka-0@10m5s kafka-0@30m10s")
	r.expectEvicted("")
	r.expectExplained("kafka-1", "no operator acted on the request to evict default/kafka-0")
	expect(r, "slots taken", r.Engine.Load().InFlight, 0)
}
