package cluster

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// The keys of a surge.
const (
	// LabelHash ties a pod to one ReplicaSet of its Deployment.
	LabelHash = appsv1.DefaultDeploymentUniqueLabelKey
	// LabelDetached takes the place of LabelHash, with the same value, on a pod that Reseat has detached.
	LabelDetached = "reseat/detached"
	// AnnotationMove holds the rest of what a later process needs to finish or undo the surge.
	AnnotationMove = "reseat/move"
	// AnnotationSurge is a workload's own say in whether its pods surge.
	AnnotationSurge = "reseat/surge"
)

// IsDetached goes by the owner too, since the label alone may have been copied into a pod template.
// A Deployment that is deleted with --cascade=orphan leaves the pod with no controller.
func IsDetached(pod *metav1.ObjectMeta) bool {
	if pod.Labels[LabelDetached] == "" {
		return false
	}
	if controller := metav1.GetControllerOfNoCopy(pod); controller != nil {
		return OwnerKind(controller.APIVersion, controller.Kind) == KindDeployment
	}
	return pod.Annotations[AnnotationMove] != ""
}

// DetachedLabels returns the labels that a pod has once it is detached.
func (t *Template) DetachedLabels() *Labels { return renamed(t.Labels, LabelHash, LabelDetached) }

func renamed(in *Labels, from, to string) *Labels {
	out := in.Set()
	out[to] = out[from]
	delete(out, from)
	return NewLabels(out)
}

// Detached returns what a Deployment's template becomes when a pod of it is detached with this record.
func (t *Template) Detached(record string) *Template {
	out := *t
	out.Traits = new(*t.Traits)
	out.Labels, out.Marks = t.DetachedLabels(), t.Marks|MarkDetached
	out.Annotations = labels.Merge(t.Annotations, labels.Set{AnnotationMove: record})
	out.Owners = slices.Concat([]OwnerRef{{Kind: KindDeployment, Name: t.Workload.Name}}, t.Owners[1:])
	return &out
}

// Attached undoes Detached.
func (t *Template) Attached(replicaSet OwnerRef) *Template {
	out := *t
	out.Traits = new(*t.Traits)
	out.Labels, out.Marks = renamed(t.Labels, LabelDetached, LabelHash), t.Marks&^MarkDetached
	out.Annotations = maps.Clone(t.Annotations)
	delete(out.Annotations, AnnotationMove)
	out.Owners = slices.Concat([]OwnerRef{replicaSet}, t.Owners[min(1, len(t.Owners)):])
	return &out
}

// SetSurging takes a pod out of the settled view while it goes on serving, or ends that. A detached pod is so anyway.
func (c *Cluster) SetSurging(pod *Pod, surging bool) { c.setMark(c.surging, pod, surging) }

// Detach supposes that the pod is detached, and returns it as such.
func (w *WhatIf) Detach(pod *Pod) *Pod {
	return w.swap(pod, pod.With(func(p *Pod) { p.Template, p.Surging = pod.Detached(""), true }))
}

// Surge is what a Deployment allows in the way of extra pods.
type Surge struct {
	// Max is maxSurge for the present replicas. It is zero under Recreate too.
	Max      int
	Recreate bool
	// Annotation is the value of AnnotationSurge, if Annotated.
	Annotation string
	Annotated  bool
	// ReplicaFailure is why a ReplicaSet cannot create a pod, such as a ResourceQuota. It is empty when it can.
	ReplicaFailure string
}

// mountsDisk reports whether a volume is a block device that is named in the pod itself, and that one node at a time can write to.
func mountsDisk(v *corev1.Volume) bool {
	return v.AWSElasticBlockStore != nil || v.GCEPersistentDisk != nil || v.AzureDisk != nil || v.Cinder != nil ||
		v.VsphereVolume != nil || v.ISCSI != nil || v.FC != nil || v.RBD != nil || v.PortworxVolume != nil
}
