package engine_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/request"
)

const (
	approveMode = "safety: {mode: Approve}"
	atNight     = `safety: {mode: Approve, windows: [{schedule: "0 2 * * *", duration: 1h}]}`
)

func (r *env) awaiting() []*podmove.PodMove { return r.podMoves(decision.PhaseAwaitingApproval) }

func (r *env) approve(moves ...*podmove.PodMove) {
	for _, m := range moves {
		m.Spec.Approved = true
		r.put(m)
	}
}

func TestOnlyTheApprovedPodMoves(t *testing.T) {
	r := newEnv(t, f.Policy(taints, approveMode), brokenAndSpare(), f.App("web", "a a")).listed()
	r.run(48 * time.Hour)
	r.expectEvicted("")
	r.expectPodMoves("web-0 AwaitingApproval, web-1 AwaitingApproval")
	r.expectHeld(decision.CheckApproval, "is not approved")
	expect(r, "next timer", r.Deadline(), time.Time{})
	expect(r, "where it would go", r.awaiting()[1].Status.To, "b")

	r.approve(r.awaiting()[1])
	r.run(48 * time.Hour)
	r.expectEvicted("web-1")
	r.expectPodMoves("web-0 AwaitingApproval, web-1 Succeeded")
}

func TestNothingMovesOrIsProposedWithoutPodMoves(t *testing.T) {
	r := newEnv(t, f.Policy(taints, approveMode), brokenAndSpare(), f.App("web", "a"))
	r.run(time.Hour)
	r.expectPodMoves("")
	r.expectHeld(decision.CheckApproval, "PodMoves cannot be read")
	r.listed().run(time.Hour)
	r.expectEvicted("")
	r.expectPodMoves("web-0 AwaitingApproval")
}

func TestOnlyAsManyReplicasAreProposedAsNeedToMove(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates, approveMode), f.Nodes("a b"), f.App("web", "a a a a")).listed()
	r.run(time.Hour)
	r.expectPodMoves("web-0 AwaitingApproval, web-1 AwaitingApproval")
	r.approve(r.awaiting()...)
	r.run(time.Hour)
	r.expectWhere("web", "a=2 b=2")
	r.expectPodMoves("web-0 Succeeded, web-1 Succeeded")
}

func TestAProposalThatIsNoLongerNeededIsWithdrawn(t *testing.T) {
	for name, change := range map[string]func(*env){
		"the taint goes":    func(r *env) { r.apply(f.Node("a")) },
		"the pod goes":      func(r *env) { r.FakeCluster.Delete(r.pods("web")[0], "b") },
		"the strategy goes": func(r *env) { r.Engine.SetPolicy(f.Policy(duplicates, approveMode)) },
		"the pod opts out": func(r *env) {
			r.apply(f.App("web", "a", f.Annotated("descheduler.alpha.kubernetes.io/evict", "false"))...)
		},
		"the mode is DryRun": func(r *env) { r.Engine.SetPolicy(f.Policy(duplicates, "safety: {mode: DryRun}")) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(taints, approveMode), brokenAndSpare(), f.App("web", "a")).listed()
			r.run(time.Minute)
			shown := r.awaiting()
			change(r)
			r.run(time.Minute)
			r.expectPodMoves("web-0 Withdrawn")
			r.approve(shown...)
			r.run(time.Hour)
			r.expectEvicted("")
		})
	}
}

func TestAnApprovedMoveIsCheckedAgain(t *testing.T) {
	r := newEnv(t, f.Policy(taints, atNight), brokenAndSpare(), f.App("web", "a a")).listed()
	r.run(time.Minute)
	r.approve(r.awaiting()[0])
	r.run(time.Hour)
	r.expectPodMoves("web-0 Held, web-1 AwaitingApproval")
	r.expectMessage("no maintenance window is open")
	r.run(14 * time.Hour)
	r.expectEvicted("web-0")
}

func TestADeletedProposalIsNotMadeAgain(t *testing.T) {
	r := newEnv(t, f.Policy(taints, approveMode), brokenAndSpare(), f.App("web", "a")).listed()
	r.run(time.Minute)
	r.deletePodMove(r.awaiting()[0].Name)
	r.Engine.SetPolicy(f.Policy(taints, approveMode))
	r.run(time.Hour)
	expect(r, "PodMoves ever made", len(r.podMoves()), 1)
	r.expectHeld(decision.CheckApproval, "was declined")
}

func TestTheProposalsThatWaitAreBounded(t *testing.T) {
	var objects f.Objects
	for i := range 6 {
		node := fmt.Sprint("old", i)
		objects = append(objects, f.Node(node, f.Tainted("broken:NoSchedule")))
		objects = append(objects, f.App(node, repeat(node, 100), f.CPU("1m"))...)
	}
	r := newEnv(t, f.Policy(taints, approveMode), objects, f.Nodes("b")).listed()
	r.run(time.Hour)
	expect(r, "waiting", len(r.awaiting()), request.MaxProposals)
	r.expectHeld(decision.CheckApproval, "500 moves already wait")
	r.approve(r.awaiting()[0])
	r.run(time.Hour)
	expect(r, "evictions", len(r.Evictions), 1)
	expect(r, "waiting after one has gone", len(r.awaiting()), request.MaxProposals)
}

func TestAPlanIsApprovedWhole(t *testing.T) {
	for _, moves := range []string{"", steerOn} {
		r := newEnv(t, f.Policy(high, approveMode, moves), lone("a b c d e f", f.CPU("1"))).listed()
		r.run(time.Hour)
		plan := r.awaiting()
		r.expectPodMoves("on-a-0 AwaitingApproval, on-b-0 AwaitingApproval, on-c-0 AwaitingApproval, on-d-0 AwaitingApproval")
		expect(r, "one plan", plan[0].Status.Plan != "" && plan[0].Status.Plan == plan[3].Status.Plan, true)
		r.approve(plan[1:]...)
		r.run(time.Hour)
		r.expectEvicted("")
		expect(r, "tainted", r.tainted(), "")

		r.approve(plan[0])
		r.run(time.Hour)
		r.expectEvicted("on-a-0 on-b-0 on-c-0 on-d-0")
		r.expectPodMoves("on-a-0 Succeeded, on-b-0 Succeeded, on-c-0 Succeeded, on-d-0 Succeeded")
	}
}

func TestAnApprovalDoesNotCoverAPodThatCameLater(t *testing.T) {
	r := newEnv(t, f.Policy(high, approveMode, steerOn), lone("a", f.CPU("500m")), lone("b c", f.CPU("2500m"))).listed()
	r.run(time.Hour)
	shown := r.awaiting()
	r.apply(f.App("late", "a")...)
	r.approve(shown...)
	r.run(time.Hour)
	r.expectEvicted("")
	r.expectPodMoves("late-0 AwaitingApproval, on-a-0 AwaitingApproval, on-a-0 Withdrawn")
}

func TestProposalsAndApprovalsOutlastARestart(t *testing.T) {
	r := newEnv(t, f.Policy(taints, approveMode), brokenAndSpare(), f.App("web", "a a")).listed()
	r.run(time.Minute)
	shown := r.awaiting()
	shown[0].Spec.Approved = true
	r.restart()
	r.run(time.Second)
	r.listed(shown...).run(time.Hour)
	r.expectEvicted("web-0")
	r.expectPodMoves("web-0 Succeeded, web-1 AwaitingApproval")
}

func TestADrainAndARequestWaitForApprovalToo(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates, approveMode, steerOn), f.Objects{f.Node("a", draining("true"))}, f.Nodes("b c"), f.App("web", "a"), f.App("api", "b")).listed()
	asked := r.request(podmove.Spec{Pod: "api-0"})
	r.run(time.Hour)
	r.expectPodMoves("api-0 AwaitingApproval, web-0 AwaitingApproval")
	r.expectEvicted("")
	r.approve(append(slices.DeleteFunc(r.awaiting(), func(m *podmove.PodMove) bool { return m.Name == asked.Name }), asked)...)
	r.run(time.Hour)
	r.expectPodMoves("api-0 Succeeded, web-0 Succeeded")
}

func TestAnApprovedPlanWaitsForItsWindowThroughAnyUpset(t *testing.T) {
	for name, upset := range map[string]func(*env, []*podmove.PodMove){
		"a new policy": func(r *env, _ []*podmove.PodMove) { r.Engine.SetPolicy(f.Policy(high, atNight, steerOn)) },
		"a restart":    func(r *env, plan []*podmove.PodMove) { r.restart(); r.run(time.Second); r.listed(plan...) },
		"a pause": func(r *env, _ []*podmove.PodMove) {
			r.Engine.SetPaused(true)
			r.apply(f.Node("a", f.Labelled("x", "y")))
			r.run(time.Hour)
			r.Engine.SetPaused(false)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(high, atNight, steerOn), lone("a b c d e f", f.CPU("1"))).listed()
			r.run(5 * time.Minute)
			plan := r.awaiting()
			r.approve(plan...)
			r.run(time.Minute)
			upset(r, plan)
			r.run(24 * time.Hour)
			r.expectPodMoves("on-a-0 Succeeded, on-b-0 Succeeded, on-c-0 Succeeded, on-d-0 Succeeded")
		})
	}
}

func TestAnApprovalThatABudgetHoldsOutlastsARestart(t *testing.T) {
	r := newEnv(t, f.Policy(taints, approveMode), brokenAndSpare(), f.App("web", "a b")).listed()
	r.run(time.Minute)
	shown := r.awaiting()
	r.apply(f.Budget("web", "web", 2, 2))
	r.approve(shown...)
	r.restart()
	r.run(time.Second)
	r.listed(shown...).run(time.Hour)
	r.expectPodMoves("web-0 Held")
	r.apply(f.Budget("web", "web", 2, 1))
	r.run(time.Hour)
	r.expectPodMoves("web-0 Succeeded")
}

func TestAProposalThatLapsedWhileReseatWasDownIsWithdrawn(t *testing.T) {
	r := newEnv(t, f.Policy(taints, approveMode), brokenAndSpare(), f.App("web", "a")).listed()
	r.run(time.Minute)
	shown := r.awaiting()
	r.FakeCluster.Objects().Apply(r.trim(f.Node("a")), r.clock.Now())
	r.restart()
	r.listed(shown...).run(3 * time.Minute)
	r.expectPodMoves("web-0 Withdrawn")
	expect(r, "next timer", r.Deadline(), time.Time{})
}

func TestApprovedMovesThatWaitBringNoFurtherProposals(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates, atNight), f.Nodes("a b"), f.App("web", "a a a a")).listed()
	r.run(time.Minute)
	r.approve(r.awaiting()...)
	r.run(time.Hour)
	r.expectPodMoves("web-0 Held, web-1 Held")
}

func TestADeclineHoldsOnlyItsOwnStrategy(t *testing.T) {
	r := newEnv(t, f.Policy(taints, approveMode), brokenAndSpare(), f.App("web", "a")).listed()
	r.run(time.Minute)
	r.deletePodMove(r.awaiting()[0].Name)
	r.apply(f.Node("a", f.Tainted("broken"), draining("true")))
	r.run(time.Minute)
	expect(r, "the next proposal", r.podMoves()[1].Status.Strategy, decision.RequestedDrain.Name)
}

func TestDeletingAProposalRollsItsSurgeBack(t *testing.T) {
	r := newEnv(t, f.Policy(taints, approveMode, whenNeeded), brokenAndSpare(), f.App("web", "a")).listed()
	r.run(time.Minute)
	shown := r.awaiting()[0]
	r.approve(shown)
	r.run(time.Second)
	r.deletePodMove(shown.Name)
	r.run(time.Hour)
	r.expectRolledBack("was deleted", 0)
	expect(r, "PodMoves ever made", len(r.podMoves()), 1)
}
