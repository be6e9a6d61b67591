package cluster

import (
	"crypto/sha256"
	"encoding/binary"
	"runtime"
	"sync"
	"weak"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

type fingerprint [16]byte

// templates finds the template that an equal pod already has. Like the unique
// package, it holds its values weakly and has no effect on behaviour.
var templates = struct {
	sync.Mutex
	known map[fingerprint]weak.Pointer[Template]
}{known: map[fingerprint]weak.Pointer[Template]{}}

func templateOf(in *corev1.Pod, identify Identify) *Template {
	marks := marksOf(in)
	shared := sharedPart(in, marks)
	// Generated protobuf encoding is deterministic, and cannot fail on these types.
	spec, _ := shared.Spec.Marshal()
	meta, _ := shared.ObjectMeta.Marshal()
	specSum := sha256.Sum256(spec)
	meta = append(append(meta, specSum[:]...), shared.Status.QOSClass...)
	sum := sha256.Sum256(binary.BigEndian.AppendUint32(meta, uint32(marks)))
	key := fingerprint(sum[:16])

	templates.Lock()
	defer templates.Unlock()
	if t := templates.known[key].Value(); t != nil {
		return t
	}
	t := newTemplate(shared, marks, binary.BigEndian.Uint64(specSum[:]), identify)
	templates.known[key] = weak.Make(t)
	runtime.AddCleanup(t, forgetTemplate, key)
	return t
}

func forgetTemplate(key fingerprint) {
	templates.Lock()
	defer templates.Unlock()
	if templates.known[key].Value() == nil {
		delete(templates.known, key)
	}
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
