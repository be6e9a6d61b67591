package controller

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// shape is a healthy cluster with 30 pods a node, whose Deployments each have an image, labels and requests of their own.
// A quarter spread over zones, and a tenth keep their replicas apart.
type shape struct {
	name     string
	nodes    int
	replicas func(app int) int
	// detailed gives the objects what a kubelet and Helm would: five conditions and six labels a pod, and nine labels and 50 image names a node.
	// Without it a pod has one condition and three labels, and a node two labels.
	detailed bool
}

// mostlyOne gives nine apps in ten one replica.
func mostlyOne(app int) int {
	if app%10 == 0 {
		return 3
	}
	return 1
}

func longAgo() metav1.Time { return metav1.NewTime(time.Now().Add(-time.Hour)) }

// writeLists returns a file for each resource.
func (s shape) writeLists(b *testing.B) map[string]string {
	files := map[string]string{}
	create := func(resource string) *listFile {
		files[resource] = filepath.Join(b.TempDir(), resource)
		return newListFile(b, files[resource])
	}
	nodes, pods, deployments, replicaSets := create("nodes"), create("pods"), create("deployments"), create("replicasets")
	for i := range s.nodes {
		nodes.add(s.node(i))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for app, slot := 0, 0; slot < 30*s.nodes; app++ {
		name, hash, replicas := fmt.Sprint("app", app), fmt.Sprintf("%010x", random.Int64N(1<<40)), int32(s.replicas(app))
		meta := metav1.ObjectMeta{Namespace: fmt.Sprint("ns", app%100), Name: name, UID: uuid.NewUUID(), CreationTimestamp: longAgo()}
		template := s.template(name, hash, random)
		deployments.add(&appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: &replicas, Template: template}})
		meta = childOf(meta, "Deployment", hash)
		replicaSets.add(&appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: &replicas, Template: template}})
		for range replicas {
			pod := &corev1.Pod{ObjectMeta: childOf(meta, "ReplicaSet", fmt.Sprintf("%05x", slot)), Spec: template.Spec, Status: s.running()}
			pod.Labels, pod.Spec.NodeName = template.Labels, fmt.Sprintf("n%05d", slot%s.nodes)
			pods.add(pod)
			slot++
		}
	}
	for _, list := range []*listFile{nodes, pods, deployments, replicaSets} {
		list.close()
	}
	return files
}

func childOf(owner metav1.ObjectMeta, kind, suffix string) metav1.ObjectMeta {
	child := owner
	child.Name, child.UID = owner.Name+"-"+suffix, uuid.NewUUID()
	child.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(&owner, appsv1.SchemeGroupVersion.WithKind(kind))}
	return child
}

func (s shape) node(i int) *corev1.Node {
	name := fmt.Sprintf("n%05d", i)
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, CreationTimestamp: longAgo(), Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: fmt.Sprint("zone-", i%3)},
		},
		Status: corev1.NodeStatus{Allocatable: corev1.ResourceList{"cpu": resource.MustParse("16"), "memory": resource.MustParse("64Gi"), "pods": resource.MustParse("110")}},
	}
	if s.detailed {
		for j := range 7 {
			node.Labels[fmt.Sprint("example.com/label-", j)] = "general"
		}
		for j := range 25 {
			image := fmt.Sprint("registry.example/base", (i+7*j)%200)
			node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{image + ":1", fmt.Sprintf("%s@sha256:%064d", image, 0)}, SizeBytes: 1 << 26})
		}
	}
	return node
}

func (s shape) template(app, hash string, random *rand.Rand) corev1.PodTemplateSpec {
	var t corev1.PodTemplateSpec
	t.Labels = map[string]string{"app": app, appsv1.DefaultDeploymentUniqueLabelKey: hash, "app.kubernetes.io/version": "1." + app[3:]}
	if s.detailed {
		t.Labels["app.kubernetes.io/instance"], t.Labels["app.kubernetes.io/managed-by"], t.Labels["app.kubernetes.io/part-of"] = app, "Helm", "storefront"
	}
	t.Spec.Containers = []corev1.Container{{
		Name: "main", Image: "registry.example/" + app + ":1." + app[3:],
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			"cpu": *resource.NewMilliQuantity(50+random.Int64N(350), resource.DecimalSI), "memory": *resource.NewQuantity((64+random.Int64N(1436))<<20, resource.BinarySI),
		}},
	}}
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		t.Spec.Tolerations = append(t.Spec.Tolerations,
			corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300))})
	}
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
	switch draw := random.Float64(); {
	case draw < 0.25:
		t.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selector},
		}
	case draw > 0.9:
		t.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: selector}},
		}}
	}
	return t
}

func (s shape) running() corev1.PodStatus {
	status := corev1.PodStatus{Phase: corev1.PodRunning, StartTime: new(longAgo()), QOSClass: corev1.PodQOSBurstable}
	conditions := []corev1.PodConditionType{corev1.PodReady}
	if s.detailed {
		conditions = append(conditions, corev1.PodScheduled, corev1.PodInitialized, corev1.PodReadyToStartContainers, corev1.ContainersReady)
	}
	for _, condition := range conditions {
		status.Conditions = append(status.Conditions, corev1.PodCondition{Type: condition, Status: corev1.ConditionTrue, LastTransitionTime: longAgo()})
	}
	return status
}

// listFile writes a list in protobuf, item by item.
type listFile struct {
	b    *testing.B
	file *os.File
	out  *bufio.Writer
	size int
}

// listHeader is the magic bytes, the tag of the envelope's body, and room for its length as a padded varint.
const listHeader = "k8s\x00\x12\x80\x80\x80\x80\x00"

func newListFile(b *testing.B, name string) *listFile {
	file, err := os.Create(name)
	if err != nil {
		b.Fatal(err)
	}
	l := &listFile{b: b, file: file, out: bufio.NewWriter(file)}
	_, _ = l.out.WriteString(listHeader) // Flush returns any error
	l.field(1, &metav1.ListMeta{ResourceVersion: "1"})
	return l
}

type message interface{ Marshal() ([]byte, error) }

func (l *listFile) add(item message) { l.field(2, item) }

func (l *listFile) field(number protowire.Number, value message) {
	encoded, err := value.Marshal()
	if err != nil {
		l.b.Fatal(err)
	}
	written, _ := l.out.Write(protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), encoded))
	l.size += written
}

func (l *listFile) close() {
	header := []byte(listHeader)
	for i := range 5 {
		header[len(header)-5+i] |= byte(l.size>>(7*i)) & 0x7f
	}
	err := l.out.Flush()
	if err == nil {
		_, err = l.file.WriteAt(header, 0)
	}
	if closeErr := l.file.Close(); err != nil || closeErr != nil {
		l.b.Fatal(err, closeErr)
	}
}
