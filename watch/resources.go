package watch

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/trim"
	"github.com/reseat/reseat/internal/workload"
)

// resource is a kind that the model holds.
type resource struct {
	kind cluster.Kind
	api  schema.GroupVersionResource
	// example is an empty object, to be copied.
	example runtime.Object
	// without says what is lost when the kind cannot be read. It is empty when nothing works then.
	without string
}

const (
	withoutOwners  = "the pods of such workloads are counted in place of their desired replicas, and their rollouts and evict annotations go unseen"
	withoutVolumes = "pods with persistent volumes are not moved"
)

var resources = append([]resource{
	{cluster.KindNode, corev1.SchemeGroupVersion.WithResource("nodes"), &corev1.Node{}, ""},
	{cluster.KindPod, corev1.SchemeGroupVersion.WithResource("pods"), &corev1.Pod{}, ""},
	{cluster.KindNamespace, corev1.SchemeGroupVersion.WithResource("namespaces"), &corev1.Namespace{},
		"namespace selectors cannot be judged, so the pods that depend on one stay; the evict annotation on a namespace protects no pod"},
	{cluster.KindService, corev1.SchemeGroupVersion.WithResource("services"), &corev1.Service{},
		"the scheduler's spreading of a Service's pods is not predicted"},
	{cluster.KindBudget, policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"), &policyv1.PodDisruptionBudget{},
		"evictions are paced by safety.maxUnavailable and by the Eviction API's own refusals"},
	{cluster.KindClaim, corev1.SchemeGroupVersion.WithResource("persistentvolumeclaims"), &corev1.PersistentVolumeClaim{}, withoutVolumes},
	{cluster.KindVolume, corev1.SchemeGroupVersion.WithResource("persistentvolumes"), &corev1.PersistentVolume{}, withoutVolumes},
	{cluster.KindStorageClass, storagev1.SchemeGroupVersion.WithResource("storageclasses"), &storagev1.StorageClass{},
		"the allowed topologies of new volumes are not predicted"},
	{cluster.KindCSINode, storagev1.SchemeGroupVersion.WithResource("csinodes"), &storagev1.CSINode{},
		"volume attach limits are not predicted"},
	{cluster.KindPriorityClass, schedulingv1.SchemeGroupVersion.WithResource("priorityclasses"), &schedulingv1.PriorityClass{},
		"a priorityThreshold given by name protects every pod"},
	{cluster.KindDaemonSet, appsv1.SchemeGroupVersion.WithResource("daemonsets"), &appsv1.DaemonSet{},
		"the evict annotation on a DaemonSet protects no pod"},
	{cluster.KindJob, batchv1.SchemeGroupVersion.WithResource("jobs"), &batchv1.Job{},
		"the evict annotation on a Job or its CronJob protects no pod"},
	{cluster.KindCronJob, batchv1.SchemeGroupVersion.WithResource("cronjobs"), &batchv1.CronJob{},
		"the evict annotation on a CronJob protects no pod"},
}, owners()...)

func owners() (all []resource) {
	for _, adapter := range workload.Readable() {
		if !adapter.Source.Custom {
			all = append(all, ownerResource(adapter))
		}
	}
	return all
}

func ownerResource(adapter *workload.Adapter) resource {
	r := resource{adapter.Kind, adapter.Source.Resource, adapter.Source.Example, withoutOwners}
	if adapter.Source.Custom {
		r.without = "their replicas, rollouts and groups are inferred from pods and ReplicaSets, and their evict annotations go unseen"
	}
	return r
}

// absent reports whether an error says that the server lacks the kind, as it may a custom resource or one about devices.
func (r resource) absent(err error) bool {
	return (r.kind.Group() != "" || r.group() == resourcev1.GroupName) && apierrors.IsNotFound(err)
}

func (r resource) group() string { return r.api.Group }
func (r resource) name() string  { return r.api.Resource }

func (r resource) essential() bool { return r.without == "" }

// request starts a GET across all namespaces.
func (r resource) request(client kubernetes.Interface) *rest.Request {
	request := client.CoreV1().RESTClient().Get().UseProtobufAsDefault()
	if r.group() != "" {
		request = request.AbsPath("apis", r.group(), r.api.Version)
	}
	return request.Resource(r.name())
}

// decoder cuts nothing out of a kind that an expression reads.
func (r resource) decoder(evaluator *trim.Evaluator) *itemDecoder {
	decoder := newItemDecoder(r.example)
	if len(evaluator.About(r.kind)) > 0 {
		decoder.pruner = nil
	}
	return decoder
}

func (r resource) watcher(client kubernetes.Interface, evaluator *trim.Evaluator) watchFunc {
	return func(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
		return watchOnce(ctx, r.request(client), r.decoder(evaluator), options)
	}
}

// rule writes an RBAC rule as a role would hold it.
func rule(group, resource, verbs string) string {
	return fmt.Sprintf("{apiGroups: [%q], resources: [%s], verbs: [%s]}", group, resource, verbs)
}
