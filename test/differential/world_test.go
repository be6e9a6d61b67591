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

// world is one random cluster, and its objects as the API server returned them.
type world struct {
	dice
	t       *testing.T
	client  kubernetes.Interface
	profile profile
	objects []runtime.Object
	nodes   []string
	// owners holds the controllers that exist, by namespace and name.
	owners map[string]*metav1.OwnerReference
	serial int
}

type creator[T any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
}

func create[T runtime.Object](w *world, client creator[T], object T) T {
	w.t.Helper()
	created, err := client.Create(w.t.Context(), object, metav1.CreateOptions{})
	must(w.t, err)
	return created
}

func add[T runtime.Object](w *world, client creator[T], object T) T {
	w.t.Helper()
	created := create(w, client, object)
	w.objects = append(w.objects, created)
	return created
}

func (w *world) populate(version string) {
	for i := range 8 + w.IntN(9) {
		w.addNode(fmt.Sprintf("n%d", i), version)
	}
	for _, namespace := range namespaces {
		for _, app := range some(w.dice, 40, apps...) {
			add(w, w.client.CoreV1().Services(namespace), &corev1.Service{
				ObjectMeta: metav1.ObjectMeta{Name: app},
				Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: map[string]string{"app": app}},
			})
		}
	}
	for _, claim := range claims {
		w.addVolume(namespaces[0], claim)
	}
	for range 2 * len(w.nodes) {
		w.addResident()
	}
}

func (w *world) addNode(name, version string) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{diskKey: pick(w.dice, disks...)}}}
	if w.percent(95) {
		node.Labels[hostKey] = name
	}
	if w.percent(88) {
		node.Labels[zoneKey] = pick(w.dice, zones...)
	}
	if w.percent(80) {
		node.Labels[rackKey] = pick(w.dice, "1", "2", "3", "4")
	}
	node.Spec.Unschedulable = w.percent(12)
	for _, key := range some(w.dice, 18, taintKeys...) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Value: pick(w.dice, "1", "2"), Effect: pick(w.dice, effects...)})
	}
	node.Status.Allocatable = corev1.ResourceList{
		corev1.ResourceCPU:              w.amount("2", "4", "7500m", "16"),
		corev1.ResourceMemory:           w.amount("4Gi", "8Gi", "15000Mi", "32Gi"),
		corev1.ResourceEphemeralStorage: w.amount("10Gi", "40Gi"),
		corev1.ResourcePods:             w.amount("4", "12", "110", "110"),
	}
	if w.percent(50) {
		node.Status.Allocatable[gpu] = w.amount("1", "4")
	}
	node.Status.Capacity, node.Status.Images = node.Status.Allocatable, some(w.dice, 40, images...)
	node.Status.NodeInfo.KubeletVersion = version
	add(w, w.client.CoreV1().Nodes(), node)
	w.nodes = append(w.nodes, name)
	if w.percent(70) {
		add(w, w.client.StorageV1().CSINodes(), &storagev1.CSINode{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{
				{Name: driver, NodeID: name, Allocatable: &storagev1.VolumeNodeResources{Count: new(1 + w.Int32N(2))}},
			}},
		})
	}
}

func (w *world) amount(choices ...string) resource.Quantity {
	return resource.MustParse(pick(w.dice, choices...))
}

// addVolume binds the claim itself, since no controller runs.
func (w *world) addVolume(namespace, name string) {
	size := corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	modes := []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
	volume := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: size, AccessModes: modes, ClaimRef: &corev1.ObjectReference{Namespace: namespace, Name: name},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: driver, VolumeHandle: name}},
		},
	}
	switch w.IntN(4) {
	case 0:
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{
			{MatchExpressions: []corev1.NodeSelectorRequirement{w.nodeRequirement()}},
		}}}
	case 1:
		volume.Labels = map[string]string{pick(w.dice, zoneKey, corev1.LabelFailureDomainBetaZone): pick(w.dice, "a", "b", "b__c")}
	}
	add(w, w.client.CoreV1().PersistentVolumes(), volume)
	add(w, w.client.CoreV1().PersistentVolumeClaims(namespace), &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"pv.kubernetes.io/bind-completed": "yes"}},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: name, AccessModes: modes, Resources: corev1.VolumeResourceRequirements{Requests: size}},
	})
}

// addResident puts a pod on any node, fit or not. With no kubelet, a deleted one stays terminating.
func (w *world) addResident() {
	pod := w.newPod()
	pod.Spec.NodeName = pick(w.dice, w.nodes...)
	pods := w.client.CoreV1().Pods(pod.Namespace)
	pod = create(w, pods, pod)
	var err error
	switch {
	case w.percent(15):
		must(w.t, pods.Delete(w.t.Context(), pod.Name, metav1.DeleteOptions{}))
		pod, err = pods.Get(w.t.Context(), pod.Name, metav1.GetOptions{})
	case w.percent(8):
		pod.Status.Phase = pick(w.dice, corev1.PodSucceeded, corev1.PodFailed)
		pod, err = pods.UpdateStatus(w.t.Context(), pod, metav1.UpdateOptions{})
	}
	must(w.t, err)
	w.objects = append(w.objects, pod)
}

// own gives the pod a controller that selects its own pods and no others, as Kubernetes asks of controllers.
func (w *world) own(pod *corev1.Pod) {
	name := pod.Labels["app"] + "-" + pod.Labels[revision]
	pod.Labels["owner"] = name
	key := pod.Namespace + "/" + name
	if w.owners[key] == nil {
		meta, selector := metav1.ObjectMeta{Name: name}, &metav1.LabelSelector{MatchLabels: map[string]string{"owner": name}}
		template := corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}},
		}
		if w.percent(70) {
			set := add(w, w.client.AppsV1().ReplicaSets(pod.Namespace),
				&appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Selector: selector, Template: template}})
			w.owners[key] = metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))
		} else {
			set := add(w, w.client.AppsV1().StatefulSets(pod.Namespace),
				&appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Selector: selector, Template: template}})
			w.owners[key] = metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))
		}
	}
	pod.OwnerReferences = []metav1.OwnerReference{*w.owners[key]}
}
