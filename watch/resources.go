package watch

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/cluster"
)

// resource is a kind that the model holds.
type resource struct {
	kind       cluster.Kind
	group      string
	name       string
	namespaced bool
	// example is an empty object, to be copied.
	example runtime.Object
	// without says what is lost when the kind cannot be read. It is empty when nothing works then.
	without string
}

const (
	withoutOwners  = "the pods of such workloads are counted in place of their desired replicas, and rollouts go unseen"
	withoutVolumes = "pods with persistent volumes are not moved"
)

var resources = []resource{
	{cluster.KindNode, "", "nodes", false, &corev1.Node{}, ""},
	{cluster.KindPod, "", "pods", true, &corev1.Pod{}, ""},
	{cluster.KindNamespace, "", "namespaces", false, &corev1.Namespace{},
		"namespace selectors cannot be judged, so the pods that depend on one stay"},
	{cluster.KindService, "", "services", true, &corev1.Service{},
		"the scheduler's spreading of a Service's pods is not predicted"},
	{cluster.KindBudget, policyv1.GroupName, "poddisruptionbudgets", true, &policyv1.PodDisruptionBudget{},
		"evictions are paced by safety.maxUnavailable and by the Eviction API's own refusals"},
	{cluster.KindClaim, "", "persistentvolumeclaims", true, &corev1.PersistentVolumeClaim{}, withoutVolumes},
	{cluster.KindVolume, "", "persistentvolumes", false, &corev1.PersistentVolume{}, withoutVolumes},
	{cluster.KindStorageClass, storagev1.GroupName, "storageclasses", false, &storagev1.StorageClass{},
		"the allowed topologies of new volumes are not predicted"},
	{cluster.KindCSINode, storagev1.GroupName, "csinodes", false, &storagev1.CSINode{},
		"volume attach limits are not predicted"},
	{cluster.KindPriorityClass, schedulingv1.GroupName, "priorityclasses", false, &schedulingv1.PriorityClass{},
		"a priorityThreshold given by name protects every pod"},
	{cluster.KindDeployment, appsv1.GroupName, "deployments", true, &appsv1.Deployment{}, withoutOwners},
	{cluster.KindReplicaSet, appsv1.GroupName, "replicasets", true, &appsv1.ReplicaSet{}, withoutOwners},
	{cluster.KindStatefulSet, appsv1.GroupName, "statefulsets", true, &appsv1.StatefulSet{}, withoutOwners},
	{cluster.KindReplicationController, "", "replicationcontrollers", true, &corev1.ReplicationController{}, withoutOwners},
}

func (r resource) essential() bool { return r.without == "" }

// request starts a GET across all namespaces. The typed clients would hide a broken watch behind retries of their own.
func (r resource) request(client kubernetes.Interface) *rest.Request {
	var group rest.Interface
	switch r.group {
	case appsv1.GroupName:
		group = client.AppsV1().RESTClient()
	case policyv1.GroupName:
		group = client.PolicyV1().RESTClient()
	case schedulingv1.GroupName:
		group = client.SchedulingV1().RESTClient()
	case storagev1.GroupName:
		group = client.StorageV1().RESTClient()
	default:
		group = client.CoreV1().RESTClient()
	}
	return group.Get().UseProtobufAsDefault().Resource(r.name)
}

// rule writes an RBAC rule as a role would hold it.
func rule(group, resource, verbs string) string {
	return fmt.Sprintf("{apiGroups: [%q], resources: [%s], verbs: [%s]}", group, resource, verbs)
}
