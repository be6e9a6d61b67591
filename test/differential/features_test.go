package differential

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/internal/placement"
)

// sample is all that one prediction reads.
type sample struct {
	pod     *corev1.Pod
	objects []runtime.Object
	config  placement.Config
}

// scorePlugins must each, in some sample, decide which nodes the scheduler scores best.
var scorePlugins = []string{
	"TaintToleration", "NodeAffinity", "PodTopologySpread", "InterPodAffinity", "NodeResourcesFit", "NodeResourcesBalancedAllocation", "ImageLocality",
}

// features holds, for each thing that placement depends on, a way to hide or falsify it. It is decisive in a
// sample if the model then gets the feasible or the best nodes wrong.
var features = map[string]func(*sample){
	"cordon":                 each(func(n *corev1.Node) { n.Spec.Unschedulable = false }),
	"NoSchedule taint":       withoutTaints(corev1.TaintEffectNoSchedule),
	"NoExecute taint":        withoutTaints(corev1.TaintEffectNoExecute),
	"PreferNoSchedule taint": withoutTaints(corev1.TaintEffectPreferNoSchedule),
	"toleration":             own(func(p *corev1.Pod) { p.Spec.Tolerations = nil }),
	"node selector":          own(func(p *corev1.Pod) { p.Spec.NodeSelector = nil }),
	"required node affinity": own(func(p *corev1.Pod) { p.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil }),
	"preferred node affinity": own(func(p *corev1.Pod) {
		p.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution = nil
	}),

	"host port":           own(func(p *corev1.Pod) { p.Spec.Containers[0].Ports = nil }),
	"sidecar's host port": own(initContainers(func(c *corev1.Container) { c.Ports = nil })),
	"host port on 0.0.0.0": own(func(p *corev1.Pod) {
		if ports := p.Spec.Containers[0].Ports; len(ports) > 0 && ports[0].HostIP == "0.0.0.0" {
			ports[0].HostIP = "10.9.9.9"
		}
	}),

	"pod count":         withPlentyOf(corev1.ResourcePods),
	"cpu":               withPlentyOf(corev1.ResourceCPU),
	"memory":            withPlentyOf(corev1.ResourceMemory),
	"ephemeral storage": withPlentyOf(corev1.ResourceEphemeralStorage),
	"extended resource": withPlentyOf(gpu),
	"init container":    own(initContainers(func(c *corev1.Container) { c.Resources.Requests = nil })),
	"sidecar":           own(initContainers(func(c *corev1.Container) { c.RestartPolicy = nil })),
	"overhead":          own(func(p *corev1.Pod) { p.Spec.Overhead = nil }),
	"missing request": func(s *sample) {
		own(requestZero)(s)
		each(requestZero)(s)
	},
	"image":         each(func(n *corev1.Node) { n.Status.Images = nil }),
	"MostAllocated": func(s *sample) { s.config.MostAllocated = false },

	"volume's node affinity": each(func(v *corev1.PersistentVolume) { v.Spec.NodeAffinity = nil }),
	"volume's zone label":    each(func(v *corev1.PersistentVolume) { v.Labels = nil }),
	"attach limit":           each(func(n *storagev1.CSINode) { n.Spec.Drivers = nil }),

	"hard spread": withoutSpread(corev1.DoNotSchedule),
	"soft spread": withoutSpread(corev1.ScheduleAnyway),
	"minDomains":  constraints(func(c *corev1.TopologySpreadConstraint) { c.MinDomains = nil }),
	"nodeAffinityPolicy": constraints(func(c *corev1.TopologySpreadConstraint) {
		c.NodeAffinityPolicy = opposite(c.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor)
	}),
	"nodeTaintsPolicy": constraints(func(c *corev1.TopologySpreadConstraint) {
		c.NodeTaintsPolicy = opposite(c.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore)
	}),
	"matchLabelKeys": constraints(func(c *corev1.TopologySpreadConstraint) {
		// The API server may have merged them into the selector.
		if c.MatchLabelKeys = nil; c.LabelSelector != nil {
			c.LabelSelector.MatchExpressions = slices.DeleteFunc(c.LabelSelector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool { return e.Key == revision })
		}
	}),
	"spread by owner":    own(func(p *corev1.Pod) { p.OwnerReferences = nil }),
	"spread by Service":  each(func(s *corev1.Service) { s.Spec.Selector = nil }),
	"defaultConstraints": func(s *sample) { s.config.DefaultConstraints = nil },
	"missing topology label": each(func(n *corev1.Node) {
		n.Labels[rackKey] = cmp.Or(n.Labels[rackKey], "1")
	}),

	"required affinity":               own(dropRequiredAffinity),
	"required anti-affinity":          own(dropRequiredAntiAffinity),
	"preferred affinity":              own(dropPreferredAffinity),
	"preferred anti-affinity":         own(dropPreferredAntiAffinity),
	"others' required affinity":       each(dropRequiredAffinity),
	"others' required anti-affinity":  each(dropRequiredAntiAffinity),
	"others' preferred affinity":      each(dropPreferredAffinity),
	"others' preferred anti-affinity": each(dropPreferredAntiAffinity),
	"namespaces":                      each(antiAffinityTerms(func(t *corev1.PodAffinityTerm) { t.Namespaces = nil })),
	"namespaceSelector":               each(func(n *corev1.Namespace) { n.Labels = nil }),

	"terminating pod is not spread": each(func(p *corev1.Pod) { p.DeletionTimestamp = nil }),
	"terminating pod holds room": each(func(p *corev1.Pod) {
		if p.DeletionTimestamp != nil {
			p.Status.Phase = corev1.PodSucceeded
		}
	}),
	"finished pod": each(func(p *corev1.Pod) { p.Status.Phase = corev1.PodRunning }),
}

// own changes a copy of the new pod.
func own(change func(*corev1.Pod)) func(*sample) {
	return func(s *sample) {
		s.pod = s.pod.DeepCopy()
		change(s.pod)
	}
}

// each changes a copy of every existing object of a type.
func each[T runtime.Object](change func(T)) func(*sample) {
	return func(s *sample) {
		s.objects = slices.Clone(s.objects)
		for i, object := range s.objects {
			if _, ok := object.(T); ok {
				s.objects[i] = object.DeepCopyObject()
				change(s.objects[i].(T))
			}
		}
	}
}

func withoutTaints(effect corev1.TaintEffect) func(*sample) {
	return each(func(n *corev1.Node) {
		n.Spec.Taints = slices.DeleteFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Effect == effect })
	})
}

func withPlentyOf(name corev1.ResourceName) func(*sample) {
	return each(func(n *corev1.Node) { n.Status.Allocatable[name] = resource.MustParse("1T") })
}

// requestZero spells out the requests that are missing, which the scores then no longer assume.
func requestZero(p *corev1.Pod) {
	changeAll(p.Spec.Containers, func(c *corev1.Container) {
		requests := corev1.ResourceList{corev1.ResourceCPU: {}, corev1.ResourceMemory: {}}
		maps.Copy(requests, c.Resources.Requests)
		c.Resources.Requests = requests
	})
}

func opposite(policy *corev1.NodeInclusionPolicy, byDefault corev1.NodeInclusionPolicy) *corev1.NodeInclusionPolicy {
	if ptr.Deref(policy, byDefault) == corev1.NodeInclusionPolicyHonor {
		return new(corev1.NodeInclusionPolicyIgnore)
	}
	return new(corev1.NodeInclusionPolicyHonor)
}

func withoutSpread(when corev1.UnsatisfiableConstraintAction) func(*sample) {
	return constraints(func(c *corev1.TopologySpreadConstraint) {
		if c.WhenUnsatisfiable == when {
			c.LabelSelector, c.MatchLabelKeys = nil, nil
		}
	})
}

func constraints(change func(*corev1.TopologySpreadConstraint)) func(*sample) {
	return own(func(p *corev1.Pod) { changeAll(p.Spec.TopologySpreadConstraints, change) })
}

func initContainers(change func(*corev1.Container)) func(*corev1.Pod) {
	return func(p *corev1.Pod) { changeAll(p.Spec.InitContainers, change) }
}

func antiAffinityTerms(change func(*corev1.PodAffinityTerm)) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		changeAll(p.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, change)
	}
}

func changeAll[T any](items []T, change func(*T)) {
	for i := range items {
		change(&items[i])
	}
}

func dropRequiredAffinity(p *corev1.Pod) {
	p.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
}

func dropRequiredAntiAffinity(p *corev1.Pod) {
	p.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution = nil
}

func dropPreferredAffinity(p *corev1.Pod) {
	p.Spec.Affinity.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution = nil
}

func dropPreferredAntiAffinity(p *corev1.Pod) {
	p.Spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution = nil
}
