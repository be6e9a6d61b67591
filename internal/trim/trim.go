// Package trim converts API objects to the compact form that the model holds. It is safe for concurrent use.
package trim

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	resourcev1alpha3 "k8s.io/api/resource/v1alpha3"
	resourcev1beta2 "k8s.io/api/resource/v1beta2"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/workload"
)

// Pod trims a pod, and finds its workload.
func Pod(pod *corev1.Pod) *cluster.Pod { return cluster.NewPod(pod, workload.Identify) }

// Object returns nil for an object that the model has no use for.
func Object(object runtime.Object) cluster.Object {
	switch o := object.(type) {
	case *corev1.Pod:
		return Pod(o)
	case *corev1.Node:
		return cluster.NewNode(o)
	case *corev1.Namespace:
		return &cluster.Namespace{Name: o.Name, Labels: o.Labels, OptOut: cluster.OptOutOf(o.Annotations)}
	case *corev1.Service:
		return cluster.NewService(o)
	case *policyv1.PodDisruptionBudget:
		return cluster.NewBudget(o)
	case *corev1.PersistentVolumeClaim:
		return cluster.NewClaim(o)
	case *corev1.PersistentVolume:
		return cluster.NewVolume(o)
	case *storagev1.StorageClass:
		return cluster.NewStorageClass(o)
	case *storagev1.CSINode:
		return cluster.NewCSINode(o)
	case *resourcev1.ResourceClaim:
		return cluster.NewResourceClaim(o)
	case *resourcev1.ResourceClaimTemplate:
		return cluster.NewClaimTemplate(o)
	case *resourcev1.ResourceSlice:
		return cluster.NewResourceSlice(o)
	case *resourcev1.DeviceClass:
		return cluster.NewDeviceClass(o)
	case *resourcev1.DeviceTaintRule:
		return cluster.NewDeviceTaintRule(o)
	case *resourcev1beta2.DeviceTaintRule:
		return olderTaintRule(o)
	case *resourcev1alpha3.DeviceTaintRule:
		return olderTaintRule(o)
	case *schedulingv1.PriorityClass:
		return &cluster.PriorityClass{Name: o.Name, Value: o.Value}
	case *appsv1.DaemonSet:
		return workload.ReadDaemonSet(o)
	case *batchv1.Job:
		return cluster.NewOwnerMeta(cluster.KindJob, &o.ObjectMeta)
	case *batchv1.CronJob:
		return cluster.NewOwnerMeta(cluster.KindCronJob, &o.ObjectMeta)
	}
	if owner := workload.ReadOwner(object); owner != nil {
		return owner
	}
	return nil
}

// olderTaintRule converts by way of protobuf, in which every version of the kind is the same.
func olderTaintRule(older interface{ Marshal() ([]byte, error) }) *cluster.DeviceTaintRule {
	var rule resourcev1.DeviceTaintRule
	encoded, _ := older.Marshal()
	_ = rule.Unmarshal(encoded)
	return cluster.NewDeviceTaintRule(&rule)
}
