package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/engine"
	f "github.com/reseat/reseat/internal/fixture"
)

const (
	whenNeeded = "moves: {surge: WhenNeeded}"
	always     = "moves: {surge: Always}"
	unblock    = "UnblockDrains"
)

// surges lists the steps so far, such as "Detached web-0, RolledBack web-0".
func (r *env) surges() string {
	var steps []string
	for _, s := range r.Surges {
		steps = append(steps, fmt.Sprintf("%s %s", s.Step, s.Pod.Name))
	}
	return strings.Join(steps, ", ")
}

func (r *env) detached() (pods []*cluster.Pod) {
	for pod := range r.FakeCluster.Objects().Pods() {
		if pod.Marks.Has(cluster.MarkDetached) && !pod.Terminating {
			pods = append(pods, pod)
		}
	}
	return pods
}

// expectRolledBack wants web-0 to be all that is left, attached again.
func (r *env) expectRolledBack(cause string, backoffs int) {
	r.t.Helper()
	r.expectEvicted("")
	last := r.Surges[len(r.Surges)-1]
	expect(r, "the last step", last.Step, decision.SurgeRolledBack)
	expect(r, fmt.Sprintf("%q is in %q", cause, last.Cause), strings.Contains(last.Cause, cause), true)
	expect(r, "detached pods", len(r.detached()), 0)
	expect(r, "back-offs", len(r.Backoffs), backoffs)
	expect(r, "web's only pod", len(r.pods("web")) == 1 && r.pods("web")[0].Name == "web-0", true)
}

// loneBehindBudget has web-0 on a node that it must leave.
func loneBehindBudget(t *testing.T, settings ...string) *env {
	return newEnv(t, f.Policy(append(settings, taints, whenNeeded)...), brokenAndSpare(), f.App("web", "a"), f.Objects{f.Budget("web", "web", 1, 1)})
}

func neverReady(pod *cluster.Pod) { pod.Ready = false }

func (r *env) editDeployment(replicas int32, edit func(*appsv1.Deployment)) {
	deployment := f.Deployment("web", replicas)
	edit(deployment)
	r.apply(deployment)
}

func TestALoneReplicaBehindABudgetSurges(t *testing.T) {
	r := loneBehindBudget(t, "safety: {allowDowntime: false}")
	r.run(time.Second)
	expect(r, "steps", r.surges(), "Detached web-0")
	r.expectEvicted("")
	r.expectExplained("web-0", "detached, and serves")
	r.run(time.Minute)
	r.expectEvicted("web-0")
	r.expectWhere("web", "b=1")
	expect(r, "evicted once the replacement was Ready", r.times[0], 5050*time.Millisecond)
	expect(r, "least Ready", r.leastReady["web"], 1)
	e, o := r.Evictions[0], r.Outcomes[0]
	expect(r, "a surge, with no downtime", e.Verdict.Surge && !e.Verdict.Downtime && o.Surge && o.Helped && o.UnreadyFor == 0, true)
	expect(r, "left over", r.Engine.Load().Detached+r.Engine.Load().InFlight+r.Engine.Load().Timers, 0)
}

func TestASurgeWaitsForMinReadySeconds(t *testing.T) {
	r := loneBehindBudget(t)
	r.editDeployment(1, func(d *appsv1.Deployment) { d.Spec.MinReadySeconds = 30 })
	r.run(time.Minute)
	expect(r, "times", fmt.Sprint(r.times), "[35.05s]")
}

func TestMaxSurgeBoundsTheExtraPods(t *testing.T) {
	for maxSurge, want := range map[int32]string{1: "[5.05s 10.1s 15.15s 20.2s]", 2: "[5.05s 5.05s 10.1s 10.1s]"} {
		r := newEnv(t, f.Policy(taints, always), brokenAndSpare(), f.App("web", "a a a a"))
		r.editDeployment(4, func(d *appsv1.Deployment) {
			d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(maxSurge))}
		})
		r.run(time.Minute)
		r.expectWhere("web", "b=4")
		expect(r, "times", fmt.Sprint(r.times), want)
		expect(r, "least Ready", r.leastReady["web"], 4)
	}
}

func TestAReplicaThatWasDownBeforeDoesNotHoldASurge(t *testing.T) {
	r := newEnv(t, f.Policy(taints, whenNeeded), brokenAndSpare(), f.App("web", "a b"))
	r.FakeCluster.Apply(r.pods("web")[1].With(neverReady))
	r.run(time.Minute)
	expect(r, "steps", r.surges(), "Detached web-0")
	expect(r, "times", fmt.Sprint(r.times), "[5.05s]")
}

func TestASiblingThatRecoversIsNoReplacement(t *testing.T) {
	r := newEnv(t, f.Policy(taints, whenNeeded, "safety: {backoff: {initial: 1h}}"), brokenAndSpare(), f.App("web", "a b"))
	sibling := r.pods("web")[1]
	r.FakeCluster.Apply(sibling.With(neverReady))
	r.FakeCluster.Run = neverReady
	r.run(time.Minute)
	r.FakeCluster.Apply(sibling)
	r.run(10 * time.Minute)
	expect(r, "steps", r.surges(), "Detached web-0, RolledBack web-0")
	r.expectEvicted("")
}

func TestASelectorOnTheHashDoesNotUndoASurge(t *testing.T) {
	r := loneBehindBudget(t, "DefaultEvictor {labelSelector: {matchExpressions: [{key: pod-template-hash, operator: Exists}]}}")
	r.run(time.Minute)
	expect(r, "steps", r.surges(), "Detached web-0")
	r.expectEvicted("web-0")
}

func TestOverdueSurgesWaitForTheRate(t *testing.T) {
	r := newEnv(t, f.Policy(taints, whenNeeded), brokenAndSpare(), loners(3, "a"))
	r.FakeCluster.Start = 20 * time.Minute
	r.run(time.Second)
	r.clock.SetTime(r.clock.Now().Add(time.Hour)) // no process runs meanwhile
	r.policy = f.Policy(taints, whenNeeded, "safety: {burst: 1, evictionsPerSecond: 0.1}")
	r.Restart(engine.Options{Clock: r.clock, Observer: r}, r.policy, nil)
	r.run(time.Minute)
	expect(r, "times", fmt.Sprint(r.times), "[1h0m1s 1h0m11s 1h0m21s]")
}

func TestARollbackKeepsTheReplacementOfAPodOnALostNode(t *testing.T) {
	r := loneBehindBudget(t)
	r.FakeCluster.Answer = func(decision.Request) decision.Result { return decision.Throttled }
	r.run(time.Minute)
	r.lose("a")
	r.Engine.SetPaused(true)
	r.run(time.Minute)
	r.expectWhere("web", "b=1")
}

func TestASurgeThatFailsLeavesTheOldPod(t *testing.T) {
	for cause, trouble := range map[string]func(*env){
		"did not become available within the surgeTimeout of 10m": func(r *env) { r.FakeCluster.Run = neverReady },
		"found no node within": func(r *env) { r.FakeCluster.Pick = func(*cluster.Pod, []*cluster.NodeInfo) string { return "" } },
		"came back to node a":  func(r *env) { r.FakeCluster.Pick = alwaysA },
		"could not be evicted within": func(r *env) {
			r.FakeCluster.Answer = func(decision.Request) decision.Result { return decision.Throttled }
		},
	} {
		t.Run(cause, func(t *testing.T) {
			r := loneBehindBudget(t, "safety: {backoff: {initial: 1h}}", "maxNoOfPodsToEvictTotal: 1")
			trouble(r)
			r.run(11 * time.Minute)
			expect(r, "steps", r.surges(), "Detached web-0, RolledBack web-0")
			r.expectRolledBack(cause, 1)
			r.expectHeld(decision.CheckBackoff, "was rolled back")
			expect(r, "evictions that still count", len(r.Engine.Snapshot().Evictions), 0)
		})
	}
}

func TestWhatEndsASurgeHalfWay(t *testing.T) {
	for cause, change := range map[string]func(*env){
		"reseat/paused":      func(r *env) { r.Engine.SetPaused(true) },
		"mode is Paused":     func(r *env) { r.Engine.SetPolicy(f.Policy(taints, whenNeeded, "safety: {mode: Paused}")) },
		"no longer enforces": func(r *env) { r.Engine.SetPolicy(f.Policy(duplicates, whenNeeded)) },
		"surge is Never":     func(r *env) { r.Engine.SetPolicy(f.Policy(taints)) },
		"is rolling out": func(r *env) {
			r.editDeployment(1, func(d *appsv1.Deployment) { d.Status.Replicas = 1 })
		},
		"reseat/surge": func(r *env) {
			r.editDeployment(1, func(d *appsv1.Deployment) { d.Annotations = map[string]string{cluster.AnnotationSurge: "false"} })
		},
		"is annotated": func(r *env) {
			r.editDeployment(1, func(d *appsv1.Deployment) { d.Annotations = map[string]string{cluster.AnnotationEvict: "false"} })
		},
	} {
		t.Run(cause, func(t *testing.T) {
			r := loneBehindBudget(t)
			r.run(time.Second)
			change(r)
			r.run(time.Hour)
			r.expectRolledBack(cause, 0)
		})
	}
	t.Run("a scale to 0", func(t *testing.T) {
		r := loneBehindBudget(t)
		r.run(time.Second)
		r.apply(f.Deployment("web", 0))
		r.FakeCluster.Delete(r.pods("web")[0], "")
		r.run(time.Minute)
		expect(r, "steps", r.surges(), "Detached web-0, RolledBack web-0")
		expect(r, "pods", len(r.pods("web"))+len(r.detached()), 0)
	})
	t.Run("the old pod is deleted", func(t *testing.T) {
		r := loneBehindBudget(t)
		r.run(time.Second)
		r.FakeCluster.Delete(r.detached()[0], "")
		r.run(time.Minute)
		r.expectEvicted("")
		r.expectWhere("web", "b=1")
		expect(r, "it was down, and says so", len(r.Outcomes) == 1 && !r.Outcomes[0].Surge && r.Outcomes[0].UnreadyFor > 0, true)
	})
	t.Run("a scale-up waits for all replicas", func(t *testing.T) {
		r := loneBehindBudget(t)
		r.run(3 * time.Second)
		r.apply(f.Deployment("web", 2))
		r.FakeCluster.Create(r.pods("web")[0], "")
		r.run(time.Minute)
		expect(r, "times", fmt.Sprint(r.times), "[8.05s]")
	})
	t.Run("but not beyond the timeout", func(t *testing.T) {
		r := loneBehindBudget(t)
		r.run(time.Second)
		r.apply(f.Deployment("web", 2))
		r.run(time.Hour)
		expect(r, "times", fmt.Sprint(r.times), "[10m0s]")
	})
}

func TestAnyProcessFinishesOrUndoesASurge(t *testing.T) {
	withoutLedger := func(r *env) { r.Restart(engine.Options{Clock: r.clock, Observer: r}, r.policy, nil) }
	t.Run("finishes", func(t *testing.T) {
		r := loneBehindBudget(t)
		r.run(time.Second)
		withoutLedger(r)
		r.run(time.Minute)
		expect(r, "steps", r.surges(), "Detached web-0, Resumed web-0")
		r.expectEvicted("web-0")
		expect(r, "the reason", strings.Contains(r.Evictions[0].Reason, "has the taint broken"), true)
		expect(r, "the outcome", r.Outcomes[0].Node+" "+fmt.Sprint(r.Outcomes[0].Helped), "b true")
	})
	t.Run("keeps the deadline", func(t *testing.T) {
		r := loneBehindBudget(t)
		r.FakeCluster.Run = neverReady
		r.run(9 * time.Minute)
		withoutLedger(r)
		r.run(2 * time.Minute)
		r.expectRolledBack("did not become available", 1)
	})
	t.Run("undoes one whose record is damaged", func(t *testing.T) {
		r := loneBehindBudget(t)
		r.run(time.Second)
		old := r.detached()[0]
		r.FakeCluster.Apply(old.With(func(p *cluster.Pod) { p.Template = old.Attached(cluster.OwnerRef{}).Detached("{") }))
		r.policy = f.Policy(duplicates, whenNeeded)
		withoutLedger(r)
		r.run(time.Second)
		r.expectRolledBack("cannot be read", 0)
	})
}

func TestWithoutThePermissionNothingSurges(t *testing.T) {
	t.Run("evicts as before", func(t *testing.T) {
		r := newEnv(t, f.Policy(taints, whenNeeded), brokenAndSpare(), f.App("web", "a"))
		r.FakeCluster.RefusePatches = decision.Forbidden
		r.run(time.Minute)
		r.expectEvicted("web-0")
		expect(r, "why not", r.Evictions[0].Verdict.NoSurge, "Reseat may not patch pods")
	})
	t.Run("holds, until it is granted", func(t *testing.T) {
		r := loneBehindBudget(t)
		r.FakeCluster.RefusePatches = decision.Forbidden
		r.run(30 * time.Second)
		r.expectHeld(decision.CheckBudget, "may not patch pods")
		r.FakeCluster.RefusePatches = ""
		r.run(time.Minute)
		r.expectEvicted("web-0")
	})
	t.Run("any other refusal evicts nothing", func(t *testing.T) {
		r := newEnv(t, f.Policy(taints, whenNeeded), brokenAndSpare(), f.App("web", "a"))
		r.FakeCluster.RefusePatches = decision.Failed
		r.run(time.Hour)
		r.expectEvicted("")
		expect(r, "few tries", len(r.Surges) < 25, true)
	})
	t.Run("an attach is repeated", func(t *testing.T) {
		r := loneBehindBudget(t)
		r.FakeCluster.Run = neverReady
		r.run(time.Second)
		r.FakeCluster.RefusePatches = decision.Unsure
		r.Engine.SetPaused(true)
		r.run(time.Minute)
		r.FakeCluster.RefusePatches = ""
		r.run(time.Minute)
		expect(r, "steps", r.surges(), "Detached web-0, AttachFailed web-0, RolledBack web-0")
	})
}

func TestNoSurgeLeavesAHardSpreadBroken(t *testing.T) {
	zones := slices.Concat(f.Nodes("a", f.Zone("x"), f.Tainted("broken")), f.Nodes("b", f.Zone("y"), f.Cores("64")), f.Nodes("c", f.Zone("z")))
	web := f.App("web", "a b c", f.Spread(zone, corev1.DoNotSchedule), f.CPU("1"))
	t.Run("it evicts where the scheduler would go astray", func(t *testing.T) {
		r := newEnv(t, f.Policy(taints, always), zones, f.Nodes("a2", f.Zone("x"), f.Cores("1")), f.Nodes("b2", f.Zone("y"), f.Cores("64")), web)
		r.run(time.Minute)
		expect(r, "steps", r.surges(), "")
		r.expectWhere("web", "a2=1 b=1 c=1")
		expect(r, r.Evictions[0].Verdict.NoSurge, strings.Contains(r.Evictions[0].Verdict.NoSurge, "would break the spread"), true)
	})
	t.Run("it rolls back where the scheduler does", func(t *testing.T) {
		r := newEnv(t, f.Policy(taints, always), zones, f.Nodes("a2", f.Zone("x"), f.Cores("256")), web)
		r.FakeCluster.Pick = func(*cluster.Pod, []*cluster.NodeInfo) string { return "b" }
		r.run(time.Minute)
		expect(r, "steps", r.surges(), "Detached web-0, RolledBack web-0")
		r.expectWhere("web", "a=1 b=1 c=1")
	})
}

func TestADetachedPodCountsOnce(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates, always), f.Nodes("a b"), f.App("web", "a a a a"))
	r.editDeployment(4, func(d *appsv1.Deployment) {
		d.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(4))}
	})
	r.run(time.Hour)
	r.expectWhere("web", "a=2 b=2")
	expect(r, "steps", r.surges(), "Detached web-0, Detached web-1")
}

func TestASurgeCountsAgainstTheCapsUntilItsEviction(t *testing.T) {
	r := newEnv(t, f.Policy(taints, whenNeeded, "maxNoOfPodsToEvictTotal: 1"), brokenAndSpare(), loners(2, "a"))
	r.FakeCluster.Start, r.FakeCluster.Bind = 7*time.Minute, 0
	r.run(time.Hour)
	expect(r, "times", fmt.Sprint(r.times), "[7m0s 19m0s]")
}

func TestLifetimeRemovalsSurge(t *testing.T) {
	r := newEnv(t, f.Policy("PodLifeTime {maxPodLifeTimeSeconds: 36000}", whenNeeded), f.Nodes("a"), f.App("web", "a"))
	r.run(time.Minute)
	expect(r, "steps", r.surges(), "Detached web-0")
	r.expectEvicted("web-0")
	expect(r, "least Ready", r.leastReady["web"], 1)
}

func TestSurgeFreesANodeThatBudgetsPin(t *testing.T) {
	r := newEnv(t, f.Policy(high, whenNeeded), f.Nodes("a b c"), f.App("web", "a"), f.App("api", "b b c c", f.CPU("1500m")), f.Objects{f.Budget("web", "web", 1, 1)})
	r.FakeCluster.Start = 8 * time.Minute // longer than a plan waits for a plain move
	r.run(7 * time.Minute)
	expect(r, "steps so far", len(r.Consolidations), 1)
	r.run(time.Hour)
	r.expectEvicted("web-0")
	expect(r, "the last step", r.Consolidations[len(r.Consolidations)-1].Step, decision.ConsolidationEmptied)
}

func TestUnblockDrains(t *testing.T) {
	apps := slices.Concat(f.Nodes("a b"), f.App("lone", "a"), f.App("pair", "a a"), f.App("free", "a"), f.App("roomy", "a a"),
		f.Objects{f.Budget("lone", "lone", 1, 1), f.Budget("pair", "pair", 2, 2), f.Budget("roomy", "roomy", 2, 1)})
	for name, test := range map[string]struct {
		strategy string
		node     f.NodeOption
		want     string
	}{
		"a cordon":             {unblock, f.Cordoned, "lone-0 pair-0 pair-1"},
		"Karpenter":            {unblock + " {includeCordoned: false}", f.Tainted("karpenter.sh/disrupted"), "lone-0 pair-0 pair-1"},
		"cordons are left out": {unblock + " {includeCordoned: false}", f.Cordoned, ""},
		"another taint":        {unblock, f.Tainted("broken"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(test.strategy, whenNeeded), apps)
			r.run(time.Minute)
			r.apply(f.Node("a", test.node))
			r.run(20 * time.Second)
			r.expectEvicted(test.want)
			expect(r, "all by surge", len(r.Surges), len(r.Evictions))
		})
	}
	t.Run("it never evicts otherwise", func(t *testing.T) {
		r := newEnv(t, f.Policy(unblock, whenNeeded), f.Nodes("a", f.Cordoned), f.Nodes("b"), f.App("web", "a"), f.Objects{f.Budget("web", "web", 1, 1)})
		r.editDeployment(1, func(d *appsv1.Deployment) { d.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType })
		r.run(time.Hour)
		r.expectEvicted("")
		r.expectHeld(decision.CheckSurge, "has the strategy Recreate")
		r.apply(f.Deployment("web", 1))
		r.run(time.Minute)
		r.expectEvicted("web-0")
	})
	t.Run("a budget that comes later", func(t *testing.T) {
		r := newEnv(t, f.Policy(unblock, whenNeeded), f.Nodes("a", f.Cordoned), f.Nodes("b"), f.App("web", "a"))
		r.run(time.Minute)
		r.expectExplained("web-0", "no PodDisruptionBudget selects")
		r.apply(f.Budget("web", "web", 1, 1))
		r.run(time.Minute)
		r.expectEvicted("web-0")
	})
}
