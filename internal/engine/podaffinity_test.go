package engine_test

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

const (
	podAffinity          = "RemovePodsViolatingInterPodAffinity"
	preferredPodAffinity = podAffinity + " {includePreferred: true}"
)

func TestPodAffinity(t *testing.T) {
	on, preferred := []string{podAffinity}, []string{preferredPodAffinity}
	ab, abc := zones("a", "b"), zones("a", "b", "c")
	byZone, byHost := needs("cache", zone), needs("cache", host)
	everywhere := func(p *corev1.Pod) {
		podAffinityOf(p).RequiredDuringSchedulingIgnoredDuringExecution[0].NamespaceSelector = &metav1.LabelSelector{}
	}
	checkStates(t, []state{
		{"the partner is in another zone", on, []f.Objects{ab, f.App("cache", "b"), f.App("web", "a b", byZone), f.App("api", "a")},
			"web-0", "b=2", "web-1", "shares its domain"},
		{"on another node of the zone", on, []f.Objects{zones("a1", "a2"), f.App("cache", "a2"), f.App("web", "a1", byHost), f.App("api", "a1", byZone)},
			"web-0", "a2=1", "api-0", "shares its domain"},
		{"there is no partner", []string{podAffinity, noFit}, []f.Objects{ab, f.App("web", "a", byZone)},
			"", "a=1", "web-0", "no available node that could run the pod is nearer"},
		{"the partner's zone cannot run the pod", []string{podAffinity, noFit}, []f.Objects{ab, f.App("cache", "b"), f.App("web", "a", byZone, f.Requires(zone, "a"))},
			"", "a=1", "web-0", "no available node that could run the pod is nearer"},
		{"no autoscaler makes room on the partner's node", []string{podAffinity, noFit}, []f.Objects{ab, f.App("cache", "b", f.CPU("4")), f.App("web", "a", byHost)},
			"", "a=1", "web-0", "a new node would not help"},
		{"one partner must match every required term", on, []f.Objects{ab, f.App("cache", "b"), f.App("db", "b"), f.App("web", "a", byZone, needs("db", zone))},
			"", "a=1", "", ""},
		{"a partner in another namespace", on, []f.Objects{ab, f.App("cache", "b", f.In("other")), f.App("web", "a", byZone)}, "", "a=1", "", ""},
		{"control: which the term selects", on, []f.Objects{ab, f.App("cache", "b", f.In("other")), f.App("web", "a", byZone, everywhere)}, "web-0", "b=1", "", ""},
		{"a pod is not its own partner", on, []f.Objects{ab, f.App("web", "a b b", needs("web", zone))}, "web-0", "b=3", "", ""},
		{"but the only one stays", on, []f.Objects{ab, f.App("web", "a", needs("web", zone))}, "", "a=1", "", ""},
		{"of two that need each other one moves", on, []f.Objects{ab, f.App("cache", "b", needs("web", zone)), f.App("web", "a", byZone)}, "cache-0", "a=1", "", ""},
		{"a ring does not chase itself", on, []f.Objects{abc, f.App("api", "a", byHost), f.App("cache", "b", needs("web", host)), f.App("web", "c", needs("api", host))},
			"api-0 web-0", "b=1", "", ""},
		{"a preference only when asked", on, []f.Objects{ab, f.App("cache", "b"), f.App("web", "a", likes("cache", zone, 50))},
			"", "a=1", "web-0", "`includePreferred` is off"},
		{"the heavier preference wins", preferred, []f.Objects{abc, f.App("cache", "b"), f.App("db", "c"), f.App("web", "b", likes("cache", zone, 10), likes("db", zone, 90))},
			"web-0", "c=1", "web-0~1", "is nearer"},
		{"a preference strands no pod", preferred, []f.Objects{ab, f.App("db", "b"), f.App("cache", "a", likes("db", zone, 100)), f.App("web", "a", byZone)},
			"", "a=1", "cache-0", "would not lower the unmet pod affinity"},
		{"balance takes no partner away", []string{podAffinity, low}, []f.Objects{ab, f.App("cache", "a", f.CPU("1500m"), likes("db", zone, 100)), f.App("db", "b"), f.App("web", "a", byHost, f.CPU("1"))},
			"", "a=1", "cache-0", "would raise the unmet pod affinity"},
		{"control: without the strategy it does", []string{low}, []f.Objects{ab, f.App("cache", "a", f.CPU("1500m"), likes("db", zone, 100)), f.App("db", "b"), f.App("web", "a", byHost, f.CPU("1"))},
			"cache-0", "a=1", "", ""},
		{"a preference makes no duplicates", []string{preferredPodAffinity, duplicates}, []f.Objects{ab, f.App("cache", "b"), f.App("web", "a b", likes("cache", host, 100))},
			"", "a=1 b=1", "web-0", "would raise the duplicates"},
	})
}

func TestAnAutoscalerCanMakeRoomInThePartnersZone(t *testing.T) {
	r := newEnv(t, f.Policy(podAffinity, noFit), zones("a", "b"), f.App("cache", "b", f.CPU("4")), f.App("web", "a", needs("cache", zone)))
	r.run(time.Minute)
	r.expectWhere("web", "?=1")
}

func TestAPodFollowsItsPartner(t *testing.T) {
	start := func(t *testing.T) *env {
		r := newEnv(t, f.Policy(podAffinity, taints), zones("a1", "a2", "b"), f.App("cache", "a2", f.Avoids("api", zone)), f.App("web", "a1", needs("cache", zone)))
		r.run(time.Hour)
		r.expectEvicted("")
		return r
	}
	remove := func(r *env, pod string) {
		r.FakeCluster.Apply(cluster.Deleted{Object: cluster.Ref{Kind: cluster.KindPod, Namespace: f.Namespace, Name: pod}})
	}
	cache := func(name, node string, options ...f.PodOption) *corev1.Pod {
		return f.Pod(name, node, append(options, f.Label("app", "cache"))...)
	}
	t.Run("when the one nearby goes", func(t *testing.T) {
		r := start(t)
		r.apply(cache("far", "b"), cache("cache-0", "a2", func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.NewTime(f.Now())) }))
		r.run(time.Hour)
		r.expectEvicted("")
		remove(r, "cache-0")
		r.run(time.Second)
		r.expectWhere("web", "b=1")
	})
	t.Run("when one appears elsewhere", func(t *testing.T) {
		r := start(t)
		remove(r, "cache-0")
		r.run(time.Hour)
		r.expectEvicted("")
		r.apply(cache("far", "b"))
		r.run(time.Second)
		r.expectWhere("web", "b=1")
	})
	t.Run("when its node changes zone", func(t *testing.T) {
		r := start(t)
		r.apply(f.Node("a2", f.Zone("c")))
		r.run(time.Second)
		r.expectWhere("web", "a2=1")
	})
	t.Run("once a Pending one has had its time", func(t *testing.T) {
		r := start(t)
		r.apply(cache("far", "b"), cache("waiting", "", f.Phase(corev1.PodPending), f.Aged(-time.Hour), f.CPU("99")))
		remove(r, "cache-0")
		r.run(4 * time.Minute)
		r.expectEvicted("")
		r.expectExplained("web-0", "has no node yet")
		r.run(2 * time.Minute)
		r.expectWhere("web", "b=1")
	})
}

func TestNoPriorityTakesARequiredPartnerAway(t *testing.T) {
	r := newEnv(t, f.Policy(low, podAffinity, steerOn, "priorities: [LowNodeUtilization]"), f.Nodes("a b"),
		f.App("cache", "a", f.CPU("1")), f.App("db", "a", f.CPU("1500m"), needs("cache", host)))
	r.run(24 * time.Hour)
	r.expectEvicted("")
	r.expectHeld(decision.CheckPlacement, "a required affinity outranks all priorities")
}
