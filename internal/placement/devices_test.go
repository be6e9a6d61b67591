package placement_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/placement"
	"github.com/reseat/reseat/internal/trim"
)

var (
	one, two       = f.GPUTemplate("one", 1), f.GPUTemplate("two", 2)
	wantsOne       = f.ClaimsFrom("one")
	wantsTwo       = f.ClaimsFrom("two")
	sharesClaim    = f.SharesClaim("shared")
	sharedClaim    = f.GPUClaim("shared", 1)
	isTerminating  = func(p *corev1.Pod) { p.DeletionTimestamp = new(metav1.Unix(1, 0)) }
	lacksOne       = "lacks devices of class gpu.example.com for claim one (needs 1, free 0)"
	lacksOneOfTwo  = "lacks devices of class gpu.example.com for claim two (needs 2, free 1)"
	lacksExtended  = "lacks devices of class gpu.example.com for example.com/gpu (needs 2, free 1)"
	outsideOfClaim = "is outside claim shared's node b"
)

// devicePlacer has the nodes a and b in zone x, c in zone y, a class, and the templates one and two.
func devicePlacer(parts ...f.Objects) *placement.Placer {
	base := f.Objects{f.Node("a", f.Zone("x")), f.Node("b", f.Zone("x")), f.Node("c", f.Zone("y")), f.GPUClass(), one, two}
	return &placement.Placer{Cluster: f.Cluster(append([]f.Objects{base}, parts...)...)}
}

func newPod(options ...f.PodOption) *cluster.Pod { return trim.Pod(f.Pod("new", "", options...)) }

func edited[T any](object T, edit func(T)) T {
	edit(object)
	return object
}

func kubelet(version string) f.NodeOption {
	return func(n *corev1.Node) { n.Status.NodeInfo.KubeletVersion = version }
}

func pluginGPUs(count string) f.NodeOption {
	return func(n *corev1.Node) { n.Status.Allocatable[f.GPUResource] = resource.MustParse(count) }
}

func TestWhyANodeLacksDevices(t *testing.T) {
	holder := func(node string, options ...f.PodOption) f.Objects {
		return f.WithClaims(f.Pods("holder", node, append(options, wantsOne)...), one)
	}
	sharer := f.Pod("sharer", "b", sharesClaim)
	onB := f.Allocated(sharedClaim, f.GPUs("b", 1), 0, sharer)
	bothNodes := f.Objects{f.GPUs("a", 1), f.GPUs("b", 1)}
	remote := f.Pod("remote", "b", wantsOne)
	admin := f.Pod("admin", "a", wantsOne)
	extended := f.Pod("extended", "a", f.RequestsGPUs(1))
	extendedClaim := edited(f.Allocated(f.OwnClaim(extended, one), f.GPUs("a", 2), 0, extended), func(c *resourcev1.ResourceClaim) {
		c.Annotations = map[string]string{resourcev1.ExtendedResourceClaimAnnotation: "true"}
	})
	withInit := func(p *corev1.Pod) {
		f.RequestsGPUs(1)(p)
		p.Spec.InitContainers = p.Spec.Containers
	}
	withBoth := func(p *corev1.Pod) { wantsOne(p); f.RequestsGPUs(2)(p) }
	memory := func(amount string) map[resourcev1.QualifiedName]resource.Quantity {
		return map[resourcev1.QualifiedName]resource.Quantity{"memory": resource.MustParse(amount)}
	}
	divisible := f.GPUs("a", 1, func(d *resourcev1.Device) {
		d.AllowMultipleAllocations, d.Capacity = new(true), map[resourcev1.QualifiedName]resourcev1.DeviceCapacity{"memory": {Value: resource.MustParse("10Gi")}}
	})
	share := f.GPUTemplate("one", 1, func(r *resourcev1.ExactDeviceRequest) {
		r.Capacity = &resourcev1.CapacityRequirements{Requests: memory("4Gi")}
	})
	alike := edited(f.GPUTemplate("two", 2), func(t *resourcev1.ResourceClaimTemplate) {
		t.Spec.Spec.Devices.Constraints = []resourcev1.DeviceConstraint{{MatchAttribute: new(resourcev1.FullyQualifiedName(f.GPUDriver + "/model"))}}
	})
	mixed := edited(f.GPUs("a", 2, f.Model("h100")), func(s *resourcev1.ResourceSlice) { f.Model("t4")(&s.Spec.Devices[1]) })

	for _, tt := range []struct {
		name string
		with []f.Objects
		pod  f.PodOption
		// want is why node a is ruled out.
		want string
	}{
		{"no slice", nil, wantsOne, lacksOne},
		{"a free device", []f.Objects{{f.GPUs("a", 2)}, holder("a")}, wantsOne, ""},
		{"too few", []f.Objects{{f.GPUs("a", 2)}, holder("a")}, wantsTwo, lacksOneOfTwo},
		{"taken in another namespace", []f.Objects{{f.GPUs("a", 1)}, holder("a", f.In("other"))}, wantsOne, lacksOne},
		{"a terminating pod holds its device", []f.Objects{{f.GPUs("a", 1)}, holder("a", isTerminating)}, wantsOne, lacksOne},
		{"a finished pod does not", []f.Objects{{f.GPUs("a", 1)}, holder("a", f.Phase(corev1.PodSucceeded))}, wantsOne, ""},
		{"nor does one that has left", []f.Objects{{f.GPUs("a", 1)}, holder("a")[1:]}, wantsOne, ""},
		{"a bound pod whose claim trails", []f.Objects{{f.GPUs("a", 2)}, holder("a")[:1]}, wantsTwo, lacksOneOfTwo},
		{"a bound pod with no devices to have", []f.Objects{{f.GPUs("a", 1), f.Pod("odd", "a", wantsTwo)}}, wantsOne,
			"cannot be judged, as the devices of pod default/odd are not known"},
		{"admin access takes nothing", []f.Objects{{f.GPUs("a", 1), admin, edited(f.Allocated(f.OwnClaim(admin, one), f.GPUs("a", 1), 0, admin),
			func(c *resourcev1.ResourceClaim) { c.Status.Allocation.Devices.Results[0].AdminAccess = new(true) })}}, wantsOne, ""},
		{"another model", []f.Objects{{f.GPUs("a", 1, f.Model("t4")), f.GPUTemplate("one", 1, f.OfModel("h100"))}}, wantsOne, lacksOne},
		{"a constraint", []f.Objects{{mixed, alike}}, wantsTwo, "has no set of free devices that meets all the pod's requests and constraints"},
		{"16 of 15", []f.Objects{{f.GPUs("a", 15), f.GPUTemplate("one", 16)}}, wantsOne, "lacks devices of class gpu.example.com for claim one (needs 16, free 15)"},
		{"an invalid pool", []f.Objects{{edited(f.GPUs("a", 2), func(s *resourcev1.ResourceSlice) { s.Spec.Devices[1].Name = "gpu-0" })}}, wantsOne, "has an invalid pool of devices"},
		{"a second share of a device", []f.Objects{{divisible, share}, f.Pods("user", "a", wantsOne)}, wantsOne, ""},
		{"a third", []f.Objects{{divisible, share}, f.Pods("user", "a a", wantsOne)}, wantsOne, lacksOne},

		{"a taint", []f.Objects{{f.GPUs("a", 1, f.DeviceTainted("hot"))}}, wantsOne, "has the device taint hot:NoSchedule"},
		{"a rule's taint", []f.Objects{{f.GPUs("a", 1), f.TaintRule("hot", "a")}}, wantsOne, "has the device taint hot:NoSchedule"},
		{"a rule for another pool", []f.Objects{{f.GPUs("a", 1), f.TaintRule("hot", "b")}}, wantsOne, ""},
		{"a tolerated taint", []f.Objects{{f.GPUs("a", 1), f.TaintRule("hot", "a"), f.GPUTemplate("one", 1, f.ToleratesDevice("hot"))}}, wantsOne, ""},

		{"a zone's device", []f.Objects{{f.ZoneGPUs("x", 1)}}, wantsOne, ""},
		{"another zone's", []f.Objects{{f.ZoneGPUs("y", 1)}}, wantsOne, lacksOne},
		{"a zone's device that another node's pod has", []f.Objects{{f.ZoneGPUs("x", 1), remote, f.Allocated(f.OwnClaim(remote, one), f.ZoneGPUs("x", 1), 0, remote)}}, wantsOne, lacksOne},
		{"or is going to have", []f.Objects{{f.ZoneGPUs("x", 1), remote}}, wantsOne, lacksOne},

		{"a named claim that is free", []f.Objects{bothNodes, {sharedClaim}}, sharesClaim, ""},
		{"one that a pod reserves", []f.Objects{bothNodes, {onB, sharer}}, sharesClaim, outsideOfClaim},
		{"one whose last pod has left", []f.Objects{bothNodes, {onB}}, sharesClaim, ""},
		{"one that no pod ever reserved", []f.Objects{bothNodes, {f.Allocated(sharedClaim, f.GPUs("b", 1), 0)}}, sharesClaim, outsideOfClaim},
		{"one that the scheduler did not allocate", []f.Objects{bothNodes, {edited(onB.DeepCopy(), func(c *resourcev1.ResourceClaim) { c.Finalizers = nil })}}, sharesClaim, outsideOfClaim},
		{"one that a pod elsewhere is about to get", []f.Objects{bothNodes, {sharedClaim, sharer}}, sharesClaim, outsideOfClaim},
		{"one that pods here are about to get", []f.Objects{bothNodes, {sharedClaim}, f.Pods("user", "a a", sharesClaim)}, sharesClaim, ""},
		{"one in the zone", []f.Objects{{f.ZoneGPUs("x", 1), sharer, f.Allocated(sharedClaim, f.ZoneGPUs("x", 1), 0, sharer)}}, sharesClaim, ""},
		{"one in another zone", []f.Objects{{f.ZoneGPUs("x", 1), f.ZoneGPUs("y", 1), sharedClaim, f.Pod("sharer", "c", sharesClaim)}}, sharesClaim, "is outside claim shared's zone y"},

		{"an extended resource that nothing backs", []f.Objects{{f.GPUs("a", 2)}}, f.RequestsGPUs(2), "lacks example.com/gpu (needs 2, free 0)"},
		{"one that a class backs", []f.Objects{{f.GPUs("a", 2), f.BackingClass()}}, f.RequestsGPUs(2), ""},
		{"with a device taken by a claim", []f.Objects{{f.GPUs("a", 2), f.BackingClass()}, holder("a")}, f.RequestsGPUs(2), lacksExtended},
		{"or by its like, once", []f.Objects{{f.GPUs("a", 2), f.BackingClass(), extended, extendedClaim}}, f.RequestsGPUs(2), lacksExtended},
		{"or by its like whose claim trails", []f.Objects{{f.GPUs("a", 2), f.BackingClass(), extended}}, f.RequestsGPUs(2), lacksExtended},
		{"the allocatable goes first", []f.Objects{{f.GPUs("a", 2), f.BackingClass(), f.Node("a", pluginGPUs("1"))}}, f.RequestsGPUs(2), "lacks example.com/gpu (needs 2, free 1)"},
		{"and needs no slice", []f.Objects{{f.BackingClass(), f.Node("a", pluginGPUs("2"))}}, f.RequestsGPUs(2), ""},
		{"an allocatable of zero", []f.Objects{{f.GPUs("a", 2), f.BackingClass(), f.Node("a", pluginGPUs("0"), kubelet("v1.35.0"))}}, f.RequestsGPUs(2), ""},
		{"the same in 1.34", []f.Objects{{f.GPUs("a", 2), f.BackingClass(), f.Node("a", pluginGPUs("0"), kubelet("v1.34.3"))}}, f.RequestsGPUs(2), "lacks example.com/gpu (needs 2, free 0)"},
		{"a claim beside the allocatable", []f.Objects{{f.GPUs("a", 2), f.BackingClass(), f.Node("a", pluginGPUs("2"), kubelet("v1.35.0"))}}, withBoth, ""},
		{"takes devices for both in 1.34", []f.Objects{{f.GPUs("a", 2), f.BackingClass(), f.Node("a", pluginGPUs("2"), kubelet("v1.34.3"))}}, withBoth,
			"has no set of free devices that meets all the pod's requests and constraints"},
		{"an init container's device is used again", []f.Objects{{f.GPUs("a", 1), f.BackingClass(), f.Node("a", kubelet("v1.35.0"))}}, withInit, ""},
		{"but not in 1.34", []f.Objects{{f.GPUs("a", 1), f.BackingClass(), f.Node("a", kubelet("v1.34.3"))}}, withInit, lacksExtended},
	} {
		p := devicePlacer(tt.with...)
		cycle, a := p.PreFilter(newPod(tt.pod).Template), p.Cluster.Node("a")
		if got, fits := cycle.Why(a), cycle.Fits(a); got != tt.want || fits != (tt.want == "") || cycle.Unknown != "" {
			t.Errorf("%s: got %q, fits %t and unknown %q, want %q", tt.name, got, fits, cycle.Unknown, tt.want)
		}
	}
}

func TestOneCycleFollowsWhatIfs(t *testing.T) {
	for name, slice := range map[string]*resourcev1.ResourceSlice{"a node's devices": f.GPUs("a", 2), "a zone's": f.ZoneGPUs("x", 2)} {
		holder := f.Pod("holder", "a", wantsOne)
		p := devicePlacer(f.Objects{slice, holder, f.Allocated(f.OwnClaim(holder, one), slice, 0, holder)})
		pod, a := newPod(wantsOne), p.Cluster.Node("a")
		cycle, whatIf := p.PreFilter(pod.Template), p.Cluster.WhatIf()
		held := p.Cluster.Pod(f.Namespace, "holder")
		for _, step := range []struct {
			name string
			do   func()
			fits bool
		}{
			{"at first", func() {}, true},
			{"a reservation", func() { whatIf.Reserve(pod, "a") }, false},
			{"an eviction", func() { held = whatIf.Evict(held) }, false},
			{"the pod's end", func() { whatIf.Vacate(held) }, true},
			{"its replacement", func() { whatIf.Reserve(held, "a") }, false},
			{"the undoing", whatIf.Undo, true},
			{"another reservation", func() { whatIf.Reserve(pod, "a") }, false},
		} {
			if step.do(); cycle.Fits(a) != step.fits {
				t.Errorf("%s, after %s: want fits = %t, got %q", name, step.name, step.fits, cycle.Why(a))
			}
		}
	}
}

func TestAnswersEndWithTheirSlicesAndRules(t *testing.T) {
	p := devicePlacer(f.Objects{f.GPUs("a", 1)})
	rule := trim.Object(f.TaintRule("hot", "a"))
	for i, step := range []struct {
		update cluster.Update
		fits   bool
	}{{trim.Object(one), true}, {rule, false}, {cluster.Deleted{Object: rule.Ref()}, true}, {trim.Object(f.GPUs("a", 0)), false}} {
		if p.Cluster.Apply(step.update, time.Time{}); p.PreFilter(newPod(wantsOne).Template).Fits(p.Cluster.Node("a")) != step.fits {
			t.Errorf("step %d: want fits = %t", i, step.fits)
		}
	}
}

func TestAPendingPodHasItsOwnClaims(t *testing.T) {
	gone := f.GPUTemplate("gone", 2)
	waiting := f.Pod("waiting", "", f.ClaimsFrom("gone"), f.Phase(corev1.PodPending))
	p := devicePlacer(f.Objects{f.GPUs("a", 1), f.GPUs("b", 2), waiting, f.OwnClaim(waiting, gone)})
	whatIf := p.Cluster.WhatIf()
	p.AssumePending(whatIf, p.Pending())
	if summary, feasible := p.PreFilter(newPod(wantsTwo).Template).Summary(""); len(feasible) > 0 ||
		summary != "3 lack devices of class gpu.example.com for claim two (needs 2, most free 1)" {
		t.Errorf("%d nodes fit, and %s", len(feasible), summary)
	}
}

func TestDevicesThatCannotBeWorkedOutFitNowhere(t *testing.T) {
	deleted := edited(sharedClaim.DeepCopy(), func(c *resourcev1.ResourceClaim) { c.DeletionTimestamp = new(metav1.Unix(1, 0)) })
	// Each request can be met, but not both.
	costly := edited(f.GPUTemplate("one", 10), func(t *resourcev1.ResourceClaimTemplate) {
		requests := &t.Spec.Spec.Devices.Requests
		*requests = append(*requests, resourcev1.DeviceRequest{Name: "more", Exactly: (*requests)[0].Exactly})
	})
	for _, tt := range []struct {
		with f.Objects
		pod  f.PodOption
		want string
	}{
		{nil, f.ClaimsFrom("other"), "ResourceClaimTemplate other does not exist"},
		{nil, sharesClaim, "ResourceClaim shared does not exist"},
		{f.Objects{deleted}, sharesClaim, "ResourceClaim shared is being deleted"},
		{f.Objects{f.GPUTemplate("one", 1, func(r *resourcev1.ExactDeviceRequest) { r.DeviceClassName = "tpu" })}, wantsOne, "DeviceClass tpu does not exist"},
		{f.Objects{f.GPUTemplate("one", 1, f.OfModel("h100")), f.GPUs("b", 1)}, wantsOne, "allocating its devices on node b fails (claim one: selector #0"},
		{f.Objects{costly, f.GPUs("b", 19)}, wantsOne, "allocating its devices on node b takes more than 5000 steps"},
	} {
		cycle := devicePlacer(f.Objects{f.GPUs("a", 20, f.Model("h100"))}, tt.with).PreFilter(newPod(tt.pod).Template)
		if feasible := cycle.Feasible(); len(feasible) > 0 || !strings.HasPrefix(cycle.Unknown, tt.want) || cycle.DeviceFailure() != cycle.Unknown {
			t.Errorf("%d nodes fit, and unknown is %q, want %q", len(feasible), cycle.Unknown, tt.want)
		}
	}
}

func TestAnUnreadableKind(t *testing.T) {
	for _, kind := range cluster.DeviceKinds() {
		p := devicePlacer(f.Objects{f.BackingClass(), f.GPUs("a", 1), f.Node("b", pluginGPUs("1"))})
		p.Cluster.Apply(&cluster.Unreadable{Kind: kind}, time.Time{})
		if got := p.PreFilter(newPod(wantsOne).Template).Unknown; got != "the pod has resource claims, and Reseat cannot read any "+string(kind) {
			t.Errorf("%s: unknown is %q", kind, got)
		}
		cycle := p.PreFilter(newPod(f.RequestsGPUs(1)).Template)
		if feasible := cycle.Feasible(); cycle.Unknown != "" || len(feasible) != 1 || feasible[0].Name != "b" {
			t.Errorf("%s: want only the device plugin's node, got %d nodes and unknown %q", kind, len(feasible), cycle.Unknown)
		}
	}
}

func TestABackedResourceNeedNotBeAllocatable(t *testing.T) {
	c, pod := devicePlacer().Cluster, newPod(f.RequestsGPUs(1))
	backing := trim.Object(f.BackingClass())
	check := func(c *cluster.Cluster, want bool) {
		t.Helper()
		a := c.Node("a")
		got := []bool{c.DeviceBacked(f.GPUResource), placement.MayFit(pod.Template, a), pod.CouldRun(a.Node), c.Eligibility(pod.Template).Includes(a.Node)}
		if slices.Contains(got, !want) {
			t.Errorf("got %v, want all %t", got, want)
		}
	}
	check(c, false)
	c.Apply(backing, time.Time{})
	clone := c.Clone()
	check(c, true)
	c.Apply(cluster.Deleted{Object: backing.Ref()}, time.Time{})
	check(c, false)
	check(clone, true)
}

func TestEarlierChoicesScoreHigher(t *testing.T) {
	choices := edited(f.GPUTemplate("one", 1), func(t *resourcev1.ResourceClaimTemplate) {
		t.Spec.Spec.Devices.Requests[0] = resourcev1.DeviceRequest{Name: "gpus", FirstAvailable: []resourcev1.DeviceSubRequest{
			{Name: "pair", DeviceClassName: f.GPUDriver, Count: 2}, {Name: "single", DeviceClassName: f.GPUDriver},
		}}
	})
	// The first choice scores 8 and the second 7, which is 87 of 100, at a weight of 2.
	for version, want := range map[string]int64{"v1.34.3": 0, "v1.35.0": 26} {
		p := devicePlacer(f.Objects{choices, f.Node("a", kubelet(version)), f.Node("b", kubelet(version)), f.GPUs("a", 1), f.GPUs("b", 2)})
		cycle := p.PreFilter(newPod(wantsOne).Template)
		if ranking := cycle.Rank(cycle.Feasible()); len(ranking) != 2 || ranking[1].Score-ranking[0].Score != want {
			t.Errorf("%s: got %v, want b ahead by %d", version, ranking, want)
		}
		if got := cycle.Why(p.Cluster.Node("c")); got != "lacks devices of class gpu.example.com for claim one" {
			t.Errorf("node c %s", got)
		}
	}
}

func TestOnlyDevicesCostMoreThanATest(t *testing.T) {
	work := func(option f.PodOption) int {
		p := devicePlacer(f.Objects{f.Node("a", pluginGPUs("1")), f.GPUs("a", 1)})
		p.PreFilter(newPod(option).Template).Fits(p.Cluster.Node("a"))
		return p.Work
	}
	if plugin, claim := work(f.RequestsGPUs(1)), work(wantsOne); plugin != 1 || claim < 1000 {
		t.Errorf("a device plugin's resource counts as %d, and a claim as %d", plugin, claim)
	}
}

// BenchmarkDeviceFilter tests one node that has half of its eight devices taken.
func BenchmarkDeviceFilter(b *testing.B) {
	for _, remembered := range []bool{false, true} {
		b.Run(fmt.Sprintf("remembered=%t", remembered), func(b *testing.B) {
			slice := f.GPUs("a", 8, f.Model("h100"))
			p, pod := devicePlacer(f.Objects{slice}, f.WithClaims(f.Pods("holder", "a a a a", wantsOne), one)), newPod(wantsTwo)
			cycle, a := p.PreFilter(pod.Template), p.Cluster.Node("a")
			for b.Loop() {
				if !remembered {
					slice.Spec.Pool.Generation++
					p.Cluster.Apply(trim.Object(slice), time.Time{})
					p.Cluster.TakeChanges()
				}
				if !cycle.Fits(a) {
					b.Fatal(cycle.Why(a))
				}
			}
			b.ReportMetric(float64(p.Work)/float64(b.N), "work/op")
		})
	}
}
