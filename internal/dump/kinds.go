package dump

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/reseat/reseat/internal/workload"
)

// kinds lists what is read from a dump, beside the owners of workloads. client-go's scheme knows neither a kind's scope nor whether it is of use.
var kinds = map[string]struct {
	group      string
	namespaced bool
	empty      runtime.Object
}{
	"Node":                  {corev1.GroupName, false, &corev1.Node{}},
	"Pod":                   {corev1.GroupName, true, &corev1.Pod{}},
	"Namespace":             {corev1.GroupName, false, &corev1.Namespace{}},
	"Service":               {corev1.GroupName, true, &corev1.Service{}},
	"ConfigMap":             {corev1.GroupName, true, &corev1.ConfigMap{}},
	"PersistentVolumeClaim": {corev1.GroupName, true, &corev1.PersistentVolumeClaim{}},
	"PersistentVolume":      {corev1.GroupName, false, &corev1.PersistentVolume{}},
	"PodDisruptionBudget":   {policyv1.GroupName, true, &policyv1.PodDisruptionBudget{}},
	"PriorityClass":         {schedulingv1.GroupName, false, &schedulingv1.PriorityClass{}},
	"StorageClass":          {storagev1.GroupName, false, &storagev1.StorageClass{}},
	"CSINode":               {storagev1.GroupName, false, &storagev1.CSINode{}},
	"DaemonSet":             {appsv1.GroupName, true, &appsv1.DaemonSet{}},
	"Job":                   {batchv1.GroupName, true, &batchv1.Job{}},
	"CronJob":               {batchv1.GroupName, true, &batchv1.CronJob{}},
	"ResourceClaim":         {resourcev1.GroupName, true, &resourcev1.ResourceClaim{}},
	"ResourceClaimTemplate": {resourcev1.GroupName, true, &resourcev1.ResourceClaimTemplate{}},
	"ResourceSlice":         {resourcev1.GroupName, false, &resourcev1.ResourceSlice{}},
	"DeviceClass":           {resourcev1.GroupName, false, &resourcev1.DeviceClass{}},
	"DeviceTaintRule":       {resourcev1.GroupName, false, &resourcev1.DeviceTaintRule{}},
	"NodeMetrics":           {metricsv1beta1.GroupName, false, &metricsv1beta1.NodeMetrics{}},
	"PodMetrics":            {metricsv1beta1.GroupName, true, &metricsv1beta1.PodMetrics{}},
}

// newObject returns an object to decode into, or nil for a kind of no use. Custom resources reuse names such as
// Node and Service, so the group counts.
func newObject(typ metav1.TypeMeta) (object runtime.Object, namespaced bool) {
	in := func(group string) bool { return typ.APIVersion == "" || typ.GroupVersionKind().Group == group }
	if version := typ.GroupVersionKind().Version; typ.APIVersion != "" && in(resourcev1.GroupName) && version != "v1" && version != "v1beta2" && typ.Kind != "DeviceTaintRule" {
		return nil, false // claims and slices had another shape
	}
	if kind, ok := kinds[typ.Kind]; ok && in(kind.group) {
		return kind.empty.DeepCopyObject(), kind.namespaced
	}
	for _, owner := range workload.Readable() {
		if owner.Kind.Name() == typ.Kind && in(owner.Source.Resource.Group) {
			return owner.Source.Example.DeepCopyObject(), true
		}
	}
	return nil, false
}
