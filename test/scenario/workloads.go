// Package scenario sets the scene in a local cluster: workloads on chosen nodes, and Reseat installed from the shipped
// manifests. It needs no testing.T, so that the demo can use it too.
package scenario

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	// Namespace holds every workload of this package.
	Namespace = metav1.NamespaceDefault
	// AppLabel has the workload's name on each of its pods.
	AppLabel = "app"
)

// Option changes a pod template.
type Option func(*corev1.PodTemplateSpec)

// Deployment builds a Deployment whose pods request 100m of CPU and 128Mi of memory.
func Deployment(name string, replicas int32, options ...Option) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: meta(name),
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Selector: Selector(name), Template: template(name, options)},
	}
}

// StatefulSet builds a StatefulSet with the same pods, which start in parallel.
func StatefulSet(name string, replicas int32, options ...Option) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		ObjectMeta: meta(name),
		Spec: appsv1.StatefulSetSpec{
			Replicas: &replicas, Selector: Selector(name), Template: template(name, options),
			PodManagementPolicy: appsv1.ParallelPodManagement,
		},
	}
}

// DaemonSet builds a small agent that runs on every node, whatever its taints.
func DaemonSet(name string, options ...Option) *appsv1.DaemonSet {
	options = append([]Option{Requests("10m", "16Mi"), Tolerate("")}, options...)
	return &appsv1.DaemonSet{
		ObjectMeta: meta(name),
		Spec:       appsv1.DaemonSetSpec{Selector: Selector(name), Template: template(name, options)},
	}
}

// PDB builds a PodDisruptionBudget for a workload's pods.
func PDB(name, app string, minAvailable int32) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: meta(name),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: Selector(app), MinAvailable: new(intstr.FromInt32(minAvailable))},
	}
}

// Selector selects a workload's pods.
func Selector(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{AppLabel: app}}
}

// Requests sets what a pod requests.
func Requests(cpu, memory string) Option {
	return func(t *corev1.PodTemplateSpec) {
		t.Spec.Containers[0].Resources.Requests = corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory),
		}
	}
}

// Tolerate tolerates every taint with this key; every taint at all if it is empty.
func Tolerate(key string) Option {
	return func(t *corev1.PodTemplateSpec) {
		t.Spec.Tolerations = append(t.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	}
}

// Annotate adds an annotation to each pod.
func Annotate(key, value string) Option {
	return func(t *corev1.PodTemplateSpec) { metav1.SetMetaDataAnnotation(&t.ObjectMeta, key, value) }
}

// Spread spreads a workload's pods over a topology with a skew of 1.
func Spread(topologyKey string, action corev1.UnsatisfiableConstraintAction) Option {
	return func(t *corev1.PodTemplateSpec) {
		t.Spec.TopologySpreadConstraints = append(t.Spec.TopologySpreadConstraints, corev1.TopologySpreadConstraint{
			MaxSkew: 1, TopologyKey: topologyKey, WhenUnsatisfiable: action, LabelSelector: Selector(t.Labels[AppLabel]),
		})
	}
}

// RequireNodes sets a required node affinity for a label with one of these values.
func RequireNodes(key string, values ...string) Option {
	return func(t *corev1.PodTemplateSpec) {
		nodeAffinity(t).RequiredDuringSchedulingIgnoredDuringExecution = NodesWith(key, values...)
	}
}

// PreferNodes adds a preferred node affinity of the greatest weight.
func PreferNodes(key string, values ...string) Option {
	return func(t *corev1.PodTemplateSpec) {
		preferred := &nodeAffinity(t).PreferredDuringSchedulingIgnoredDuringExecution
		*preferred = append(*preferred, corev1.PreferredSchedulingTerm{Weight: 100, Preference: NodesWith(key, values...).NodeSelectorTerms[0]})
	}
}

// NodesWith selects the nodes whose label has one of these values.
func NodesWith(key string, values ...string) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}},
	}}}
}

// Volume adds a volume.
func Volume(name string, source corev1.VolumeSource) Option {
	return func(t *corev1.PodTemplateSpec) {
		t.Spec.Volumes = append(t.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
	}
}

// HostPort has each pod take a port of its node.
func HostPort(port int32) Option {
	return func(t *corev1.PodTemplateSpec) {
		t.Spec.Containers[0].Ports = append(t.Spec.Containers[0].Ports, corev1.ContainerPort{ContainerPort: port, HostPort: port})
	}
}

func nodeAffinity(t *corev1.PodTemplateSpec) *corev1.NodeAffinity {
	if t.Spec.Affinity == nil {
		t.Spec.Affinity = &corev1.Affinity{}
	}
	if t.Spec.Affinity.NodeAffinity == nil {
		t.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{}
	}
	return t.Spec.Affinity.NodeAffinity
}

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: Namespace, Name: name, Labels: map[string]string{AppLabel: name}}
}

func template(app string, options []Option) corev1.PodTemplateSpec {
	t := corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{AppLabel: app}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "example.com/" + app}}},
	}
	Requests("100m", "128Mi")(&t)
	for _, option := range options {
		option(&t)
	}
	return t
}
