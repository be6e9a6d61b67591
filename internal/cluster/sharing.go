package cluster

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var (
	templates shared[Template]
	traits    shared[Traits]
	surges    shared[Surge]
)

// scratch is the room in which one pod is compared. Without it, a start would make a gigabyte more garbage at 150,000 pods.
type scratch struct {
	shared, traits corev1.Pod
	encoded        []byte
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// encode returns bytes that last until the next call. Generated protobuf encoding is deterministic, and cannot fail on these types.
func (s *scratch) encode(message interface {
	Size() int
	MarshalToSizedBuffer([]byte) (int, error)
},
) []byte {
	size := message.Size()
	s.encoded = slices.Grow(s.encoded[:0], size)[:size]
	_, _ = message.MarshalToSizedBuffer(s.encoded)
	return s.encoded
}

func templateOf(in *corev1.Pod, identify Identify) *Template {
	marks := marksOf(in)
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	part := &s.shared
	setSharedPart(part, in, marks)
	specSum := sha256.Sum256(s.encode(&part.Spec))
	meta := append(append(s.encode(&part.ObjectMeta), specSum[:]...), part.Status.QOSClass...)
	return templates.get(fingerprintOf(binary.BigEndian.AppendUint32(meta, uint32(marks))), func() *Template {
		return newTemplate(part, s.traitsOf(part), marks, binary.BigEndian.Uint64(specSum[:]), identify)
	})
}

// traitsOf takes a pod that setSharedPart has trimmed.
func (s *scratch) traitsOf(in *corev1.Pod) *Traits {
	part := &s.traits
	*part = corev1.Pod{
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
	return traits.get(fingerprintOf(s.encode(part)), func() *Traits { return newTraits(part) })
}

// setSharedPart keeps exactly the fields that a Template is built from.
func setSharedPart(out, in *corev1.Pod, marks Marks) {
	*out = corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: in.Namespace, Labels: in.Labels, OwnerReferences: in.OwnerReferences},
		Spec: corev1.PodSpec{
			Containers:                sharedContainers(out.Spec.Containers, in.Spec.Containers),
			InitContainers:            sharedContainers(out.Spec.InitContainers, in.Spec.InitContainers),
			Volumes:                   out.Spec.Volumes[:0],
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
}

func sharedContainers(room, in []corev1.Container) []corev1.Container {
	out := slices.Grow(room[:0], len(in))[:len(in)]
	clear(out)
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
