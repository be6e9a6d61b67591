// Package scenario sets up a local cluster: workloads on chosen nodes, and Reseat installed from the shipped manifests.
// Environment needs no testing.T, so that the demo and the soak can use it too. Tests borrow a Test from a Pool.
package scenario

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/reseat/reseat/internal/fixture"
)

const (
	// Namespace holds every workload of this package.
	Namespace = metav1.NamespaceDefault
	// AppLabel has the workload's name on each of its pods.
	AppLabel = "app"
)

// Deployment builds a Deployment whose pods request 100m of CPU and 128Mi of memory.
func Deployment(name string, replicas int32, options ...fixture.PodOption) *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: meta(name),
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector(name), Template: template(name, options)},
	}
}

// ReplicaSet builds one for an app, with no Deployment.
func ReplicaSet(app, name string, replicas int32, options ...fixture.PodOption) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{
		ObjectMeta: meta(name),
		Spec:       appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: selector(app), Template: template(app, options)},
	}
}

// StatefulSet builds a StatefulSet with the same pods, which start in parallel.
func StatefulSet(name string, replicas int32, options ...fixture.PodOption) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		ObjectMeta: meta(name),
		Spec: appsv1.StatefulSetSpec{
			Replicas: &replicas, Selector: selector(name), Template: template(name, options),
			PodManagementPolicy: appsv1.ParallelPodManagement,
		},
	}
}

// DaemonSet builds a small agent that runs on every node, whatever its taints.
func DaemonSet(name string, options ...fixture.PodOption) *appsv1.DaemonSet {
	options = append([]fixture.PodOption{fixture.Requests("10m", "16Mi"), fixture.Tolerates("")}, options...)
	return &appsv1.DaemonSet{
		ObjectMeta: meta(name),
		Spec:       appsv1.DaemonSetSpec{Selector: selector(name), Template: template(name, options)},
	}
}

// PDB builds a PodDisruptionBudget for a workload's pods.
func PDB(name, app string, minAvailable int32) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: meta(name),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: selector(app), MinAvailable: new(intstr.FromInt32(minAvailable))},
	}
}

// selector selects a workload's pods.
func selector(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{AppLabel: app}}
}

func meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: Namespace, Name: name, Labels: map[string]string{AppLabel: name}}
}

func template(app string, options []fixture.PodOption) corev1.PodTemplateSpec {
	pod := fixture.Pod(app, "", append([]fixture.PodOption{fixture.Label(AppLabel, app), fixture.Requests("100m", "128Mi")}, options...)...)
	// The API server wants a container port beside each host port.
	for i, port := range pod.Spec.Containers[0].Ports {
		pod.Spec.Containers[0].Ports[i].ContainerPort = cmp.Or(port.ContainerPort, port.HostPort)
	}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations, Finalizers: pod.Finalizers},
		Spec:       pod.Spec,
	}
}
