package placement_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/trim"
)

func TestATemplateIsRememberedOnlyWhileNoNodeFits(t *testing.T) {
	const zone = corev1.LabelTopologyZone
	apps := [][]f.PodOption{{f.CPU("900m")}, {f.Spread(zone, corev1.DoNotSchedule)}, {f.Avoids("app0", zone)}, {f.CPU("300m")}}
	remembered := 0
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		name := func() string { return fmt.Sprint("n", random.IntN(4)) }
		var objects f.Objects
		for i := range 4 {
			objects = append(objects, f.Node(fmt.Sprint("n", i), f.Zone(fmt.Sprint(i%2)), f.Cores("1")))
		}
		for i, options := range apps {
			app := f.App(fmt.Sprint("app", i), "none "+name()+" "+name()+" "+name(), options...)
			f.Unschedulable(app[0].(*corev1.Pod))
			objects = append(objects, app...)
		}
		c := f.Cluster(objects)
		p := &placement.Placer{Cluster: c}
		check := func() {
			for _, pod := range p.Pending() {
				cycle := p.PreFilterPending(pod)
				fitting := slices.DeleteFunc(slices.Clone(c.Nodes()), func(node *cluster.NodeInfo) bool { return !cycle.Fits(node) })
				if !slices.Equal(cycle.Feasible(), fitting) || cycle.CountFeasible() != len(fitting) {
					t.Fatalf("seed %d: a scan for pod %s disagrees with the filters", seed, pod.Name)
				}
				if !p.StillUnschedulable(pod.Template) {
					cycle.Choices(pod)
				} else if remembered++; len(cycle.Feasible()) > 0 {
					t.Fatalf("seed %d: pod %s is taken for unschedulable, but node %s fits", seed, pod.Name, cycle.Feasible()[0].Name)
				}
			}
		}
		for range 100 {
			pod := c.Pod(f.Namespace, fmt.Sprintf("app%d-%d", random.IntN(len(apps)), 1+random.IntN(3)))
			switch whatIf := c.WhatIf(); random.IntN(8) {
			case 0:
				c.Apply(trim.Object(f.Node(name(), f.Zone(fmt.Sprint(random.IntN(2))), f.Cores(fmt.Sprint(1+random.IntN(2))))), time.Time{})
			case 1, 2, 3:
				c.Apply(pod.With(func(p *cluster.Pod) { p.NodeName = name() }), time.Time{})
			case 4, 5:
				whatIf.Vacate(pod)
				check()
				whatIf.Undo()
			default:
				whatIf.Reserve(pod, name())
				check()
				whatIf.Undo()
			}
			check()
		}
	}
	if remembered == 0 {
		t.Error("no template was ever remembered")
	}
}
