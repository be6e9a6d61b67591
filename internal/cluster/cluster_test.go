package cluster_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

func events(c *cluster.Cluster, update cluster.Update) []cluster.Event {
	c.Apply(update, f.Now())
	var got []cluster.Event
	for _, change := range c.TakeChanges() {
		for _, signal := range c.Signals(change) {
			got = append(got, signal.Event)
		}
	}
	return got
}

func TestEvents(t *testing.T) {
	type want = []cluster.Event
	node := func(name string, options ...f.NodeOption) cluster.Update {
		return trim.Object(f.Node(name, options...))
	}
	pod := func(name, node string, options ...f.PodOption) cluster.Update {
		return trim.Object(f.Pod(name, node, options...))
	}
	terminating := func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.NewTime(f.Now())) }
	for name, test := range map[string]struct {
		update cluster.Update
		want   want
	}{
		"nothing new":               {node("a"), nil},
		"a node joins":              {node("new"), want{cluster.NodeReady}},
		"a node joins unready":      {node("new", f.Condition(corev1.ConditionFalse)), want{cluster.NodeChanged}},
		"a node is uncordoned":      {node("cordoned"), want{cluster.NodeReady, cluster.TaintChanged}},
		"a taint":                   {node("a", f.Tainted("k")), want{cluster.TaintChanged}},
		"a label":                   {node("a", f.Zone("x")), want{cluster.NodeChanged}},
		"a node is lost":            {node("a", f.Condition(corev1.ConditionUnknown)), want{cluster.PodUnknown, cluster.TaintChanged, cluster.NodeChanged}},
		"a node goes":               {cluster.Deleted{Object: cluster.Ref{Kind: cluster.KindNode, Name: "a"}}, want{cluster.NodeRemoved}},
		"a pod is bound":            {pod("pending", "a"), want{cluster.PodPlaced}},
		"an annotation of no use":   {pod("p", "a", f.Annotated("note", "x")), nil},
		"an annotation of use":      {pod("p", "a", f.Annotated(cluster.AnnotationEvict, "")), want{cluster.PodChanged}},
		"a pod's phase is Unknown":  {pod("p", "a", f.Phase(corev1.PodUnknown)), want{cluster.PodChanged, cluster.PodUnknown}},
		"a pod terminates":          {pod("p", "a", terminating), want{cluster.PodRemoved}},
		"another pod of that name":  {trim.Pod(f.Pod("p", "a")).Successor("other", "a"), want{cluster.PodRemoved, cluster.PodPlaced}},
		"a list that lacks the pod": {cluster.Listed{Kind: cluster.KindPod, Has: func(r cluster.Ref) bool { return r.Name != "p" }}, want{cluster.PodRemoved}},
	} {
		t.Run(name, func(t *testing.T) {
			c := f.Cluster(f.Objects{f.Node("a"), f.Node("cordoned", f.Cordoned), f.Pod("p", "a"), f.Pod("pending", "")})
			if diff := cmp.Diff(test.want, events(c, test.update)); diff != "" {
				t.Errorf("events (-want +got):\n%s", diff)
			}
		})
	}
}

func TestAStateIsDatedByItsOwnTimestampElseByFirstSight(t *testing.T) {
	dated := func(at time.Time) f.NodeOption {
		return func(n *corev1.Node) { n.Spec.Taints[len(n.Spec.Taints)-1].TimeAdded = new(metav1.NewTime(at)) }
	}
	earlier, later := f.Now().Add(-time.Hour), f.Now().Add(time.Hour)
	taints := []f.NodeOption{f.Tainted("dated"), dated(earlier), f.Tainted("undated"), f.Tainted("from-a-fast-clock"), dated(later)}
	c := cluster.New()
	c.Apply(trim.Object(f.Node("a", taints...)), f.Now())
	c.Apply(trim.Object(f.Node("a", append(taints, f.Tainted("new"))...)), later)
	var got []time.Time
	for _, taint := range c.Clone().Node("a").Taints {
		got = append(got, taint.Since)
	}
	if diff := cmp.Diff([]time.Time{earlier, f.Now(), f.Now(), later}, got); diff != "" {
		t.Errorf("times (-want +got):\n%s", diff)
	}
}

func TestReplicasShareATemplateAndAWorkload(t *testing.T) {
	revision := []f.PodOption{f.Owner("ReplicaSet", "web-v2"), f.Label("pod-template-hash", "v2")}
	c := f.Cluster(f.App("web", "a b"), f.Pods("next", "a", revision...))
	first, second, next := c.Pod(f.Namespace, "web-0"), c.Pod(f.Namespace, "web-1"), c.Pod(f.Namespace, "next-0")
	if first.Template != second.Template || first.Template == next.Template {
		t.Error("templates are not shared by revision")
	}
	if want := (cluster.Ref{Kind: cluster.KindDeployment, Namespace: f.Namespace, Name: "web"}); first.Workload != want || next.Workload != want {
		t.Errorf("the workloads are %s and %s", first.Workload, next.Workload)
	}
}

func totals(c *cluster.Cluster) string {
	var text string
	for _, n := range c.Nodes() {
		text += fmt.Sprintf("%s: held %d load %d movable pods %d; ", n.Name, n.Held.CPU, n.Load.CPU, n.MovablePods)
	}
	return text
}

func TestTheSettledViewAndTheTrueState(t *testing.T) {
	c := f.Cluster(f.Nodes("a b"), f.App("web", "a a"), f.Pods("done", "a", f.Phase(corev1.PodSucceeded)))
	const before, during = "a: held 200 load 200 movable pods 2; b: held 0 load 0 movable pods 0; ", "a: held 200 load 100 movable pods 1; b: held 100 load 100 movable pods 1; "
	pod := c.Pod(f.Namespace, "web-0")
	var got []string

	whatIf := c.WhatIf()
	whatIf.Evict(pod)
	whatIf.Reserve(pod, "b")
	got = append(got, totals(c))
	whatIf.Undo()
	got = append(got, totals(c))
	if c.HasChanges() {
		t.Error("a what-if was recorded as a change")
	}

	c.SetEvicting(pod, true)
	reservation := c.Reserve(pod, "b")
	c.Apply(trim.Object(f.App("web", "a", f.Waiting("x"))[0]), f.Now()) // an update must not clear the mark
	got = append(got, totals(c), totals(c.Clone()))
	c.Unreserve(reservation)
	c.SetEvicting(pod, false)
	if diff := cmp.Diff([]string{during, before, during, before, before}, append(got, totals(c))); diff != "" {
		t.Errorf("totals (-want +got):\n%s", diff)
	}
}

func TestAResizingPodHoldsTheLargerRoom(t *testing.T) {
	actual := corev1.ResourceList{"cpu": resource.MustParse("2")}
	pod := trim.Pod(f.Pod("p", "a", f.Container(corev1.ContainerStatus{Resources: &corev1.ResourceRequirements{Requests: actual}})))
	if got := []int64{pod.Room().CPU, pod.Requests.CPU}; !slices.Equal(got, []int64{2000, 100}) {
		t.Errorf("the pod holds and its replacement requests %v", got)
	}
}

func TestAListRemovesWhatItLacksOfItsOwnKind(t *testing.T) {
	for kind, want := range map[cluster.Kind][]string{
		cluster.KindNode:       {"Node/a", "Node/b"},
		cluster.KindPod:        {"default/Pod/web-0"},
		cluster.KindDeployment: {"default/Deployment/web"},
		cluster.KindBudget:     nil,
	} {
		c := f.Cluster(f.Objects{f.Node("b"), f.Node("kept"), f.Node("a"), f.Pod("kept", "a"), f.Deployment("kept", 1)}, f.App("web", "a"))
		c.Apply(cluster.Listed{Kind: kind, Has: func(ref cluster.Ref) bool { return ref.Name == "kept" }}, f.Now())
		var removed []string
		for _, change := range c.TakeChanges() {
			equal(t, nil, change.New)
			removed = append(removed, change.Ref().String())
		}
		equal(t, want, removed)
	}
}

func TestACloneIsLoadedIndependentAndUnmarked(t *testing.T) {
	c := f.Cluster(f.Objects{f.Node("a")}, f.App("web", "a"))
	pod := c.Pod(f.Namespace, "web-0")
	c.SetPlanTaint("a", cluster.ConsolidatingTaint)
	c.SetEvicting(pod, true)
	clone := c.Clone()
	equal(t, []bool{false, false, false}, []bool{clone.HasChanges(), clone.Node("a").Consolidating(), clone.Current(pod).Evicting})
	equal(t, 1, clone.Owner(pod.Workload).Replicas)
	clone.Apply(cluster.Deleted{Object: pod.Ref()}, f.Now())
	equal(t, []bool{true, true, true}, []bool{clone.HasChanges(), c.Node("a").Consolidating(), c.Current(pod).Evicting})
}
