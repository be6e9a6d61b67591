package engine_test

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	f "github.com/reseat/reseat/internal/fixture"
)

const gpu = "nvidia.com/gpu"

func annotated(key, value string) f.NodeOption {
	return func(n *corev1.Node) { metav1.SetMetaDataAnnotation(&n.ObjectMeta, key, value) }
}

func hasGPUs(count string) f.NodeOption {
	return func(n *corev1.Node) { n.Status.Allocatable[gpu] = resource.MustParse(count) }
}

func usesGPUs(count string) f.PodOption {
	return func(p *corev1.Pod) { p.Spec.Containers[0].Resources.Requests[gpu] = resource.MustParse(count) }
}

func selects(key, value string) f.PodOption {
	return func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{key: value} }
}

// onlyReplicas changes the pods whose name ends in one of the digits, as a webhook might.
func onlyReplicas(digits string, option f.PodOption) f.PodOption {
	return func(p *corev1.Pod) {
		if strings.Contains(digits, p.Name[len(p.Name)-1:]) {
			option(p)
		}
	}
}

func podAffinityOf(p *corev1.Pod) *corev1.PodAffinity {
	if p.Spec.Affinity == nil {
		p.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{}, PodAntiAffinity: &corev1.PodAntiAffinity{}}
	}
	if p.Spec.Affinity.PodAffinity == nil {
		p.Spec.Affinity.PodAffinity = &corev1.PodAffinity{}
	}
	return p.Spec.Affinity.PodAffinity
}

func nearApp(app, key string) corev1.PodAffinityTerm {
	return corev1.PodAffinityTerm{TopologyKey: key, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}}
}

// needs adds required affinity to an app.
func needs(app, key string) f.PodOption {
	return func(p *corev1.Pod) {
		terms := &podAffinityOf(p).RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, nearApp(app, key))
	}
}

// likes adds preferred affinity to an app.
func likes(app, key string, weight int32) f.PodOption {
	return func(p *corev1.Pod) {
		terms := &podAffinityOf(p).PreferredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, corev1.WeightedPodAffinityTerm{Weight: weight, PodAffinityTerm: nearApp(app, key)})
	}
}
