package main

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/reseat/reseat/test/cluster"
)

const (
	zones        = 3
	namespaces   = 100
	podsPerNode  = 30
	mostReplicas = 10
	// imageCount is how many images the apps share, and imagesPerNode how many of them a node has pulled.
	imageCount, imagesPerNode = 200, 25

	slotAnnotation = "bench.reseat/slot"
)

// The taints differ in who tolerates them.
const (
	// floorTaint is tolerated by every pod, so only the floor answers it.
	floorTaint = "bench.reseat/floor"
	// onePodTaint is tolerated by all but one of each node's pods.
	onePodTaint    = "bench.reseat/one-pod"
	wholeNodeTaint = "bench.reseat/whole-node"
)

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func nodeName(i int) string      { return fmt.Sprintf("node-%05d", i) }
func namespaceName(i int) string { return fmt.Sprintf("team-%02d", i%namespaces) }
func imageRepo(i int) string {
	return fmt.Sprintf("registry.example.com/services/service-%03d", i%imageCount)
}
func imageTag(i int) string { return imageRepo(i) + ":v1.24.3" }
func imageID(i int) string  { return imageRepo(i) + "@sha256:" + digest(imageRepo(i)) }
func nodeIP(i int) string   { return fmt.Sprintf("10.0.%d.%d", i/250, 1+i%250) }

func amounts(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

// newNode returns a node that its pods fill to between the policy's thresholds.
func newNode(i int, version string) *corev1.Node {
	name, now := nodeName(i), metav1.Now()
	room := amounts("15890m", "60Gi")
	room[corev1.ResourcePods], room[corev1.ResourceEphemeralStorage] = resource.MustParse("110"), resource.MustParse("180Gi")
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name,
			Labels: map[string]string{
				corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
				"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "amd64", corev1.LabelInstanceTypeStable: "standard-16",
				corev1.LabelTopologyRegion: "eu-1", corev1.LabelTopologyZone: fmt.Sprintf("eu-1%c", 'a'+i%zones), "example.com/pool": "general",
			},
			Annotations: map[string]string{"node.alpha.kubernetes.io/ttl": "0", "volumes.kubernetes.io/controller-managed-attach-detach": "true"},
		},
		Spec: corev1.NodeSpec{ProviderID: "example://" + digest(name)[:20]},
		Status: corev1.NodeStatus{
			Capacity: room, Allocatable: room,
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: nodeIP(i)}, {Type: corev1.NodeHostName, Address: name}},
			NodeInfo: corev1.NodeSystemInfo{
				MachineID: digest(name)[:32], SystemUUID: digest(name)[16:48], BootID: digest(name)[32:], KernelVersion: "6.12.40", OSImage: "Debian GNU/Linux 13",
				ContainerRuntimeVersion: "containerd://2.1.4", KubeletVersion: version, OperatingSystem: "linux", Architecture: "amd64",
			},
		},
	}
	for _, c := range []corev1.NodeCondition{
		{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory", Message: "kubelet has sufficient memory available"},
		{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure", Message: "kubelet has no disk pressure"},
		{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID", Message: "kubelet has sufficient PID available"},
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", Message: "kubelet is posting ready status"},
	} {
		c.LastHeartbeatTime, c.LastTransitionTime = now, now
		node.Status.Conditions = append(node.Status.Conditions, c)
	}
	for j := range imagesPerNode {
		image := (i/mostReplicas + 7*j) % imageCount
		node.Status.Images = append(node.Status.Images, corev1.ContainerImage{Names: []string{imageID(image), imageTag(image)}, SizeBytes: int64(40+image) << 20})
	}
	return node
}

// app is a Deployment. A quarter spread over zones, and a tenth keep their replicas apart.
type app struct {
	index, firstSlot, replicas int
	// intolerant apps are those that onePodTaint evicts.
	intolerant bool
	// ownRelease gives the app an image tag and a version label that no other has.
	ownRelease bool
	deployment types.UID
	replicaSet *metav1.OwnerReference
}

func (a app) name() string      { return fmt.Sprintf("app-%06d", a.index) }
func (a app) namespace() string { return namespaceName(a.index) }
func (a app) hash() string      { return digest(a.name())[:10] }

func (a app) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app.kubernetes.io/name": a.name()}}
}

func (a app) template() corev1.PodTemplateSpec {
	labels := map[string]string{"app.kubernetes.io/part-of": a.namespace(), "app.kubernetes.io/version": "1.24.3", "app.kubernetes.io/managed-by": "Helm"}
	maps.Copy(labels, a.selector().MatchLabels)
	image := imageTag(a.index)
	if a.ownRelease {
		image, labels["app.kubernetes.io/version"] = imageRepo(a.index)+":"+a.hash(), a.hash()
	}
	probe := func(path string) *corev1.Probe {
		return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("http")}}}
	}
	config := corev1.LocalObjectReference{Name: a.name()}
	spec := corev1.PodSpec{
		ServiceAccountName: "default",
		Containers: []corev1.Container{{
			Name: "app", Image: image, Args: []string{"serve", "--config=/etc/app/config.yaml"},
			Ports: []corev1.ContainerPort{{Name: "http", ContainerPort: 8080}, {Name: "metrics", ContainerPort: 9090}},
			Env: []corev1.EnvVar{
				{Name: "SERVICE_NAME", Value: a.name()}, {Name: "LOG_LEVEL", Value: "info"}, {Name: "REGION", Value: "eu-1"},
				{Name: "DATABASE_HOST", Value: "postgres." + a.namespace() + ".svc.cluster.local"},
				{Name: "OTEL_EXPORTER_OTLP_ENDPOINT", Value: "http://collector.monitoring.svc.cluster.local:4317"},
				{Name: "POD_NAME", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.name"}}},
				{Name: "DATABASE_PASSWORD", ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: config, Key: "password"}}},
			},
			Resources: corev1.ResourceRequirements{
				Requests: amounts(fmt.Sprintf("%dm", 130+10*(a.index%10)), fmt.Sprintf("%dMi", 512+64*(a.index%6))), Limits: amounts("1", "1Gi"),
			},
			LivenessProbe: probe("/healthz"), ReadinessProbe: probe("/readyz"),
			VolumeMounts:    []corev1.VolumeMount{{Name: "config", MountPath: "/etc/app", ReadOnly: true}, {Name: "tmp", MountPath: "/tmp"}},
			SecurityContext: &corev1.SecurityContext{RunAsNonRoot: new(true), ReadOnlyRootFilesystem: new(true), AllowPrivilegeEscalation: new(false)},
		}},
		Volumes: []corev1.Volume{
			{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: config}}},
			{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}},
		},
		Tolerations: []corev1.Toleration{{Key: floorTaint, Operator: corev1.TolerationOpExists}},
	}
	if !a.intolerant {
		spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: onePodTaint, Operator: corev1.TolerationOpExists})
	}
	if a.index%4 == 0 {
		spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: corev1.LabelTopologyZone, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: a.selector()},
		}
	}
	if a.index%10 == 1 {
		spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{TopologyKey: corev1.LabelHostname, LabelSelector: a.selector()}},
		}}
	}
	annotations := map[string]string{"prometheus.io/scrape": "true", "prometheus.io/port": "9090", "checksum/config": digest(a.name())}
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: annotations}, Spec: spec}
}

func (a app) newDeployment() *appsv1.Deployment {
	template := a.template()
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: a.name(), Labels: template.Labels},
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(a.replicas)), Selector: a.selector(), Template: template},
	}
}

func (a app) newReplicaSet(owner *appsv1.Deployment) *appsv1.ReplicaSet {
	template, selector := a.template(), a.selector()
	template.Labels[appsv1.DefaultDeploymentUniqueLabelKey], selector.MatchLabels[appsv1.DefaultDeploymentUniqueLabelKey] = a.hash(), a.hash()
	return &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Name: a.name() + "-" + a.hash(), Labels: template.Labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind("Deployment"))},
		},
		Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(a.replicas)), Selector: selector, Template: template},
	}
}

// newPod also adds the token volume that the ServiceAccount admission plugin would.
func (a app) newPod(slot, node int) *corev1.Pod {
	template := a.template()
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.GenerateName, pod.OwnerReferences, pod.Spec.NodeName = a.replicaSet.Name+"-", []metav1.OwnerReference{*a.replicaSet}, nodeName(node)
	pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey], pod.Annotations[slotAnnotation] = a.hash(), strconv.Itoa(slot)
	token := tokenVolume()
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: token, VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
		Sources: []corev1.VolumeProjection{
			{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token", ExpirationSeconds: new(int64(3607))}},
			{ConfigMap: &corev1.ConfigMapProjection{
				LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"}, Items: []corev1.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}},
			}},
			{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{
				{Path: "namespace", FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.namespace"}},
			}}},
		},
	}}})
	container := &pod.Spec.Containers[0]
	container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: token, MountPath: "/var/run/secrets/kubernetes.io/serviceaccount", ReadOnly: true})
	return pod
}

// markRunning fills in the status as a kubelet does.
func (a app) markRunning(pod *corev1.Pod, slot, node int) {
	cluster.PodRunning.Apply(pod)
	status := &pod.Status
	status.Conditions = append(status.Conditions, corev1.PodCondition{Type: corev1.PodReadyToStartContainers, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()})
	setAddresses(pod, slot, node)
	container, spec := &status.ContainerStatuses[0], &pod.Spec.Containers[0]
	container.ImageID, container.Started = imageID(a.index), new(true)
	container.Resources, container.AllocatedResources = &spec.Resources, spec.Resources.Requests
	for _, mount := range spec.VolumeMounts {
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMountStatus{Name: mount.Name, MountPath: mount.MountPath, ReadOnly: mount.ReadOnly})
	}
}

func tokenVolume() string { return "kube-api-access-" + rand.String(5) }

func setAddresses(pod *corev1.Pod, slot, node int) {
	status := &pod.Status
	status.HostIP, status.PodIP = nodeIP(node), fmt.Sprintf("10.%d.%d.%d", 128+slot>>16, slot>>8&255, slot&255)
	status.HostIPs, status.PodIPs = []corev1.HostIP{{IP: status.HostIP}}, []corev1.PodIP{{IP: status.PodIP}}
	status.ContainerStatuses[0].ContainerID = "containerd://" + digest(string(pod.UID))
}

// sibling copies a running pod, and changes all that differs between real replicas.
func sibling(of *corev1.Pod, slot, node int) *corev1.Pod {
	pod := of.DeepCopy()
	pod.Name = fmt.Sprintf("%s%s0%d", pod.GenerateName, rand.String(3), slot%mostReplicas) // no generated name has a 0
	pod.UID, pod.Spec.NodeName = uuid.NewUUID(), nodeName(node)
	pod.Annotations[slotAnnotation] = strconv.Itoa(slot)
	token, volumes, mounts, mounted := tokenVolume(), pod.Spec.Volumes, pod.Spec.Containers[0].VolumeMounts, pod.Status.ContainerStatuses[0].VolumeMounts
	volumes[len(volumes)-1].Name, mounts[len(mounts)-1].Name, mounted[len(mounted)-1].Name = token, token, token
	setAddresses(pod, slot, node)
	return pod
}
