package cluster_test

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

func names(pods iter.Seq[*cluster.Pod]) string {
	var all []string
	for pod := range pods {
		all = append(all, pod.Name)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestPodIndexesFollowChanges(t *testing.T) {
	c := f.Cluster(f.Objects{f.Node("a")}, f.App("web", "a a"))
	web := c.Pod(f.Namespace, "web-0").Workload
	for _, step := range []struct {
		update cluster.Update
		want   string
	}{
		{trim.Object(f.Pod("p", "")), "on a [web-0 web-1], pending [p], web [web-0 web-1], 2 workloads"},
		{trim.Object(f.Pod("p", "a")), "on a [p web-0 web-1], pending [], web [web-0 web-1], 2 workloads"},
		{deleted(f.Node("a")), "on a [p web-0 web-1], pending [], web [web-0 web-1], 2 workloads"},
		{trim.Object(f.Pod("web-0", "a")), "on a [p web-0 web-1], pending [], web [web-1], 3 workloads"},
		{deleted(f.Pod("web-1", "a")), "on a [p web-0], pending [], web [], 2 workloads"},
	} {
		c.Apply(step.update, f.Now())
		equal(t, step.want, fmt.Sprintf("on a [%s], pending [%s], web [%s], %d workloads",
			names(slices.Values(c.PodsOn("a"))), names(slices.Values(c.PodsOn(""))), names(c.Workload(web).Pods()), len(c.Workloads())))
	}
}

func TestAnUnknownPodIsDatedOnceForEachEpisode(t *testing.T) {
	c, unknown := cluster.New(), f.Phase(corev1.PodUnknown)
	for minute, step := range []struct {
		pod  *corev1.Pod
		want time.Time
	}{
		{f.Pod("p", "a", unknown), f.Now()},
		{f.Pod("p", "a", unknown, f.Label("k", "v")), f.Now()},
		{f.Pod("p", "a"), time.Time{}},
		{f.Pod("p", "a", unknown), f.Now().Add(3 * time.Minute)},
	} {
		c.Apply(trim.Object(step.pod), f.Now().Add(time.Duration(minute)*time.Minute))
		equal(t, step.want, c.Pod(f.Namespace, "p").Detail.UnknownSince.Time())
	}
}

func TestNamesakeIgnoresOnlyTheGroup(t *testing.T) {
	kruise := func(p *corev1.Pod) { p.OwnerReferences[0].APIVersion = "apps.kruise.io/v1" }
	c := f.Cluster(f.Pods("db", "a", f.Owner("StatefulSet", "db"), kruise), f.App("web", "a"))
	for _, test := range []struct {
		kind       cluster.Kind
		name, want string
	}{
		{cluster.KindStatefulSet, "db", "db-0"},
		{"StatefulSet.apps.kruise.io", "db", "db-0"},
		{cluster.KindDeployment, "web", "web-0"},
		{cluster.KindDeployment, "db", ""},
		{cluster.KindStatefulSet, "web", ""},
	} {
		equal(t, test.want, names(c.Namesake(cluster.Ref{Kind: test.kind, Namespace: f.Namespace, Name: test.name}).Pods()))
	}
}
