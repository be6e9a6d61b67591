package differential

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1alpha3 "k8s.io/api/resource/v1alpha3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
)

const (
	// deviceGates lacks DRAConsumableCapacity, with which kube-scheduler 1.34 panics on these clusters.
	deviceGates = "--feature-gates=DRADeviceTaints=true,DRAExtendedResource=true"
	// devicePodsPerCluster is about as many as a cluster has devices for.
	devicePodsPerCluster = 40
	deviceTaint          = "example.com/hot"
	taintRule            = "taint rule"
)

var (
	models        = []string{"t4", "h100"}
	claimNames    = []string{"g0", "g1", "g2", "g3", "g4", "g5"}
	deviceEffects = []resourcev1.DeviceTaintEffect{resourcev1.DeviceTaintEffectNoSchedule, resourcev1.DeviceTaintEffectNoExecute}
)

// deviceFeatures is like features.
var deviceFeatures = map[string]func(*sample){
	"claim from a template": withoutClaims(func(c corev1.PodResourceClaim) bool { return c.ResourceClaimTemplateName != nil }),
	"named claim":           withoutClaims(func(c corev1.PodResourceClaim) bool { return c.ResourceClaimName != nil }),
	"shared claim's nodes": each(func(c *resourcev1.ResourceClaim) {
		if len(c.OwnerReferences) == 0 && c.Status.Allocation != nil {
			c.Status.Allocation.NodeSelector = nil
		}
	}),
	"allocated device":           freeing(func(c *resourcev1.ResourceClaim) bool { return !isExtended(c) }),
	"another namespace's device": freeing(func(c *resourcev1.ResourceClaim) bool { return c.Namespace != namespaces[0] }),
	"extended resource's device": freeing(isExtended),
	"backed extended resource":   each(func(c *resourcev1.DeviceClass) { c.Spec.ExtendedResourceName = nil }),
	"allocatable before devices": each(func(n *corev1.Node) { delete(n.Status.Allocatable, gpu) }),
	"class's selector":           each(func(c *resourcev1.DeviceClass) { c.Spec.Selectors = nil }),
	"request's selector":         exactRequests(func(r *resourcev1.ExactDeviceRequest) { r.Selectors = nil }),
	"count":                      exactRequests(func(r *resourcev1.ExactDeviceRequest) { r.Count = min(r.Count, 1) }),
	"all devices":                exactRequests(func(r *resourcev1.ExactDeviceRequest) { r.AllocationMode = "" }),
	"device toleration":          exactRequests(func(r *resourcev1.ExactDeviceRequest) { r.Tolerations = nil }),
	"constraint":                 each(func(t *resourcev1.ResourceClaimTemplate) { t.Spec.Spec.Devices.Constraints = nil }),
	"device taint":               devices(func(d *resourcev1.Device) { d.Taints = nil }),
	"second choice": each(func(t *resourcev1.ResourceClaimTemplate) {
		changeAll(t.Spec.Spec.Devices.Requests, func(r *resourcev1.DeviceRequest) { r.FirstAvailable = r.FirstAvailable[:min(1, len(r.FirstAvailable))] })
	}),
	"zone's pool": each(func(s *resourcev1.ResourceSlice) {
		if s.Spec.NodeName == nil {
			s.Spec.Devices = nil
		}
	}),
	taintRule: func(s *sample) {
		each(func(r *resourcev1.DeviceTaintRule) { r.Spec.DeviceSelector = nil })(s)
		each(func(r *resourcev1alpha3.DeviceTaintRule) { r.Spec.DeviceSelector = nil })(s)
	},
}

func isExtended(c *resourcev1.ResourceClaim) bool {
	return c.Annotations[resourcev1.ExtendedResourceClaimAnnotation] != ""
}

func withoutClaims(matches func(corev1.PodResourceClaim) bool) func(*sample) {
	return own(func(p *corev1.Pod) { p.Spec.ResourceClaims = slices.DeleteFunc(p.Spec.ResourceClaims, matches) })
}

// freeing leaves the claims allocated, or the model would assume devices for their pods.
func freeing(matches func(*resourcev1.ResourceClaim) bool) func(*sample) {
	return each(func(c *resourcev1.ResourceClaim) {
		if c.Status.Allocation != nil && matches(c) {
			c.Status.Allocation.Devices.Results = nil
		}
	})
}

func exactRequests(change func(*resourcev1.ExactDeviceRequest)) func(*sample) {
	return each(func(t *resourcev1.ResourceClaimTemplate) {
		for _, request := range t.Spec.Spec.Devices.Requests {
			if request.Exactly != nil {
				change(request.Exactly)
			}
		}
	})
}

func devices(change func(*resourcev1.Device)) func(*sample) {
	return each(func(s *resourcev1.ResourceSlice) { changeAll(s.Spec.Devices, change) })
}

func TestDevicesAgreeWithTheScheduler(t *testing.T) {
	cluster.SkipBefore(t, 34, "resource.k8s.io/v1")
	c := cluster.StartForTest(t, cluster.Options{
		NoScheduler: true, NoControllerManager: true, NoKubelets: true, APIServerFlags: []string{deviceGates, "--runtime-config=resource.k8s.io/v1alpha3=true"},
	})
	shared := createShared(t, c)
	tally := &tally{features: deviceFeatures, unproven: slices.Sorted(maps.Keys(deviceFeatures))}
	seed, mixesRequests := *firstSeed, cluster.Minor(t) < 37
	for ; tally.pods < *minPods || (len(tally.unproven) > 0 && tally.pods < *minPods+extraPods && !t.Failed()); seed++ {
		dc := &deviceCluster{mixesRequests: mixesRequests, templates: map[string]*resourcev1.ResourceClaimTemplate{}, randomCluster: &randomCluster{
			dice: dice{rand.New(rand.NewPCG(seed, 0))}, t: t, client: c.Client, profile: profiles[0], objects: slices.Clone(shared),
		}}
		dc.populate(c.Version)
		removeRule := dc.addTaintRule()
		if removeRule == nil {
			tally.unproven = slices.DeleteFunc(tally.unproven, func(name string) bool { return name == taintRule })
		}
		s := startScheduler(t, c, deviceGates)
		for range devicePodsPerCluster {
			asked, answered := dc.schedule(s, dc.newPod())
			tally.compare(t, seed, asked, answered)
		}
		s.Kill()
		if removeRule != nil {
			must(t, removeRule())
		}
		must(t, c.Reset(t.Context()))
	}
	tally.finish(t, c.Version, seed-1)
}

// deviceCluster is a random cluster whose pods differ in little but their devices.
type deviceCluster struct {
	*randomCluster
	// templates is keyed by namespace and name.
	templates map[string]*resourcev1.ResourceClaimTemplate
	// mixesRequests lets one pod have both claims and an extended resource.
	mixesRequests bool
}

func (dc *deviceCluster) populate(version string) {
	api := dc.client.ResourceV1()
	add(dc.randomCluster, api.DeviceClasses(), fixture.BackingClass())
	for i := range 8 + dc.IntN(9) {
		name := fmt.Sprintf("n%d", i)
		if dc.addNode(name, version); dc.percent(80) {
			dc.addSlice(fixture.GPUs(name, 1+dc.IntN(5)))
		}
	}
	for _, zone := range some(dc.dice, 40, zones...) {
		dc.addSlice(fixture.ZoneGPUs(zone, 1+dc.IntN(3)))
	}
	foreign := fixture.GPUs(pick(dc.dice, dc.nodes...), 2, fixture.Model(models[0]))
	foreign.Name, foreign.Spec.Driver = "foreign", "other.example.com"
	add(dc.randomCluster, api.ResourceSlices(), foreign)
	for _, namespace := range namespaces[:2] {
		for _, name := range claimNames {
			meta := metav1.ObjectMeta{Namespace: namespace, Name: name}
			add(dc.randomCluster, api.ResourceClaims(namespace), &resourcev1.ResourceClaim{ObjectMeta: meta, Spec: dc.claimSpec()})
			dc.templates[namespace+"/"+name] = add(dc.randomCluster, api.ResourceClaimTemplates(namespace),
				&resourcev1.ResourceClaimTemplate{ObjectMeta: meta, Spec: resourcev1.ResourceClaimTemplateSpec{Spec: dc.claimSpec()}})
		}
	}
}

func (dc *deviceCluster) addSlice(slice *resourcev1.ResourceSlice) {
	changeAll(slice.Spec.Devices, func(d *resourcev1.Device) {
		if fixture.Model(pick(dc.dice, models...))(d); dc.percent(15) {
			d.Taints = []resourcev1.DeviceTaint{{Key: deviceTaint, Effect: pick(dc.dice, deviceEffects...)}}
		}
	})
	add(dc.randomCluster, dc.client.ResourceV1().ResourceSlices(), slice)
}

// addTaintRule returns how to remove the rule, or nil where the server has no rules without a further feature gate.
func (dc *deviceCluster) addTaintRule() (remove func() error) {
	ctx, rule := dc.t.Context(), fixture.TaintRule(deviceTaint, pick(dc.dice, dc.nodes...))
	var created runtime.Object
	created, err := dc.client.ResourceV1().DeviceTaintRules().Create(ctx, rule, metav1.CreateOptions{})
	deleteRule := dc.client.ResourceV1().DeviceTaintRules().Delete
	if apierrors.IsNotFound(err) {
		rules := dc.client.ResourceV1alpha3().DeviceTaintRules()
		created, err = rules.Create(ctx, &resourcev1alpha3.DeviceTaintRule{ObjectMeta: rule.ObjectMeta, Spec: resourcev1alpha3.DeviceTaintRuleSpec{
			DeviceSelector: &resourcev1alpha3.DeviceTaintSelector{Pool: rule.Spec.DeviceSelector.Pool},
			Taint:          resourcev1alpha3.DeviceTaint{Key: deviceTaint, Effect: resourcev1alpha3.DeviceTaintEffectNoSchedule},
		}}, metav1.CreateOptions{})
		deleteRule = rules.Delete
	}
	if apierrors.IsNotFound(err) {
		dc.t.Log("the server has no DeviceTaintRules")
		return nil
	}
	must(dc.t, err)
	dc.objects = append(dc.objects, created)
	return func() error { return deleteRule(ctx, rule.Name, metav1.DeleteOptions{}) }
}

func (dc *deviceCluster) claimSpec() resourcev1.ResourceClaimSpec {
	spec := fixture.GPUClaim("", pick[int64](dc.dice, 1, 1, 2)).Spec
	request := &spec.Devices.Requests[0]
	exact := request.Exactly
	if dc.percent(30) {
		// Another driver's devices have no such attribute, and are read where the class's selector is hidden.
		exact.Selectors = []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{
			Expression: fmt.Sprintf("device.attributes[device.driver].model == %q", pick(dc.dice, models...)),
		}}}
	}
	if dc.percent(30) {
		fixture.ToleratesDevice(deviceTaint)(exact)
	}
	switch n := dc.IntN(100); {
	case n < 10:
		exact.AllocationMode, exact.Count = resourcev1.DeviceAllocationModeAll, 0
	case n < 25:
		exact.Count = 2
		spec.Devices.Constraints = []resourcev1.DeviceConstraint{{MatchAttribute: new(resourcev1.FullyQualifiedName(fixture.GPUDriver + "/model"))}}
	case n < 40:
		request.Exactly, request.FirstAvailable = nil, []resourcev1.DeviceSubRequest{
			{Name: "many", DeviceClassName: fixture.GPUDriver, Count: 3},
			{Name: "few", DeviceClassName: fixture.GPUDriver, Count: 1, Selectors: exact.Selectors, Tolerations: exact.Tolerations},
		}
	}
	return spec
}

func (dc *deviceCluster) newPod() *corev1.Pod {
	dc.serial++
	pod := fixture.Pod(fmt.Sprintf("p%d", dc.serial), "", fixture.In(pick(dc.dice, namespaces[:2]...)), fixture.Tolerates(""))
	pod.UID = ""
	if dc.percent(50) {
		fixture.ClaimsFrom(pick(dc.dice, claimNames[:3]...))(pod)
	}
	if dc.percent(20) {
		fixture.ClaimsFrom(pick(dc.dice, claimNames[3:]...))(pod)
	}
	if dc.percent(30) {
		fixture.SharesClaim(pick(dc.dice, claimNames[:3]...))(pod)
		pod.Spec.ResourceClaims[len(pod.Spec.ResourceClaims)-1].Name = "named"
	}
	// The scheduler of 1.37 cannot bind a pod that has claims to a node that offers its extended resource as allocatable.
	if dc.percent(25) && (len(pod.Spec.ResourceClaims) == 0 || dc.mixesRequests) {
		if fixture.RequestsGPUs(pick[int64](dc.dice, 1, 1, 2))(pod); dc.percent(20) {
			pod.Spec.InitContainers = []corev1.Container{{Name: "init", Image: "init", Resources: pod.Spec.Containers[0].Resources}}
		}
	}
	return pod
}

// schedule makes the pod's own claims, as no controller runs. Afterwards it reads what the scheduler has allocated.
func (dc *deviceCluster) schedule(s scheduler, pod *corev1.Pod) (sample, answer) {
	ctx, pods, claims, from := dc.t.Context(), dc.client.CoreV1().Pods(pod.Namespace), dc.client.ResourceV1().ResourceClaims(pod.Namespace), s.Len()
	pod = create(dc.randomCluster, pods, pod)
	for _, entry := range pod.Spec.ResourceClaims {
		if name := entry.ResourceClaimTemplateName; name != nil {
			claim := add(dc.randomCluster, claims, fixture.OwnClaim(pod, dc.templates[pod.Namespace+"/"+*name]))
			pod.Status.ResourceClaimStatuses = append(pod.Status.ResourceClaimStatuses, corev1.PodResourceClaimStatus{Name: entry.Name, ResourceClaimName: &claim.Name})
		}
	}
	if len(pod.Status.ResourceClaimStatuses) > 0 {
		_, err := pods.UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		must(dc.t, err)
	}
	asked, answered := sample{pod: pod, objects: dc.objects}, s.await(dc.t, from, pod)
	if answered.node == "" {
		must(dc.t, pods.Delete(ctx, pod.Name, metav1.DeleteOptions{}))
		return asked, answered
	}
	bound := pod.DeepCopy()
	bound.Spec.NodeName = answered.node
	dc.objects = append(slices.DeleteFunc(slices.Clone(dc.objects), func(object runtime.Object) bool {
		claim, ok := object.(*resourcev1.ResourceClaim)
		return ok && claim.Namespace == pod.Namespace
	}), bound)
	list, err := claims.List(ctx, metav1.ListOptions{})
	must(dc.t, err)
	for i := range list.Items {
		dc.objects = append(dc.objects, &list.Items[i])
	}
	return asked, answered
}
