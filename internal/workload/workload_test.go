package workload_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
	"github.com/reseat/reseat/internal/workload"
)

const kruise cluster.Kind = "StatefulSet.apps.kruise.io"

var kruisePod = fixture.Pod("web-7", "a", ownedBy("apps.kruise.io/v1beta1", "StatefulSet"))

func TestNamesakeDoesNotTakeTheBuiltInOwner(t *testing.T) {
	set := statefulSet(1)
	set.Status.UpdateRevision = "v2"
	if w := load(cluster.KindStatefulSet, set, kruisePod); !w.Watched() || !rollingOut(w) || w.Live() != 0 {
		t.Errorf("built in: watched %t, rolling out %t, %d pods", w.Watched(), rollingOut(w), w.Live())
	}
	if w := load(kruise, set, kruisePod); w.Watched() || rollingOut(w) || w.Replicas(fixture.Now()).Existing != 1 {
		t.Errorf("namesake: watched %t, rolling out %t, %+v", w.Watched(), rollingOut(w), w.Replicas(fixture.Now()))
	}
}

func TestUnreadableKindIsNotWatched(t *testing.T) {
	c := fixture.Cluster()
	c.Apply(&cluster.Unreadable{Kind: cluster.KindDeployment}, fixture.Now())
	if workload.Of(c, ref(cluster.KindDeployment, "web")).Watched() {
		t.Error("Deployments cannot be read, but count as watched")
	}
}

func TestReplaces(t *testing.T) {
	headedFor := func(node string) *cluster.Pod {
		return pod("web-1", "", func(p *corev1.Pod) { p.Status.NominatedNodeName = node })
	}
	for name, test := range map[string]struct {
		kind cluster.Kind
		pod  *cluster.Pod
		want bool
	}{
		"any of a Deployment":            {kind: cluster.KindDeployment, pod: pod("web-1", "b"), want: true},
		"StatefulSet, same name":         {kind: cluster.KindStatefulSet, pod: pod("web-0", "b"), want: true},
		"StatefulSet, another name":      {kind: cluster.KindStatefulSet, pod: pod("web-1", "a")},
		"namesake, another name":         {kind: kruise, pod: pod("web-1", "a")},
		"DaemonSet, same node":           {kind: cluster.KindDaemonSet, pod: pod("web-1", "a"), want: true},
		"DaemonSet, another node":        {kind: cluster.KindDaemonSet, pod: pod("web-0", "b")},
		"DaemonSet, headed for the node": {kind: cluster.KindDaemonSet, pod: headedFor("a"), want: true},
		"DaemonSet, headed for another":  {kind: cluster.KindDaemonSet, pod: headedFor("b")},
	} {
		if got := load(test.kind).Replaces(test.pod, pod("web-0", "a")); got != test.want {
			t.Errorf("%s: got %t, want %t", name, got, test.want)
		}
	}
}

func TestScaledDown(t *testing.T) {
	owner := fixture.Owner("Deployment", "web")
	staying, leaving := fixture.Pod("web-0", "a", owner), fixture.Pod("web-1", "a", owner, terminating)
	for name, test := range map[string]struct {
		objects fixture.Objects
		want    bool
	}{
		"a replica is missing": {objects: fixture.Objects{staying, leaving, fixture.Deployment("web", 2)}},
		"enough stay":          {objects: fixture.Objects{staying, leaving, fixture.Deployment("web", 1)}, want: true},
		"scaled to zero":       {objects: fixture.Objects{fixture.Deployment("web", 0)}, want: true},
		"the owner is unknown": {objects: fixture.Objects{staying, leaving}},
	} {
		if got := load(cluster.KindDeployment, test.objects...).ScaledDown(trim.Pod(leaving)); got != test.want {
			t.Errorf("%s: got %t, want %t", name, got, test.want)
		}
	}
}

func TestQualify(t *testing.T) {
	bare := ref(cluster.KindStatefulSet, "web")
	for name, test := range map[string]struct {
		also        fixture.Objects
		saved, want cluster.Ref
	}{
		"only the namesake has pods": {saved: bare, want: ref(kruise, "web")},
		"the built-in one has pods":  {saved: bare, also: fixture.Pods("web", "a", fixture.Owner("StatefulSet", "web")), want: bare},
		"the built-in owner exists":  {saved: bare, also: fixture.Objects{statefulSet(0)}, want: bare},
		"saved with a group":         {saved: ref("StatefulSet.example.com", "web"), want: ref("StatefulSet.example.com", "web")},
		"another name":               {saved: ref(cluster.KindStatefulSet, "db"), want: ref(cluster.KindStatefulSet, "db")},
		"another kind":               {saved: ref(cluster.KindJob, "web"), want: ref(cluster.KindJob, "web")},
		"no workload":                {},
	} {
		if got := workload.Qualify(fixture.Cluster(fixture.Objects{kruisePod}, test.also), test.saved); got != test.want {
			t.Errorf("%s: got %#v, want %#v", name, got, test.want)
		}
	}
}
