package engine_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

const makeRoom = "MakeRoomForPendingPods"

func pendingApp(name, cpu string, options ...f.PodOption) f.Objects {
	return f.App(name, "none", append(append([]f.PodOption{f.CPU(cpu)}, options...), f.Unschedulable)...)
}

// fragmented leaves 2 CPUs on a, where one pod could go, and 1500m on each of b and c, where two would have to.
func fragmented(options ...f.PodOption) f.Objects {
	fixed := f.Annotated(cluster.AnnotationEvict, "false")
	return slices.Concat(f.Nodes("a b c"), f.App("fixed", "a b c", f.CPU("1"), fixed), f.App("one", "a", append(options, f.CPU("1"))...),
		f.App("left", "b c", f.CPU("750m")), f.App("right", "b c", f.CPU("750m")))
}

func TestRoomIsMadeInTheFewestMoves(t *testing.T) {
	for _, moves := range []string{"", steerOn, "moves: {surge: Always, steer: true}"} {
		r := newEnv(t, f.Policy(makeRoom, moves), fragmented(), pendingApp("big", "3"))
		r.run(48 * time.Hour)
		r.expectEvicted("one-0")
		r.expectWhere("big", "a=1")
		expect(r, "reason", r.Evictions[0].Reason, "pod default/big-0 fits no node, and would fit node a after 1 move")
		expect(r, "steps", r.consolidation(), "a Started, a Cleared")
		expect(r, "tainted", r.tainted(), "")
		expect(r, "back-offs", len(r.Backoffs), 0)
		expect(r, "next timer", r.Deadline(), time.Time{})
	}
}

func TestRoomIsMadeElsewhereWhenAPodMustStay(t *testing.T) {
	for name, objects := range map[string]f.Objects{
		"a higher priority": fragmented(f.Priority(1)),
		"local storage":     fragmented(f.Scratch),
		"a closed budget":   append(fragmented(), f.Budget("closed", "one", 1, 1)),
		"out of scope":      fragmented(f.Label("tier", "gold")),
	} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(makeRoom+" {labelSelector: {matchExpressions: [{key: tier, operator: DoesNotExist}]}}", steerOn), objects, pendingApp("big", "3"))
			r.run(time.Hour)
			expect(r, "evicted", strings.Join(slices.Sorted(strings.FieldsSeq(r.evicted())), " "), "left-0 right-0")
			r.expectWhere("big", "b=1")
		})
	}
}

func TestWhyNoRoomIsMade(t *testing.T) {
	full := slices.Concat(f.Nodes("a b"), f.App("web", "a b", f.CPU("3")))
	for want, test := range map[string]struct {
		args    string
		objects f.Objects
	}{
		"even if it were empty":                    {"", slices.Concat(fragmented(), pendingApp("big", "5"))},
		"as pod default/web-0 stays: no other":     {"", slices.Concat(full, pendingApp("big", "2"))},
		"at least 2 moves, and `maxMoves` is 1":    {"{maxMoves: 1}", slices.Concat(f.Nodes("a"), f.App("web", "a a a a", f.CPU("1")), pendingApp("big", "2"))},
		"higher priorities":                        {"", slices.Concat(fragmented(), pendingApp("big", "3", f.Priority(-1)))},
		"scheduler volcano is not one that Reseat": {"", slices.Concat(fragmented(), pendingApp("big", "3", f.Scheduler("volcano")))},
		"volume data cannot be read":               {"", slices.Concat(fragmented(), pendingApp("big", "3", f.Mounts("data")))},
		"pod other/first-0, which is Pending too": {"{namespaces: {exclude: [other]}}",
			slices.Concat(fragmented(), pendingApp("big", "3"), pendingApp("first", "3", f.In("other"), f.Priority(9)))},
	} {
		t.Run(want, func(t *testing.T) {
			r := newEnv(t, f.Policy(strings.TrimSpace(makeRoom+" "+test.args), steerOn), test.objects)
			r.run(time.Hour)
			r.expectEvicted("")
			r.expectHeld(decision.CheckPlacement, want)
		})
	}
}

func TestAnAutoscalerGoesFirst(t *testing.T) {
	for _, nodeComes := range []bool{false, true} {
		r := newEnv(t, f.Policy(makeRoom+" {pendingFor: 2m}"), fragmented(), pendingApp("big", "3", f.Aged(0)))
		r.run(2*time.Minute - time.Second)
		r.expectEvicted("")
		r.expectExplained("big-0", "`pendingFor`")
		if nodeComes {
			r.apply(f.Node("new"))
		}
		r.run(time.Hour)
		r.expectEvicted(map[bool]string{false: "one-0"}[nodeComes])
		r.expectWhere("big", map[bool]string{false: "a=1", true: "new=1"}[nodeComes])
	}
}

func TestPreemptionGoesFirst(t *testing.T) {
	r := newEnv(t, f.Policy(makeRoom+" {pendingFor: 30s}"), fragmented(), pendingApp("big", "3", f.Aged(0)))
	r.FakeCluster.Stop = 2 * time.Minute
	r.FakeCluster.Delete(r.pods("one")[0], "b")
	r.run(time.Hour)
	r.expectEvicted("")
	r.expectWhere("big", "a=1")
}

// halfway has made the first of the two moves that room on node a takes. The second waits for the first's replacement.
func halfway(t *testing.T) *env {
	r := newEnv(t, f.Policy(makeRoom, steerOn), f.Nodes("a b c"), f.App("web", "a a", f.CPU("1")),
		f.App("fixed", "b c", f.CPU("3"), f.Annotated(cluster.AnnotationEvict, "false")), pendingApp("big", "4"))
	r.run(time.Second)
	expect(r, "moves so far", len(r.Evictions), 1)
	expect(r, "the taint", r.FakeCluster.Objects().Node("a").Closing(), cluster.MakingRoomTaint)
	return r
}

func TestMakingRoomStops(t *testing.T) {
	for want, change := range map[string]func(*env){
		"was placed on node new":  func(r *env) { r.apply(f.Node("new")) },
		"is no longer Pending":    func(r *env) { r.FakeCluster.Apply(cluster.Deleted{Object: r.pods("big")[0].Ref()}) },
		"is turned off or paused": func(r *env) { r.Engine.SetPaused(true) },
		"would no longer fit the no": func(r *env) {
			r.FakeCluster.Apply(r.FakeCluster.Objects().Node("a").With(func(n *cluster.Node) { n.Unschedulable = true }))
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := halfway(t)
			change(r)
			r.run(time.Hour)
			expect(r, "moves", len(r.Evictions), 1)
			expect(r, "steps", r.consolidation(), "a Started, a Lifted")
			expect(r, "the reason says so", strings.Contains(r.Consolidations[1].Reason, want), true)
			expect(r, "tainted", r.tainted(), "")
			expect(r, "back-offs", len(r.Backoffs), 0)
		})
	}
}

func TestRoomThatAnotherPodTakesIsFutile(t *testing.T) {
	r := halfway(t)
	r.apply(f.App("thief", "a", f.CPU("500m"))...)
	r.run(4 * time.Minute)
	expect(r, "moves", len(r.Evictions), 1)
	expect(r, "futile", r.Consolidations[1].Futile, true)
	expect(r, "the back-off", r.Backoffs[0].Workload.Name+": "+r.Backoffs[0].Reason, "big: pod default/thief-0 took the room that was made for pod default/big-0 on node a")
	expect(r, "tainted", r.tainted(), "")
}

func TestANewcomerThatLeavesEnoughRoomChangesNothing(t *testing.T) {
	r := halfway(t)
	r.apply(f.App("tiny", "a", f.CPU("0"))...)
	r.run(time.Minute)
	r.expectWhere("big", "a=1")
	expect(r, "back-offs", len(r.Backoffs), 0)
}

func TestAnotherProcessLiftsTheTaintAndFinishes(t *testing.T) {
	r := halfway(t)
	r.restart()
	r.run(time.Hour)
	expect(r, "moves", len(r.Evictions), 2)
	r.expectWhere("big", "a=1")
	expect(r, "tainted", r.tainted(), "")
}

func TestAFailedEvictionIsTriedAgain(t *testing.T) {
	r := newEnv(t, f.Policy(makeRoom), fragmented(), pendingApp("big", "3"))
	answers := []decision.Result{decision.Throttled, decision.Accepted}
	r.FakeCluster.Answer = func(decision.Request) (next decision.Result) { next, answers = answers[0], answers[1:]; return next }
	r.run(4 * time.Minute)
	r.expectWhere("big", "a=1")
}

func TestWithoutThePermissionToTaintRoomIsStillMade(t *testing.T) {
	r := newEnv(t, f.Policy(makeRoom, steerOn), fragmented(), pendingApp("big", "3"))
	r.FakeCluster.RefuseTaints = true
	r.run(time.Minute)
	r.expectEvicted("one-0")
	r.expectWhere("big", "a=1")
}

func TestRoomForADaemonSetsPod(t *testing.T) {
	onB := func(p *corev1.Pod) {
		p.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: corev1.NodeSelectorOpIn, Values: []string{"b"}}}}},
		}}}
	}
	// Node a has the room already, but the pod is b's.
	r := newEnv(t, f.Policy(makeRoom, steerOn), fragmented(), f.Pods("logs", "none", f.Owner("DaemonSet", "logs"), f.CPU("2"), onB, f.Unschedulable))
	r.run(time.Hour)
	r.expectEvicted("left-0")
	r.expectWhere("logs", "b=1")
}

func TestRoomInTheZoneThatASpreadNeeds(t *testing.T) {
	spreads := f.Spread(zone, corev1.DoNotSchedule)
	zones := slices.Concat(f.Nodes("a", f.Zone("x"), f.Cores("8")), f.Nodes("b", f.Zone("y")), f.App("filler", "b", f.CPU("3500m")))
	t.Run("for a replica that is Pending", func(t *testing.T) {
		web := f.App("web", "a none", f.CPU("1"), spreads, onlyReplicas("1", f.Unschedulable))
		r := newEnv(t, f.Policy(makeRoom, steerOn), zones, web)
		r.run(time.Hour)
		r.expectEvicted("filler-0")
		r.expectWhere("web", "a=1 b=1")
	})
	t.Run("for one that the spread strategy has evicted", func(t *testing.T) {
		r := newEnv(t, f.Policy(makeRoom, spreadWithoutRoom, steerOn), zones, f.App("web", "a a", f.CPU("1"), spreads))
		r.run(time.Hour)
		r.expectEvicted("web-0 filler-0")
		r.expectWhere("web", "a=1 b=1")
	})
}

func TestRoomForAPortAndForADevice(t *testing.T) {
	r := newEnv(t, f.Policy(makeRoom, steerOn), f.Nodes("a", f.Labelled("edge", "yes")), f.Nodes("b"), f.App("other", "a a a"), f.App("old", "a", f.HostPort(80)),
		pendingApp("proxy", "100m", f.HostPort(80), f.Requires("edge", "yes")))
	r.run(time.Hour)
	r.expectEvicted("old-0")
	r.expectWhere("proxy", "a=1")

	one, two := f.GPUTemplate("one", 1), f.GPUTemplate("two", 2)
	train := pendingApp("train", "100m", f.ClaimsFrom("two"))
	running := f.WithClaims(slices.Concat(lone("a b", f.ClaimsFrom("one")), f.Objects{f.GPUClass(), one, f.GPUs("a", 2), f.GPUs("b", 2)}), one)
	r = newEnv(t, f.Policy(makeRoom, steerOn), running, f.App("other", "a b"), train, f.Objects{two, f.OwnClaim(train[0].(*corev1.Pod), two)})
	r.run(time.Hour)
	r.expectEvicted("on-a-0")
	r.expectWhere("train", "a=1")
}

func TestTheHigherPriorityGetsTheOnlyRoom(t *testing.T) {
	r := newEnv(t, f.Policy(makeRoom, steerOn), f.Nodes("a b"), f.App("web", "a b", f.CPU("2")), pendingApp("batch", "3"), pendingApp("urgent", "3", f.Priority(5)))
	r.run(time.Hour)
	r.expectEvicted("web-0")
	r.expectWhere("urgent", "a=1")
	r.expectWhere("batch", "?=1")
	expect(r, "back-offs", len(r.Backoffs), 0)
}

func TestAHeldPodIsMovedOnceItsBudgetOpens(t *testing.T) {
	r := newEnv(t, f.Policy(makeRoom, steerOn), f.Nodes("a b"), f.App("web", "a b", f.CPU("2")), f.Objects{f.Budget("web", "web", 2, 2)}, pendingApp("big", "3"))
	r.run(time.Hour)
	r.expectHeld(decision.CheckBudget, "node a would not have room, as pod default/web-0 stays")
	r.apply(f.Budget("web", "web", 2, 1))
	r.run(10 * time.Second)
	r.expectWhere("big", "a=1")
}
