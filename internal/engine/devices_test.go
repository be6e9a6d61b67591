package engine_test

import (
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

var oneGPU = f.GPUTemplate("gpu", 1)

// gpuApp has a claim from oneGPU allocated for each pod.
func gpuApp(name, nodes string) f.Objects {
	return f.WithClaims(f.App(name, nodes, f.ClaimsFrom(oneGPU.Name)), oneGPU)
}

// sharingApp has one named claim, with a device of node a.
func sharingApp(nodes string) f.Objects {
	app := f.App("web", nodes, f.SharesClaim("model"))
	return append(app, f.Allocated(f.GPUClaim("model", 1), f.GPUs("a", 1), 0, app...))
}

func TestPodsMoveWithTheirDevices(t *testing.T) {
	base := f.Objects{f.GPUClass(), oneGPU, f.GPUs("a", 4, f.Model("h100"))}
	tainted, plain, others := append(f.Nodes("a", f.Tainted("broken")), base...), append(f.Nodes("a"), base...), f.Nodes("b c")
	free := f.Objects{f.GPUs("c", 1)}
	checkStates(t, []state{
		{"to the node with a free device", []string{taints}, []f.Objects{tainted, others, free, {f.GPUs("b", 1)}, gpuApp("db", "b"), gpuApp("web", "a")},
			"web-0", "c=1", "", ""},
		{"one free device for two pods", []string{taints}, []f.Objects{tainted, others, free, gpuApp("api", "a"), gpuApp("web", "a")},
			"api-0", "a=1", "web-0", "2 lack devices of class gpu.example.com for claim gpu (needs 1, most free 0)"},
		{"a pending pod takes the device", []string{taints}, []f.Objects{tainted, others, free, gpuApp("web", "a"), {f.Pod("waiting", "", f.ClaimsFrom("gpu"), f.Phase("Pending"))}},
			"", "a=1", "web-0", "pods that wait for a node"},
		{"a tainted device", []string{taints}, []f.Objects{tainted, others, free, {f.TaintRule("ecc", "c")}, gpuApp("web", "a")},
			"", "a=1", "web-0", "1 has the device taint ecc:NoSchedule"},
		{"a zone's only device is free once the pod has gone", []string{taints},
			[]f.Objects{f.Nodes("a", f.Zone("x"), f.Tainted("broken")), f.Nodes("b"), f.Nodes("c", f.Zone("x")), zonalApp()}, "web-0", "c=1", "", ""},
		{"an optional move", []string{duplicates}, []f.Objects{plain, others, free, gpuApp("web", "a a")}, "web-0", "a=1 c=1", "", ""},
		{"the protection", []string{taints, "DefaultEvictor {podProtections: {extraEnabled: [PodsWithResourceClaims]}}"}, []f.Objects{tainted, others, free, gpuApp("web", "a")},
			"", "a=1", "web-0", "it has resource claims"},

		{"an extended resource", []string{taints}, []f.Objects{tainted, others, free, {f.BackingClass()}, f.App("web", "a a", f.RequestsGPUs(1))},
			"web-0", "a=1 c=1", "web-1", "2 lack devices of class gpu.example.com for example.com/gpu (needs 1, most free 0)"},
		{"its duplicates", []string{duplicates}, []f.Objects{plain, others, free, {f.BackingClass()}, f.App("web", "a a", f.RequestsGPUs(1))}, "web-0", "a=1 c=1", "", ""},

		{"a named claim follows its only pod", []string{taints}, []f.Objects{tainted, others, free, sharingApp("a")}, "web-0", "c=1", "", ""},
		{"and draws it back to a node that still fits", []string{taints + " {includePreferNoSchedule: true}"},
			[]f.Objects{f.Nodes("a", f.Tainted("soft:PreferNoSchedule")), base, others, free, sharingApp("a")},
			"", "a=1", "web-0", "ResourceClaim model is allocated on node a until the pod has gone"},
		{"a shared claim, counting on an autoscaler", []string{taints, noFit}, []f.Objects{tainted, others, free, sharingApp("a a")},
			"", "a=2", "web-0", "ResourceClaim model is shared with default/web-1, which keeps it on node a"},

		{"no template, counting on an autoscaler", []string{taints, noFit}, []f.Objects{tainted, others, free, f.App("web", "a", f.ClaimsFrom("gone"))},
			"", "a=1", "web-0", "ResourceClaimTemplate gone does not exist"},
		{"a selector that fails, counting on an autoscaler", []string{taints, noFit},
			[]f.Objects{tainted, others, free, {f.GPUs("b", 1, f.Model("h100")), f.GPUTemplate("gpu", 1, f.OfModel("h100"))}, gpuApp("web", "a")},
			"", "a=1", "web-0", "allocating its devices on node c fails"},
	})
}

// zonalApp is one pod on node a, which has the one device of zone x.
func zonalApp() f.Objects {
	app, slice := f.App("web", "a", f.ClaimsFrom("gpu")), f.ZoneGPUs("x", 1)
	pod := f.Pod("web-0", "a")
	return append(app, f.GPUClass(), oneGPU, slice, f.Allocated(f.OwnClaim(pod, oneGPU), slice, 0, pod))
}

func TestANamedClaimOnANodesDevicesPreventsASurge(t *testing.T) {
	for surges, app := range map[bool]f.Objects{false: sharingApp("a"), true: gpuApp("web", "a")} {
		r := newEnv(t, f.Policy(taints, "moves: {surge: Always}"), f.Nodes("a", f.Tainted("broken")), f.Nodes("b c"),
			f.Objects{f.GPUClass(), oneGPU, f.GPUs("a", 2), f.GPUs("c", 1)}, app)
		r.run(time.Hour)
		r.expectEvicted("web-0")
		r.expectWhere("web", "c=1")
		expect(r, "surged", len(r.Surges) > 0, surges)
		expect(r, "back-offs", len(r.Backoffs), 0)
	}
}

func TestUnreadableDevices(t *testing.T) {
	for _, policy := range [][]string{{taints}, {taints, noFit}} {
		r := newEnv(t, f.Policy(policy...), f.Nodes("a b"), f.App("web", "a", f.ClaimsFrom("gpu")))
		r.FakeCluster.Apply(&cluster.Unreadable{Kind: cluster.KindResourceSlice})
		r.apply(f.Node("a", f.Tainted("broken")))
		r.run(time.Hour)
		if len(policy) > 1 {
			r.expectEvicted("web-0")
			continue
		}
		r.expectEvicted("")
		r.expectHeld(decision.CheckPlacement, "the pod has resource claims, and Reseat cannot read any ResourceSlice")
	}
}

func TestARefusalWakesForDevices(t *testing.T) {
	gone := func(object runtime.Object) cluster.Update { return cluster.Deleted{Object: trim.Object(object).Ref()} }
	class, slice, rule := f.GPUClass(), f.GPUs("b", 1), f.TaintRule("ecc", "b")
	foreign := f.Allocated(f.GPUClaim("foreign", 1), slice, 0)
	foreign.Namespace = "other"
	remote := f.Pod("remote", "c", f.ClaimsFrom("gpu"))
	for name, tt := range map[string]struct {
		with   f.Objects
		held   string
		change cluster.Update
	}{
		"a slice":                        {f.Objects{class, oneGPU}, "lacks devices", trim.Object(slice)},
		"a class":                        {f.Objects{oneGPU, slice}, "DeviceClass gpu.example.com does not exist", trim.Object(class)},
		"a template":                     {f.Objects{class, slice}, "ResourceClaimTemplate gpu does not exist", trim.Object(oneGPU)},
		"a rule":                         {f.Objects{class, oneGPU, slice, rule}, "device taint", gone(rule)},
		"a claim of another namespace":   {f.Objects{class, oneGPU, slice, foreign}, "lacks devices", gone(foreign)},
		"a pod on a node that is no use": {f.Objects{class, oneGPU, f.ZoneGPUs("x", 1), f.Node("c", f.Zone("x"), f.Cordoned), remote}, "lacks devices", gone(remote)},
	} {
		t.Run(name, func(t *testing.T) {
			r := newEnv(t, f.Policy(taints), f.Nodes("a", f.Tainted("broken")), f.Nodes("b", f.Zone("x")), gpuApp("web", "a"), tt.with)
			r.run(time.Hour)
			r.expectEvicted("")
			r.expectHeld(decision.CheckPlacement, tt.held)
			r.FakeCluster.Apply(tt.change)
			r.run(time.Minute)
			r.expectEvicted("web-0")
			r.expectWhere("web", "b=1")
		})
	}
}

func TestANewBackingClassIsLookedAt(t *testing.T) {
	plugin := f.Node("a")
	plugin.Status.Allocatable[f.GPUResource] = plugin.Status.Allocatable["cpu"]
	r := newEnv(t, f.Policy(duplicates), f.Objects{plugin, f.GPUs("b", 1)}, f.Nodes("b"), f.App("web", "a a", f.RequestsGPUs(1)))
	r.run(time.Hour)
	r.expectEvicted("")
	r.apply(f.BackingClass())
	r.run(time.Minute)
	r.expectWhere("web", "a=1 b=1")
}
