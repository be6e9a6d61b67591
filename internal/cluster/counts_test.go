package cluster_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

func TestRunningCountsAndColumnsMatchARecount(t *testing.T) {
	const zone = corev1.LabelTopologyZone
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		name := func() string { return fmt.Sprint("n", random.IntN(8)) }
		node := func(name string) *corev1.Node { return f.Node(name, f.Zone(fmt.Sprint(random.IntN(3)))) }
		options := []f.PodOption{f.Spread(zone, corev1.DoNotSchedule), f.Dislikes("web", zone)}
		var objects f.Objects
		var on []string
		for i := range 100 {
			objects, on = append(objects, node(fmt.Sprint("n", i%8))), append(on, name())
		}
		// The namesakes in another namespace must never count.
		c := f.Cluster(objects, f.App("web", strings.Join(on, " "), options...), f.App("web", "n1 n2 n3", append(options, f.In("other"))...))
		web := c.Pod(f.Namespace, "web-0").Template

		recount := func(counts func(*cluster.Pod, *cluster.NodeInfo) bool) map[string]int {
			byZone := map[string]int{}
			for _, node := range c.Nodes() {
				for _, pod := range node.Pods {
					if pod.Namespace == f.Namespace && counts(pod, node) {
						byZone[node.Labels[zone]]++
					}
				}
			}
			return byZone
		}
		check := func(step int) {
			t.Helper()
			compare := func(what string, got map[string]int, counts func(*cluster.Pod, *cluster.NodeInfo) bool) {
				t.Helper()
				if want := recount(counts); !maps.Equal(got, want) {
					t.Fatalf("seed %d, step %d: %s is %v, want %v", seed, step, what, got, want)
				}
				clear(got) // the caller owns it
			}
			tally := func(view cluster.View) map[string]int { return c.Tally(web, &web.Spread[0], web.Spread, view).Counts }
			compare("the settled view", tally(cluster.SettledView), func(p *cluster.Pod, _ *cluster.NodeInfo) bool { return p.Settled() })
			compare("the scheduler's view", tally(cluster.SchedulerView), func(p *cluster.Pod, _ *cluster.NodeInfo) bool { return p.Settled() || p.StandsIn() })
			compare("the remaining view", tally(cluster.RemainingView), func(p *cluster.Pod, n *cluster.NodeInfo) bool { return p.Settled() && !n.Consolidating() })
			compare("the term's count", c.CountSelected(&web.Terms[0]), func(p *cluster.Pod, _ *cluster.NodeInfo) bool { return p.HoldsRoom() })
			groups := c.Workload(web.Workload).Groups
			group := groups[slices.IndexFunc(groups, func(g *cluster.Group) bool { return g.Template == web })]
			compare("the group's count", c.CountGroup(group, zone), func(p *cluster.Pod, _ *cluster.NodeInfo) bool { return p.HoldsRoom() && p.Template == web })
			for i, node := range c.Nodes() {
				if free := c.Free()[i]; free.CPU != node.Allocatable.CPU-node.Held.CPU || free.Restricted != (len(node.Taints) > 0) {
					t.Fatalf("seed %d, step %d: node %s has %+v free, but holds %+v", seed, step, node.Name, free, node.Held)
				}
				if got, want := c.Domains(zone)[c.Topology(zone).Of(node)].Value, node.Labels[zone]; got != want {
					t.Fatalf("seed %d, step %d: node %s is numbered in zone %s, want %s", seed, step, node.Name, got, want)
				}
			}
		}

		var reserved []*cluster.Pod
		for step := range 400 {
			pod := c.Pod([]string{f.Namespace, f.Namespace, "other"}[random.IntN(3)], fmt.Sprint("web-", random.IntN(10)))
			if pod == nil {
				continue
			}
			switch whatIf := c.WhatIf(); random.IntN(12) {
			case 0:
				c.Apply(trim.Object(node(name())), time.Time{})
			case 1:
				c.Apply(cluster.Deleted{Object: cluster.Ref{Kind: cluster.KindNode, Name: name()}}, time.Time{})
			case 2:
				c.SetEvicting(pod, !pod.Evicting)
			case 3:
				c.SetSurging(pod, !pod.Surging)
			case 4:
				reserved = append(reserved, c.Reserve(pod, name()))
			case 5:
				if len(reserved) > 0 {
					c.Unreserve(reserved[0])
					reserved = reserved[1:]
				}
			case 6:
				c.Apply(pod.With(func(p *cluster.Pod) { p.NodeName = name() }), time.Time{})
			case 7:
				if node := c.Node(name()); node != nil {
					whatIf.Close(node, cluster.ConsolidatingTaint, true)
					check(step)
					whatIf.Undo()
				}
			default:
				[]func(){func() { whatIf.Evict(pod) }, func() { whatIf.Detach(pod) }, func() { whatIf.Vacate(pod) }}[random.IntN(3)]()
				for range []int{1, 1, 1, 400, 1500}[random.IntN(5)] { // the most overruns the journal
					whatIf.Reserve(pod, name())
				}
				check(step)
				whatIf.Undo()
			}
			check(step)
		}
	}
}

func TestBudgetsFollowTheirSelectors(t *testing.T) {
	c := f.Cluster(f.Pods("web", "a", f.Label("tier", "front")))
	put := func(name string, selector *metav1.LabelSelector) {
		budget := f.Budget(name, "", 1, 1)
		budget.Spec.Selector = selector
		c.Apply(trim.Object(budget), time.Time{})
	}
	expect := func(want string) {
		t.Helper()
		var names []string
		for _, budget := range c.Budgets(c.Pod(f.Namespace, "web-0").Template) {
			names = append(names, budget.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("got the budgets %q, want %q", got, want)
		}
	}
	put("all", &metav1.LabelSelector{})
	put("none", nil)
	put("both", &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web", "tier": "front"}})
	put("twin", &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web", "tier": "front"}})
	put("back", &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web", "tier": "back"}})
	put("either", &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: metav1.LabelSelectorOpIn, Values: []string{"db", "web"}}}})
	expect("all both either twin")
	put("twin", &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}})
	put("back", &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "front"}})
	c.Apply(cluster.Deleted{Object: cluster.Ref{Kind: cluster.KindBudget, Namespace: f.Namespace, Name: "all"}}, time.Time{})
	expect("back both either")
}
