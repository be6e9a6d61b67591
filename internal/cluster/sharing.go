package cluster

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	templates shared[Template]
	traits    shared[Traits]
	surges    shared[Surge]
)

func templateOf(in *corev1.Pod, identify Identify) *Template {
	marks := marksOf(in)
	part := sharedPart(in, marks)
	// Generated protobuf encoding is deterministic, and cannot fail on these types.
	spec, _ := part.Spec.Marshal()
	meta, _ := part.ObjectMeta.Marshal()
	specSum := sha256.Sum256(spec)
	meta = append(append(meta, specSum[:]...), part.Status.QOSClass...)
	return templates.get(fingerprintOf(binary.BigEndian.AppendUint32(meta, uint32(marks))), func() *Template {
		return newTemplate(part, marks, binary.BigEndian.Uint64(specSum[:]), identify)
	})
}

// traitsOf takes a pod that sharedPart has trimmed.
func traitsOf(in *corev1.Pod) *Traits {
	part := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: in.Namespace, Annotations: in.Annotations},
		Spec: corev1.PodSpec{
			SchedulerName: in.Spec.SchedulerName, NodeSelector: in.Spec.NodeSelector, Tolerations: in.Spec.Tolerations, Volumes: in.Spec.Volumes,
			InitContainers: slices.Clone(in.Spec.InitContainers),
		},
		Status: in.Status,
	}
	for i := range part.Spec.InitContainers {
		part.Spec.InitContainers[i].Resources = corev1.ResourceRequirements{}
	}
	for i := range in.Spec.Containers {
		if ports := in.Spec.Containers[i].Ports; len(ports) > 0 {
			part.Spec.Containers = append(part.Spec.Containers, corev1.Container{Ports: ports})
		}
	}
	if in.Spec.Affinity != nil && in.Spec.Affinity.NodeAffinity != nil {
		part.Spec.Affinity = &corev1.Affinity{NodeAffinity: in.Spec.Affinity.NodeAffinity}
	}
	encoded, _ := part.Marshal()
	return traits.get(fingerprintOf(encoded), func() *Traits { return newTraits(part) })
}

// sharedPart keeps exactly the fields that a Template is built from.
func sharedPart(in *corev1.Pod, marks Marks) *corev1.Pod {
	out := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: in.Namespace, Labels: in.Labels, OwnerReferences: in.OwnerReferences},
		Spec: corev1.PodSpec{
			Containers:                sharedContainers(in.Spec.Containers),
			InitContainers:            sharedContainers(in.Spec.InitContainers),
			Resources:                 in.Spec.Resources,
			Overhead:                  in.Spec.Overhead,
			Priority:                  in.Spec.Priority,
			SchedulerName:             in.Spec.SchedulerName,
			NodeSelector:              in.Spec.NodeSelector,
			Affinity:                  in.Spec.Affinity,
			Tolerations:               in.Spec.Tolerations,
			TopologySpreadConstraints: in.Spec.TopologySpreadConstraints,
			ResourceClaims:            in.Spec.ResourceClaims,
		},
		Status: corev1.PodStatus{QOSClass: in.Status.QOSClass},
	}
	out.Annotations = sharedAnnotations(in.Annotations)
	if len(in.OwnerReferences) == 0 {
		out.Name = in.Name // a bare pod is its own workload
	}
	if affinity := in.Spec.Affinity; affinity != nil && marks.Has(MarkDaemon) {
		// Each DaemonSet pod's node affinity names its node, so no two would be equal.
		out.Spec.Affinity = &corev1.Affinity{PodAffinity: affinity.PodAffinity, PodAntiAffinity: affinity.PodAntiAffinity}
	}
	for i := range in.Spec.Volumes {
		v := &in.Spec.Volumes[i]
		source := corev1.VolumeSource{PersistentVolumeClaim: v.PersistentVolumeClaim, EmptyDir: v.EmptyDir, HostPath: v.HostPath}
		if v.Ephemeral != nil {
			source.Ephemeral = &corev1.EphemeralVolumeSource{}
			if claim := v.Ephemeral.VolumeClaimTemplate; claim != nil {
				source.Ephemeral.VolumeClaimTemplate = &corev1.PersistentVolumeClaimTemplate{Spec: claim.Spec}
			}
		}
		if source != (corev1.VolumeSource{}) {
			out.Spec.Volumes = append(out.Spec.Volumes, corev1.Volume{Name: v.Name, VolumeSource: source})
		}
	}
	return out
}

func sharedContainers(in []corev1.Container) []corev1.Container {
	out := make([]corev1.Container, len(in))
	for i := range in {
		out[i].Image, out[i].RestartPolicy, out[i].Resources.Requests = in[i].Image, in[i].RestartPolicy, in[i].Resources.Requests
		for _, port := range in[i].Ports {
			if port.HostPort > 0 {
				out[i].Ports = append(out[i].Ports, port)
			}
		}
	}
	return out
}

// Shared returns the one pointer that equal values have. Most Deployments have one of a few.
func (s *Surge) Shared() *Surge {
	return surges.get(fingerprintOf(fmt.Appendf(nil, "%#v", *s)), func() *Surge { return s })
}
