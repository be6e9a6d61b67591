package cluster

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/reseat/reseat/internal/yesno"
)

// Template is what replicas have in common. Equal templates are one pointer.
// A cluster of lone replicas has one for each pod, so a field that is rarely set, or seldom differs, belongs in Traits.
type Template struct {
	*Traits
	*Rules
	Labels *Labels
	// Workload is the Deployment behind a ReplicaSet, else the controlling owner, else the pod itself.
	Workload Ref
	// Owners has the controlling owner first.
	Owners []OwnerRef
	// Revision changes when the workload's pod template does.
	Revision string
	Marks    Marks
	Priority int32

	Requests Resources
	// ScoredCPU and ScoredMemory count a missing request as the scheduler's scores do.
	ScoredCPU, ScoredMemory int64
	Images                  []string
	devices                 *podDevices
}

// Traits is the part of a Template that many workloads have in common. Equal traits are one pointer.
type Traits struct {
	Namespace string
	// Annotations has only those whose values a check reads.
	Annotations map[string]string
	QoS         corev1.PodQOSClass
	Scheduler   string
	InitImages  []string
	Ports       []Port

	Claims    []string
	Ephemeral []EphemeralVolume
	// LocalVolume describes the first emptyDir or hostPath volume that is not annotated as safe to lose, if there is one.
	LocalVolume string

	// nodeRules is the Rules of a template that asks nothing of its neighbours.
	nodeRules Rules
}

// EmptyTemplate stands for pods of which only the workload is known.
func EmptyTemplate(workload Ref) *Template {
	return &Template{Traits: &Traits{Namespace: workload.Namespace}, Rules: &Rules{}, Workload: workload}
}

// Identify finds the workload behind a pod's controller, and the revision that its labels name, if any.
// Equal pods share a template, so one process must always pass the same.
type Identify func(controller Ref, podLabels labels.Labels) (workload Ref, revision string)

// OwnerRef is an owner reference.
type OwnerRef struct {
	Kind Kind
	Name string
	UID  types.UID
}

// Port is a host port. An empty IP stands for every address.
type Port struct {
	IP       string
	Protocol corev1.Protocol
	Number   int32
}

// EphemeralVolume is a volume that is provisioned anew for each pod.
type EphemeralVolume struct {
	Name string
	// Class is empty for the default storage class.
	Class string
}

// Marks is a set of yes-or-no facts about a template.
type Marks uint32

// The marks, most of them annotations.
const (
	MarkEvict Marks = 1 << iota
	MarkNeverEvict
	MarkPreferNoEviction
	MarkRequestEvictOnly
	MarkEvictionInProgress
	MarkDoNotDisrupt
	MarkNotSafeToEvict
	MarkStatic
	MarkDaemon
	MarkGated
	MarkResourceClaims
	// MarkNoRestart is a restartPolicy of Never or OnFailure.
	MarkNoRestart
	MarkDetached
	// MarkDisk is a block device that the pod names without a claim.
	MarkDisk
	// MarkSteerGate is Reseat's own scheduling gate. MarkGated is set with it.
	MarkSteerGate
	// MarkNoController is set when the pod has owners, and none is its controller.
	MarkNoController
	// MarkNeverPreempts is a preemptionPolicy of Never.
	MarkNeverPreempts
	// featureMarks is the number of bits above. The rest hold the Features that the pod needs.
	featureMarks = iota
)

// The annotations that marks come from.
const (
	AnnotationEvict              = "descheduler.alpha.kubernetes.io/evict"
	AnnotationPreferNoEviction   = "descheduler.alpha.kubernetes.io/prefer-no-eviction"
	AnnotationRequestEvictOnly   = "descheduler.alpha.kubernetes.io/request-evict-only"
	AnnotationEvictionInProgress = "descheduler.alpha.kubernetes.io/eviction-in-progress"
	AnnotationDoNotDisrupt       = "karpenter.sh/do-not-disrupt"
	AnnotationSafeToEvict        = "cluster-autoscaler.kubernetes.io/safe-to-evict"
	AnnotationStrimziRoll        = "strimzi.io/manual-rolling-update"
	annotationConfigSource       = "kubernetes.io/config.source"
)

// SteerGate keeps a new pod from the scheduler until Reseat has nominated its node.
const SteerGate = "reseat/steer"

// The annotations that describe a gang.
const (
	AnnotationVolcanoGroup     = "scheduling.k8s.io/group-name"
	AnnotationVolcanoOwnGroup  = "scheduling.volcano.sh/group-name"
	AnnotationVolcanoMinMember = "scheduling.volcano.sh/group-min-member"
	AnnotationKueueGroupSize   = "kueue.x-k8s.io/pod-group-total-count"
)

// Has reports whether any of the given marks is set.
func (m Marks) Has(marks Marks) bool { return m&marks != 0 }

// NodeBound reports whether the pods belong to their node, as DaemonSet and static pods do.
func (t *Template) NodeBound() bool { return t.Marks.Has(MarkDaemon | MarkStatic) }

// Controlled reports whether a controller owns the pods, and so may replace them.
func (t *Template) Controlled() bool { return len(t.Owners) > 0 && !t.Marks.Has(MarkNoController) }

// Controller is the UID of the controlling owner, if there is one.
func (t *Template) Controller() types.UID {
	if len(t.Owners) == 0 {
		return ""
	}
	return t.Owners[0].UID
}

// OwnedBy reports whether an owner, or the workload behind it, has one of the kinds, in any API group. Policies name kinds so.
func (t *Template) OwnedBy(kinds ...Kind) bool {
	for _, kind := range kinds {
		for _, owner := range t.Owners {
			if owner.Kind.Name() == string(kind) || t.Workload.Kind.Name() == string(kind) {
				return true
			}
		}
	}
	return false
}

var scoringDefaults = corev1.ResourceList{
	corev1.ResourceCPU:    resource.MustParse("100m"),
	corev1.ResourceMemory: resource.MustParse("200Mi"),
}

// requestsOf spares the commonest pod the maps of Kubernetes' own sums.
func requestsOf(in *corev1.Pod) (requests, scored Resources) {
	if spec := &in.Spec; len(spec.Containers) == 1 && len(spec.InitContainers) == 0 && spec.Resources == nil && spec.Overhead == nil {
		if requests = newResources(spec.Containers[0].Resources.Requests); requests.CPU > 0 && requests.Memory > 0 {
			return requests, requests
		}
	}
	return newResources(resourcehelper.PodRequests(in, resourcehelper.PodResourcesOptions{})),
		newResources(resourcehelper.PodRequests(in, resourcehelper.PodResourcesOptions{NonMissingContainerRequests: scoringDefaultsFor(in)}))
}

// newTemplate builds a template from a pod that setSharedPart has trimmed.
func newTemplate(in *corev1.Pod, traits *Traits, marks Marks, specHash uint64, identify Identify) *Template {
	requests, scored := requestsOf(in)
	t := &Template{
		Traits:    traits,
		Labels:    NewLabels(in.Labels),
		Marks:     marks,
		Requests:  requests,
		ScoredCPU: scored.CPU, ScoredMemory: scored.Memory,
		Images: make([]string, len(in.Spec.Containers)),
	}
	t.Rules = t.nodeRules.withNeighbours(in)
	t.Requests.Pods = 1
	t.devices = newPodDevices(in, &t.Requests)
	if in.Spec.Priority != nil {
		t.Priority = *in.Spec.Priority
	}
	t.setOwners(in)
	for i := range in.Spec.Containers {
		t.Images[i] = in.Spec.Containers[i].Image
	}
	t.joinStrings()
	if t.Workload, t.Revision = identify(t.Workload, t.Labels); t.Revision == "" {
		t.Revision = strconv.FormatUint(specHash, 36)
	}
	if marks.Has(MarkDetached) {
		t.Revision = t.Labels.Get(LabelDetached)
	}
	return t
}

// joinStrings puts the texts that are the template's own in one allocation.
func (t *Template) joinStrings() {
	texts := make([]*string, 0, 8)
	if t.Labels != nil {
		texts = append(texts, &t.Labels.values)
	}
	for i := range t.Owners {
		texts = append(texts, &t.Owners[i].Name, (*string)(&t.Owners[i].UID))
	}
	for i := range t.Images {
		texts = append(texts, &t.Images[i])
	}
	if joined(texts...); len(t.Owners) > 0 {
		t.Workload.Name = t.Owners[0].Name
	}
}

// newTraits takes a pod that traitsOf has trimmed.
func newTraits(in *corev1.Pod) *Traits {
	t := &Traits{
		Namespace:   intern(in.Namespace),
		Annotations: internLabels(in.Annotations),
		QoS:         intern(in.Status.QOSClass),
		Scheduler:   intern(in.Spec.SchedulerName),
		nodeRules:   newNodeRules(in),
	}
	for i := range in.Spec.Containers {
		t.addPorts(&in.Spec.Containers[i])
	}
	for i := range in.Spec.InitContainers {
		container := &in.Spec.InitContainers[i]
		t.InitImages = append(t.InitImages, intern(container.Image))
		if container.RestartPolicy != nil && *container.RestartPolicy == corev1.ContainerRestartPolicyAlways {
			t.addPorts(container)
		}
	}
	for i := range in.Spec.Volumes {
		t.addVolume(&in.Spec.Volumes[i])
	}
	return t
}

func (t *Template) setOwners(in *corev1.Pod) {
	t.Workload = Ref{KindPod, t.Namespace, in.Name}
	controller := metav1.GetControllerOfNoCopy(in)
	for _, owner := range in.OwnerReferences {
		t.Owners = append(t.Owners, OwnerRef{intern(OwnerKind(owner.APIVersion, owner.Kind)), owner.Name, owner.UID})
		if last := len(t.Owners) - 1; controller != nil && owner.Name == controller.Name && owner.Kind == controller.Kind {
			t.Owners[0], t.Owners[last] = t.Owners[last], t.Owners[0]
		}
	}
	if len(t.Owners) > 0 {
		t.Workload.Kind, t.Workload.Name = t.Owners[0].Kind, t.Owners[0].Name
	}
}

func (t *Traits) addPorts(container *corev1.Container) {
	for _, p := range container.Ports {
		port := Port{p.HostIP, intern(p.Protocol), p.HostPort}
		if port.IP == "0.0.0.0" {
			port.IP = ""
		}
		if port.Protocol == "" {
			port.Protocol = corev1.ProtocolTCP
		}
		t.Ports = append(t.Ports, port)
	}
}

func (t *Traits) addVolume(volume *corev1.Volume) {
	switch {
	case volume.PersistentVolumeClaim != nil:
		t.Claims = append(t.Claims, volume.PersistentVolumeClaim.ClaimName)
	case volume.Ephemeral != nil:
		ephemeral := EphemeralVolume{Name: volume.Name}
		if claim := volume.Ephemeral.VolumeClaimTemplate; claim != nil && claim.Spec.StorageClassName != nil {
			ephemeral.Class = *claim.Spec.StorageClassName
		}
		t.Ephemeral = append(t.Ephemeral, ephemeral)
	case t.LocalVolume != "", t.mayLose(volume.Name):
	case volume.EmptyDir != nil:
		t.LocalVolume = intern("emptyDir volume " + volume.Name)
	case volume.HostPath != nil:
		t.LocalVolume = intern("hostPath volume " + volume.Name)
	}
}

func marksOf(in *corev1.Pod) Marks {
	marks := Marks(neededFeatures(in)) << featureMarks
	set := func(mark Marks, is bool) {
		if is {
			marks |= mark
		}
	}
	for key, value := range in.Annotations {
		marks |= annotationMark(key, value)
	}
	for i := range in.OwnerReferences {
		set(MarkDaemon, Kind(in.OwnerReferences[i].Kind) == KindDaemonSet)
	}
	for i := range in.Spec.Volumes {
		set(MarkDisk, mountsDisk(&in.Spec.Volumes[i]))
	}
	set(MarkDetached, IsDetached(&in.ObjectMeta))
	set(MarkGated, len(in.Spec.SchedulingGates) > 0)
	set(MarkSteerGate, slices.Contains(in.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: SteerGate}))
	set(MarkResourceClaims, len(in.Spec.ResourceClaims) > 0)
	set(MarkNoController, len(in.OwnerReferences) > 0 && metav1.GetControllerOfNoCopy(in) == nil)
	set(MarkNeverPreempts, in.Spec.PreemptionPolicy != nil && *in.Spec.PreemptionPolicy == corev1.PreemptNever)
	set(MarkNoRestart, in.Spec.RestartPolicy == corev1.RestartPolicyNever || in.Spec.RestartPolicy == corev1.RestartPolicyOnFailure)
	return marks
}

func annotationMark(key, value string) Marks {
	switch {
	case key == AnnotationEvict && !allowsEviction(value):
		return MarkNeverEvict
	case key == AnnotationEvict:
		return MarkEvict
	case key == AnnotationPreferNoEviction:
		return MarkPreferNoEviction
	case key == AnnotationRequestEvictOnly:
		return MarkRequestEvictOnly
	case key == AnnotationEvictionInProgress, key == AnnotationStrimziRoll && yesno.Yes(value):
		return MarkEvictionInProgress
	case key == AnnotationDoNotDisrupt && !yesno.No(value):
		return MarkDoNotDisrupt
	case key == AnnotationSafeToEvict && !yesno.Yes(value):
		return MarkNotSafeToEvict
	case key == corev1.MirrorPodAnnotationKey, key == annotationConfigSource && value != "api":
		return MarkStatic
	}
	return 0
}
