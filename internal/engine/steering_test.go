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
	"github.com/reseat/reseat/internal/policy"
)

const (
	steer    = "moves: {steer: true}"
	returnTo = "ReturnPodsToToleratedNodes"
)

// spotIsBack has a spot node that the scheduler would not choose, as it is the fullest.
func spotIsBack(options ...f.NodeOption) f.Objects {
	return slices.Concat(f.Nodes("a b c"), f.Nodes("spot", append(options, f.Tainted("spot"))...), f.App("ballast", "spot", f.CPU("2"), f.Tolerates("spot")))
}

// schedulerChooses keeps the FakeCluster from following a prediction.
func (r *env) schedulerChooses() *env {
	r.FakeCluster.Pick = func(_ *cluster.Pod, best []*cluster.NodeInfo) string { return best[0].Name }
	return r
}

// expectSetting looks for a logged refusal with this setting, and a phrase in its reason.
func (r *env) expectSetting(setting, phrase string) {
	r.t.Helper()
	if !slices.ContainsFunc(r.Holds, func(h f.Hold) bool { return h.Setting == setting && strings.Contains(h.Reason, phrase) }) {
		r.t.Fatalf("no refusal names the setting %q and says %q\n%s", setting, phrase, r.story())
	}
}

func TestSteeringSendsPodsWhereTheSchedulerWouldNot(t *testing.T) {
	web := f.App("web", "a b c", f.Tolerates("spot"))
	t.Run("without it, the hold names it", func(t *testing.T) {
		r := newEnv(t, f.Policy(returnTo), spotIsBack(), web).schedulerChooses()
		r.run(time.Hour)
		r.expectEvicted("")
		r.expectSetting("moves.steer", "a toleration does not attract")
		expect(r, "advice about one host", slices.ContainsFunc(r.Holds, func(h f.Hold) bool { return strings.Contains(h.Reason, host) }), false)
	})
	for name, test := range map[string]struct {
		moves string
		pods  f.Objects
	}{
		"a Deployment":  {steer, web},
		"with surge":    {"moves: {steer: true, surge: Always}", web},
		"a StatefulSet": {steer, append(f.Pods("web", "a b c", f.Tolerates("spot"), f.Owner("StatefulSet", "web")), statefulSet("web", 3))},
	} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(returnTo, test.moves), spotIsBack(), test.pods).schedulerChooses()
			r.run(time.Hour)
			r.expectEvicted("web-0 web-1 web-2")
			r.expectWhere("web", "spot=3")
			expect(r, "hits", len(slices.DeleteFunc(r.Steerings, func(s decision.Steering) bool { return s.Miss != "" })), 3)
		})
	}
	t.Run("not for an owner that is no controller", func(t *testing.T) {
		pods := f.Pods("web", "a b c", f.Tolerates("spot"), f.Owner("ReplicaSet", "web"), func(p *corev1.Pod) { p.OwnerReferences[0].Controller = nil })
		r := newEnv(t, f.Policy(returnTo, steer), spotIsBack(), pods).schedulerChooses()
		r.run(time.Hour)
		r.expectEvicted("")
		r.expectHeld(decision.CheckPlacement, "no controller creates its replacement")
	})
	t.Run("across a restart", func(t *testing.T) {
		r := newEnv(t, f.Policy(returnTo, steer), spotIsBack(), f.Pods("web", "a", f.Tolerates("spot"), f.Owner("StatefulSet", "web")), f.Objects{statefulSet("web", 1)}).schedulerChooses()
		r.run(time.Second)
		r.restart()
		r.run(time.Hour)
		r.expectEvicted("web-0")
		r.expectWhere("web", "spot=1")
	})
}

func TestSteeringKeepsToThePodsOwnPreferences(t *testing.T) {
	inZones := slices.Concat(f.Nodes("a", f.Zone("x")), f.Nodes("b", f.Zone("y")), f.Nodes("c", f.Zone("z")))
	for phrase, test := range map[string]struct {
		pod  f.PodOption
		spot f.NodeOption
	}{
		"preferred node affinity": {f.Prefers(zone, "x"), f.Zone("y")},
		"preferred pod affinity":  {f.Dislikes("ballast", host), f.Zone("y")},
		"own spread":              {f.Spread(zone, corev1.ScheduleAnyway), f.Zone("y")},
		"PreferNoSchedule":        {f.CPU("100m"), f.Tainted("old:PreferNoSchedule")},
	} {
		t.Run(phrase, func(t *testing.T) {
			r := newEnv(t, f.Policy(returnTo+" {labelSelector: {matchLabels: {moves: it}}}", steer), spotIsBack(test.spot), inZones, f.App("web", "a b c", f.Tolerates("spot"), test.pod)).schedulerChooses()
			mover := r.pods("web")[0]
			template := *mover.Template
			template.Labels = cluster.NewLabels(map[string]string{"app": "web", "moves": "it"})
			r.FakeCluster.Apply(mover.With(func(p *cluster.Pod) { p.Template = &template }))
			r.run(time.Hour)
			r.expectEvicted("")
			r.expectHeld(decision.CheckPlacement, phrase)
		})
	}
}

func TestAHoldDoesNotAdviseSteeringThatWouldNotHelp(t *testing.T) {
	t.Run("the pod's own preference", func(t *testing.T) {
		r := newEnv(t, f.Policy(returnTo), spotIsBack(), f.App("web", "a", f.Tolerates("spot"), f.Prefers(host, "a"))).schedulerChooses()
		r.run(time.Hour)
		r.expectSetting("", "moves.steer cannot help, as node spot would help, but")
	})
	t.Run("a filter", func(t *testing.T) {
		r := newEnv(t, f.Policy(returnTo, steer), spotIsBack(), f.App("web", "a", f.Tolerates("spot"), f.CPU("2500m"))).schedulerChooses()
		r.run(time.Hour)
		r.expectSetting("", "node spot would help, but")
	})
}

func TestAMoveCountsOnSteeringOnlyWhileItWorks(t *testing.T) {
	apps := func(n int) (all f.Objects) {
		for _, name := range []string{"p", "q", "r", "s", "t"}[:n] {
			all = append(all, f.App(name, "a", f.Tolerates("spot"))...)
		}
		return all
	}
	t.Run("a probe", func(t *testing.T) {
		r := newEnv(t, f.Policy(returnTo, steer), spotIsBack(), apps(1)).schedulerChooses()
		r.Engine.SetWebhookDown("it is not reached")
		r.run(time.Hour)
		r.expectEvicted("")
		r.expectHeld(decision.CheckPlacement, "moves.steer cannot help, as it is not reached")
		r.Engine.SetWebhookDown("")
		r.run(time.Minute)
		r.expectWhere("p", "spot=1")
	})
	for cause, breakIt := range map[string]func(*env, bool){
		"did not gate it":               func(r *env, broken bool) { r.FakeCluster.NoWebhook = broken },
		"did not follow the nomination": func(r *env, broken bool) { r.FakeCluster.IgnoresNominations = broken },
	} {
		t.Run(cause, func(t *testing.T) {
			r := newEnv(t, f.Policy(returnTo, steer, "safety: {maxInFlight: 1, backoff: {initial: 1h}}"), spotIsBack(), apps(5)).schedulerChooses()
			breakIt(r, true)
			r.run(9 * time.Minute)
			r.expectEvicted("p-0 q-0 r-0")
			last := r.Steerings[2]
			expect(r, last.Miss, strings.Contains(last.Miss, cause) && !last.SuspendedUntil.IsZero(), true)
			r.expectHeld(decision.CheckPlacement, "suspended after repeated misses")
			breakIt(r, false)
			r.run(2 * time.Minute)
			expect(r, "after the suspension", r.where("s")+" "+r.where("t"), "spot=1 spot=1")
		})
	}
}

func TestPriorities(t *testing.T) {
	objects := slices.Concat(spotIsBack(), f.App("web", "a b c", f.Tolerates("spot")))
	for priorities, want := range map[string]string{
		"[]":                                     "b=1 c=1 spot=1",
		"[" + duplicates + ", " + returnTo + "]": "b=1 c=1 spot=1",
		"[" + returnTo + "]":                     "spot=3",
	} {
		t.Run(priorities, func(t *testing.T) {
			r := newEnv(t, f.Policy(returnTo, duplicates, steer, "priorities: "+priorities), objects).schedulerChooses()
			r.run(24 * time.Hour)
			if r.expectWhere("web", want); want != "spot=3" {
				r.expectSetting("priorities: list "+returnTo+" before "+duplicates, "would raise the duplicates")
			}
		})
	}
}

func TestALowerRankDoesNotMoveAPodThatAHigherOneMovesAgain(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates, returnTo, steer, "priorities: ["+returnTo+"]"), spotIsBack(), f.App("web", "a a a", f.Tolerates("spot"))).schedulerChooses()
	r.run(24 * time.Hour)
	r.expectWhere("web", "spot=3")
	r.expectEvicted("web-0 web-1 web-2")
}

func TestADryRunHasNoVeto(t *testing.T) {
	p := f.Policy(returnTo, duplicates, steer)
	p.Strategies[slices.IndexFunc(p.Strategies, func(s *policy.Strategy) bool { return s.ID.Name == duplicates })].Mode = policy.DryRun
	r := newEnv(t, p, spotIsBack(), f.App("web", "a b", f.Tolerates("spot"))).schedulerChooses()
	r.run(30 * time.Second)
	r.expectEvicted("web-0 web-1")
	r.expectWhere("web", "spot=2")
}

func TestAHardSpreadOutranksEveryStrategy(t *testing.T) {
	zones := slices.Concat(f.Nodes("a1 a2 a3 a4", f.Zone("x")), f.Nodes("b", f.Zone("y")))
	t.Run("it is mended although that makes duplicates", func(t *testing.T) {
		r := newEnv(t, f.Policy(spread, duplicates, "priorities: ["+duplicates+"]"), zones, f.App("web", "a1 a2 a3 a4", f.Spread(zone, corev1.DoNotSchedule)))
		r.run(24 * time.Hour)
		r.expectWhere("web", "a3=1 a4=1 b=2")
		r.expectEvicted("web-0 web-1")
	})
	t.Run("a soft one is not", func(t *testing.T) {
		r := newEnv(t, f.Policy(softSpread, duplicates), zones, f.App("web", "a1 a2 a3 a4", f.Spread(zone, corev1.ScheduleAnyway)))
		r.run(24 * time.Hour)
		r.expectWhere("web", "a2=1 a3=1 a4=1 b=1")
	})
}

func TestWithRealUsageTheDestinationIsChosenByUsage(t *testing.T) {
	p := f.Policy("LowNodeUtilization {thresholds: {cpu: 20}, targetThresholds: {cpu: 70}, metricsUtilization: {source: KubernetesMetrics}}",
		steer, "metricsProviders: [{source: KubernetesMetrics}]")
	r := newEnv(t, p, f.Nodes("hot idle mild"), f.App("web", "hot hot"), f.App("ballast", "idle", f.CPU("2"))).schedulerChooses()
	at, pod := f.Now(), cluster.PodSample{CPU: 1800}
	r.FakeCluster.Apply(&cluster.Usage{
		Source: cluster.MetricsAPI,
		Nodes:  map[string]cluster.Sample{"hot": {CPU: 3600, At: at}, "idle": {CPU: 100, At: at}, "mild": {CPU: 700, At: at}},
		Pods:   map[cluster.PodKey]cluster.PodSample{cluster.PodKeyOf(f.Namespace, "web-0"): pod, cluster.PodKeyOf(f.Namespace, "web-1"): pod},
	})
	r.run(time.Hour)
	r.expectWhere("web", "hot=1 idle=1")
}
