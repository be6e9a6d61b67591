// Package cluster is the compact model of a Kubernetes cluster: the fields
// that decisions read, their indexes and their running totals.
//
// Objects are immutable once built, so models and goroutines may share them.
// A Cluster belongs to one goroutine.
package cluster

import (
	"time"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Kind is a Kubernetes kind, or one of the model's own.
type Kind string

// The kinds that the model holds or recognises as owners.
const (
	KindPod                   Kind = "Pod"
	KindNode                  Kind = "Node"
	KindNamespace             Kind = "Namespace"
	KindService               Kind = "Service"
	KindBudget                Kind = "PodDisruptionBudget"
	KindClaim                 Kind = "PersistentVolumeClaim"
	KindVolume                Kind = "PersistentVolume"
	KindStorageClass          Kind = "StorageClass"
	KindCSINode               Kind = "CSINode"
	KindPriorityClass         Kind = "PriorityClass"
	KindDeployment            Kind = "Deployment"
	KindReplicaSet            Kind = "ReplicaSet"
	KindStatefulSet           Kind = "StatefulSet"
	KindReplicationController Kind = "ReplicationController"
	KindDaemonSet             Kind = "DaemonSet"
	KindJob                   Kind = "Job"

	KindUnreadable Kind = "Unreadable"
	KindUsage      Kind = "Usage"
)

// Ref names an object.
type Ref struct {
	Kind      Kind   `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (r Ref) String() string {
	if r.Namespace == "" {
		return string(r.Kind) + "/" + r.Name
	}
	return r.Namespace + "/" + string(r.Kind) + "/" + r.Name
}

// Object is something that the model holds.
type Object interface {
	Update
	Ref() Ref
}

// Update is one input to the model: an Object, Deleted or Listed.
type Update interface{ isUpdate() }

// update makes the type that embeds it an Update.
type update struct{}

func (update) isUpdate() {}

// Deleted removes an object.
type Deleted struct {
	update
	Object Ref
}

// Listed ends a full list of a kind: what the list lacked is gone.
type Listed struct {
	update
	Kind Kind
	Has  func(Ref) bool
}

// Unreadable stands in the model while Reseat may not read a kind, so that a
// check can tell "there is none" from "cannot know".
type Unreadable struct {
	update
	Kind Kind
}

// Ref implements Object.
func (u *Unreadable) Ref() Ref { return Ref{Kind: KindUnreadable, Name: string(u.Kind)} }

// From trims an API object to its model form. It returns nil for an object
// that the model has no use for. It is safe for concurrent use.
func From(object runtime.Object) Object {
	switch o := object.(type) {
	case *corev1.Pod:
		return NewPod(o)
	case *corev1.Node:
		return NewNode(o)
	case *corev1.Namespace:
		return &Namespace{Name: o.Name, Labels: o.Labels}
	case *corev1.Service:
		return &Service{Namespace: intern(o.Namespace), Name: o.Name, Selector: internLabels(o.Spec.Selector)}
	case *policyv1.PodDisruptionBudget:
		return newBudget(o)
	case *corev1.PersistentVolumeClaim:
		return newClaim(o)
	case *corev1.PersistentVolume:
		return newVolume(o)
	case *storagev1.StorageClass:
		return newStorageClass(o)
	case *storagev1.CSINode:
		return newCSINode(o)
	case *schedulingv1.PriorityClass:
		return &PriorityClass{Name: o.Name, Value: o.Value}
	case *appsv1.Deployment:
		return deploymentOwner(o)
	case *appsv1.StatefulSet:
		return statefulSetOwner(o)
	case *corev1.ReplicationController:
		return newOwner(KindReplicationController, &o.ObjectMeta, o.Spec.Replicas)
	case *appsv1.ReplicaSet:
		if owner := metav1.GetControllerOfNoCopy(o); owner != nil && Kind(owner.Kind) == KindDeployment {
			return nil // its Deployment is the workload
		}
		return newOwner(KindReplicaSet, &o.ObjectMeta, o.Spec.Replicas)
	}
	return nil
}

// Stamp is a time in a third of time.Time's space. Zero means none.
type Stamp int64

// StampOf converts a time.
func StampOf(t time.Time) Stamp {
	if t.IsZero() || t.Unix() <= 0 {
		return 0
	}
	return Stamp(t.UnixMicro())
}

// Time converts back.
func (s Stamp) Time() time.Time {
	if s == 0 {
		return time.Time{}
	}
	return time.UnixMicro(int64(s))
}

func intern[S ~string](s S) S { return S(unique.Make(string(s)).Value()) }

func internLabels(in map[string]string) map[string]string {
	if len(in) == 0 {
		return nil
	}
	out := make(map[string]string, len(in))
	for key, value := range in {
		out[intern(key)] = intern(value)
	}
	return out
}
