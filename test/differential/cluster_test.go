package differential

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
)

const (
	zoneKey  = corev1.LabelTopologyZone
	hostKey  = corev1.LabelHostname
	rackKey  = "example.com/rack"
	diskKey  = "example.com/disk"
	gpu      = corev1.ResourceName("example.com/gpu")
	driver   = "disk.example.com"
	sandbox  = "sandbox"
	revision = "pod-template-hash"
)

var (
	namespaces = []string{"red", "green", "blue"}
	teams      = map[string]string{"red": "warm", "green": "cold", "blue": "cold"}
	apps       = []string{"web", "api", "db"}
	revisions  = []string{"r1", "r2"}
	zones      = []string{"a", "b", "c"}
	disks      = []string{"ssd", "hdd"}
	claims     = []string{"c0", "c1", "c2", "c3", "c4", "c5"}
	taintKeys  = []string{"example.com/x", "example.com/y"}
	effects    = []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule}
	images     = []corev1.ContainerImage{
		{Names: []string{"small:1"}, SizeBytes: 90 << 20},
		{Names: []string{"plain:latest"}, SizeBytes: 700 << 20},
		{Names: []string{"example.com:5000/large:2"}, SizeBytes: 1900 << 20},
	}
)

type dice struct{ *rand.Rand }

func (d dice) percent(p int) bool { return d.IntN(100) < p }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

// some returns a random part of a list, in which each item has the given chance.
func some[T any](d dice, percent int, from ...T) []T {
	return slices.DeleteFunc(slices.Clone(from), func(T) bool { return !d.percent(percent) })
}

// randomCluster is one generated cluster, and its objects as the API server returned them.
type randomCluster struct {
	dice
	t       *testing.T
	client  kubernetes.Interface
	profile profile
	objects []runtime.Object
	nodes   []string
	// owners holds the controllers that exist, by namespace and name.
	owners map[string]*metav1.OwnerReference
	serial int
	// oldScheduler leaves out sidecars, and pods that request nothing.
	oldScheduler bool
}

type creator[T any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
}

func create[T runtime.Object](rc *randomCluster, client creator[T], object T) T {
	rc.t.Helper()
	created, err := client.Create(rc.t.Context(), object, metav1.CreateOptions{})
	must(rc.t, err)
	return created
}

func add[T runtime.Object](rc *randomCluster, client creator[T], object T) T {
	rc.t.Helper()
	created := create(rc, client, object)
	rc.objects = append(rc.objects, created)
	return created
}

func (rc *randomCluster) populate(version string) {
	for i := range 8 + rc.IntN(9) {
		rc.addNode(fmt.Sprintf("n%d", i), version)
	}
	for _, namespace := range namespaces {
		for _, app := range some(rc.dice, 40, apps...) {
			add(rc, rc.client.CoreV1().Services(namespace), &corev1.Service{
				ObjectMeta: metav1.ObjectMeta{Name: app},
				Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: map[string]string{"app": app}},
			})
		}
	}
	for _, claim := range claims {
		rc.addVolume(namespaces[0], claim)
	}
	for range 2 * len(rc.nodes) {
		rc.addResident()
	}
}

func (rc *randomCluster) addNode(name, version string) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{diskKey: pick(rc.dice, disks...)}}}
	if rc.percent(95) {
		node.Labels[hostKey] = name
	}
	if rc.percent(88) {
		node.Labels[zoneKey] = pick(rc.dice, zones...)
	}
	if rc.percent(80) {
		node.Labels[rackKey] = pick(rc.dice, "1", "2", "3", "4")
	}
	node.Spec.Unschedulable = rc.percent(12)
	for _, key := range some(rc.dice, 18, taintKeys...) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: pick(rc.dice, "1", "2"), Effect: pick(rc.dice, effects...)})
	}
	node.Status.Allocatable = corev1.ResourceList{
		corev1.ResourceCPU:              rc.amount("2", "4", "7500m", "16"),
		corev1.ResourceMemory:           rc.amount("4Gi", "8Gi", "15000Mi", "32Gi"),
		corev1.ResourceEphemeralStorage: rc.amount("10Gi", "40Gi"),
		corev1.ResourcePods:             rc.amount("4", "12", "110", "110"),
	}
	if rc.percent(50) {
		node.Status.Allocatable[gpu] = rc.amount("1", "4")
	}
	node.Status.Capacity, node.Status.Images = node.Status.Allocatable, some(rc.dice, 40, images...)
	node.Status.NodeInfo.KubeletVersion = version
	add(rc, rc.client.CoreV1().Nodes(), node)
	rc.nodes = append(rc.nodes, name)
	if rc.percent(70) {
		add(rc, rc.client.StorageV1().CSINodes(), &storagev1.CSINode{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{
				{Name: driver, NodeID: name, Allocatable: &storagev1.VolumeNodeResources{Count: new(1 + rc.Int32N(2))}},
			}},
		})
	}
}

func (rc *randomCluster) amount(choices ...string) resource.Quantity {
	return resource.MustParse(pick(rc.dice, choices...))
}

// addVolume binds the claim itself, since no controller runs.
func (rc *randomCluster) addVolume(namespace, name string) {
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, ClaimRef: &corev1.ObjectReference{Namespace: namespace, Name: name},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: name}},
		},
	}
	switch rc.IntN(4) {
	case 0:
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{
			{MatchExpressions: []corev1.NodeSelectorRequirement{rc.nodeRequirement()}},
		}}}
	case 1:
		volume.Labels = map[string]string{pick(rc.dice, zoneKey, corev1.LabelFailureDomainBetaZone): pick(rc.dice, "a", "b", "b__c")}
	}
	add(rc, rc.client.CoreV1().PersistentVolumes(), volume)
	add(rc, rc.client.CoreV1().PersistentVolumeClaims(namespace), &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}},
	})
}

// addResident puts a pod on any node, fit or not. With no kubelet, a deleted one stays terminating.
func (rc *randomCluster) addResident() {
	pod := rc.newPod()
	pod.Spec.NodeName = pick(rc.dice, rc.nodes...)
	pods := rc.client.CoreV1().Pods(pod.Namespace)
	pod = create(rc, pods, pod)
	var err error
	switch {
	case rc.percent(15):
		must(rc.t, pods.Delete(rc.t.Context(), pod.Name, metav1.DeleteOptions{}))
		pod, err = pods.Get(rc.t.Context(), pod.Name, metav1.GetOptions{})
	case rc.percent(8):
		pod.Status.Phase = pick(rc.dice, corev1.PodSucceeded, corev1.PodFailed)
		pod, err = pods.UpdateStatus(rc.t.Context(), pod, metav1.UpdateOptions{})
	}
	must(rc.t, err)
	rc.objects = append(rc.objects, pod)
}

// own gives the pod a controller that selects its own pods and no others, as Kubernetes asks of controllers.
func (rc *randomCluster) own(pod *corev1.Pod) {
	name := pod.Labels["app"] + "-" + pod.Labels[revision]
	pod.Labels["owner"] = name
	key := pod.Namespace + "/" + name
	if rc.owners[key] == nil {
		meta, selector := metav1.ObjectMeta{Name: name}, &metav1.LabelSelector{MatchLabels: map[string]string{"owner": name}}
		template := corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
		}
		if rc.percent(70) {
			set := add(rc, rc.client.AppsV1().ReplicaSets(pod.Namespace),
				&appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Selector: selector, Template: template}})
			rc.owners[key] = metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))
		} else {
			set := add(rc, rc.client.AppsV1().StatefulSets(pod.Namespace),
				&appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Selector: selector, Template: template}})
			rc.owners[key] = metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))
		}
	}
	pod.OwnerReferences = []metav1.OwnerReference{*rc.owners[key]}
}
