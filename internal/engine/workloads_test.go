package engine_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

// rolloutPods is one revision of the Argo Rollout web.
func rolloutPods(hash, nodes string) f.Objects {
	return f.Pods(hash, nodes, f.Owner("ReplicaSet", "web-"+hash), f.Label("rollouts-pod-template-hash", hash))
}

func rollout(status string) f.Objects {
	return f.Objects{f.Custom("argoproj.io/v1alpha1", "Rollout", "web", "spec: {replicas: 2}\nstatus: "+status)}
}

func TestACanaryIsLeftUntilItsPodsAreOfOneRevision(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), rolloutPods("stable", "a b"), rolloutPods("canary", "b"))
	r.run(time.Hour)
	r.expectEvicted("")
	r.expectHeld(decision.CheckRollout, "Rollout web is rolling out")
	r.FakeCluster.Apply(cluster.Deleted{Object: r.pods("canary")[0].Ref()})
	r.run(time.Minute)
	r.expectEvicted("stable-0")
}

func TestARolloutThatIsReadIsLeftUntilItIsPromoted(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), rolloutPods("blue", "b b"), rolloutPods("green", "a a"), rollout("{stableRS: blue, currentPodHash: green}"))
	r.run(time.Hour)
	r.expectEvicted("")
	// The old ReplicaSet lingers. Its pods do not serve, so they make up for none of the active ones.
	r.apply(rollout("{stableRS: green, currentPodHash: green}")...)
	r.run(time.Second)
	r.expectEvicted("green-0")
	r.run(time.Minute)
	r.expectEvicted("green-0 green-1")
	r.expectWhere("green", "b=2")
}

func TestOneLeaderWorkerGroupBreaksAtATime(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.Group("llm", 0, "b a"), f.Group("llm", 1, "b a"))
	r.run(time.Second)
	r.expectEvicted("llm-0-1")
	r.expectHeld(decision.CheckAvailability, "1 of the 2 groups of LeaderWorkerSet llm are complete")
	r.run(time.Minute)
	r.expectEvicted("llm-0-1 llm-1-1")
}

func TestWhatAMoveForBalanceSpares(t *testing.T) {
	for name, test := range map[string]struct {
		pods      f.Objects
		pod, says string
	}{
		"an Argo Workflow's pods": {f.Pods("web", "a a", f.CustomOwner("argoproj.io/v1alpha1", "Workflow", "web"), f.RestartPolicy(corev1.RestartPolicyNever)), "web-0", "it runs once"},
		"OnFailure":               {f.App("web", "a a", f.RestartPolicy(corev1.RestartPolicyOnFailure)), "web-0", "it runs once"},
		"a gang":                  {f.App("web", "a a", f.Annotated("scheduling.k8s.io/group-name", "train")), "web-0", "belongs to a gang"},
		"a LeaderWorkerSet":       {slices.Concat(f.Group("web", 0, "b a a"), f.Group("web", 1, "a b b")), "web-0-1", "does not restart a group"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(duplicates), f.Nodes("a b"), test.pods)
			r.run(time.Hour)
			r.expectEvicted("")
			r.expectExplained(test.pod, test.says)
		})
	}
}

func TestAPodGroupOfOneIsNoGang(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates), f.Nodes("a b"), f.App("web", "a a", f.Label("scheduling.x-k8s.io/pod-group", "g")))
	r.run(time.Hour)
	r.expectEvicted("")
	r.apply(f.Custom("scheduling.x-k8s.io/v1alpha1", "PodGroup", "g", "spec: {minMember: 1}"))
	r.run(time.Minute)
	r.expectWhere("web", "a=1 b=1")
}

func TestAPodThatRunsOnceKeepsKubernetesToleration(t *testing.T) {
	brief := f.Tolerating(corev1.Toleration{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(120))})
	r := newEnv(t, f.Policy(unknownPods), f.Nodes("a b"), f.App("web", "a"), f.Pods("job", "a", f.Owner("Job", "job")),
		f.Pods("step", "a", f.CustomOwner("argoproj.io/v1alpha1", "Workflow", "step"), f.RestartPolicy(corev1.RestartPolicyNever), brief))
	r.run(0)
	r.lose("a")
	r.run(time.Hour)
	r.expectEvicted("web-0 step-0 job-0")
	expect(r, "times", fmt.Sprint(r.times), "[30s 2m0s 5m0s]")
}

func TestAnOrderedStatefulSetWaitsForItsLowerOrdinals(t *testing.T) {
	pods := func(options ...f.PodOption) f.Objects {
		return f.Pods("db", "b a a", append(options, f.Owner("StatefulSet", "db"))...)
	}
	r := newEnv(t, f.Policy(taints, "safety: {maxUnavailable: 100%}"), brokenAndSpare(), pods(), pods(f.Phase(corev1.PodRunning))[:1], f.Objects{statefulSet("db", 3)})
	r.run(time.Hour)
	r.expectEvicted("")
	r.expectHeld(decision.CheckAvailability, "until db-0 is available")
	r.apply(pods()[0])
	r.run(time.Second)
	expect(r, "evictions at first", len(r.Evictions), 1)
	r.run(time.Minute)
	r.expectWhere("db", "b=3")
	expect(r, "fewest Ready", r.leastReady["db"], 2)
}

func TestAStuckStatefulSetRolloutHoldsOnlyTheOutdatedPods(t *testing.T) {
	set := statefulSet("db", 3)
	set.Spec.PodManagementPolicy, set.Status = appsv1.ParallelPodManagement, appsv1.StatefulSetStatus{CurrentRevision: "v1", UpdateRevision: "v2", UpdatedReplicas: 1}
	at := func(revision string, options ...f.PodOption) f.Objects {
		return f.Pods("db", "a b a", append(options, f.Owner("StatefulSet", "db"), f.Label("controller-revision-hash", revision))...)
	}
	justFailed := func(p *corev1.Pod) { p.Status.Conditions[0].LastTransitionTime.Time = f.Now() }
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), at("v1"), at("v2", f.Phase(corev1.PodRunning), justFailed)[2:], f.Objects{set})
	r.run(11 * time.Minute)
	r.expectEvicted("db-2")
	expect(r, "time", r.times[0], 10*time.Minute)
	r.expectExplained("db-0", "would create it again at v2")
}

func TestMinReadySecondsPacesAWorkload(t *testing.T) {
	slow := f.Deployment("web", 2)
	slow.Spec.MinReadySeconds = 60
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a a"), f.Objects{slow})
	r.run(time.Hour)
	r.expectEvicted("web-0 web-1")
	expect(r, "the second eviction", r.times[1].Round(time.Second), 65*time.Second)
}

func TestDaemonSetPodsObeyNodeFitAndNeverLoop(t *testing.T) {
	const daemons, old = "DefaultEvictor {evictDaemonSetPods: true", "PodLifeTime {maxPodLifeTimeSeconds: 3600, labelSelector: {matchLabels: {app: logs}}}"
	logs := func(options ...f.PodOption) f.Objects {
		return f.Pods("logs", "a", append(options, f.Owner("DaemonSet", "logs"))...)
	}
	for name, test := range map[string]struct {
		policy         []string
		objects        f.Objects
		evicted, holds string
	}{
		"anti-affinity":        {[]string{antiAffinity, daemons + "}"}, slices.Concat(logs(f.Avoids("db", host)), f.Pods("db", "a")), "", "would create it again for the same node"},
		"nodeFit":              {[]string{old, daemons + ", nodeFit: true}"}, logs(), "", "no other node fits it"},
		"no nodeFit":           {[]string{old, daemons + "}"}, logs(), "logs-0", ""},
		"a taint keeps it off": {[]string{taints, daemons + "}"}, slices.Concat(f.Nodes("a", f.Tainted("broken")), logs()), "logs-0", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(test.policy...), f.Nodes("a b"), test.objects)
			r.run(30 * time.Minute)
			if r.expectEvicted(test.evicted); test.holds != "" {
				r.expectExplained("logs-0", test.holds)
			}
		})
	}
}

func TestAScaleCountsTheReplicasThatAreMissing(t *testing.T) {
	ref := cluster.Ref{Kind: "CloneSet.apps.kruise.io", Namespace: f.Namespace, Name: "web"}
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.Pods("web", "a b", f.CustomOwner("apps.kruise.io/v1alpha1", "CloneSet", "web")))
	r.FakeCluster.Apply(&cluster.Owner{Workload: ref, Replicas: 3})
	r.run(time.Hour)
	r.expectEvicted("")
	r.expectHeld(decision.CheckAvailability, "2 of 3 replicas are Ready")
	r.FakeCluster.Apply(&cluster.Owner{Workload: ref, Replicas: 2})
	r.run(time.Minute)
	r.expectWhere("web", "b=2")
}

func TestWithoutDowntimeALoneReplicaWaitsForASecond(t *testing.T) {
	r := newEnv(t, f.Policy(taints, "safety: {allowDowntime: false}"), brokenAndSpare(), f.App("web", "a"))
	r.run(time.Hour)
	r.expectEvicted("")
	r.apply(f.App("web", "a b")[1:]...)
	r.run(time.Second)
	r.expectEvicted("web-0")
	expect(r, "downtime", r.Evictions[0].Verdict.Downtime, false)
}

func TestADaemonSetPodThatIsNotWantedBackHoldsNoOther(t *testing.T) {
	r := newEnv(t, f.Policy("PodLifeTime {maxPodLifeTimeSeconds: 36000, labelSelector: {matchLabels: {app: logs}}}", "DefaultEvictor {evictDaemonSetPods: true}"),
		brokenAndSpare(), f.Nodes("c"), f.Pods("logs", "a b c", f.Owner("DaemonSet", "logs")))
	r.run(time.Minute)
	r.expectEvicted("logs-0 logs-1 logs-2")
}
