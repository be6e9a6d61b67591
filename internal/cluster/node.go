package cluster

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/version"
)

// Node is a node without its pods.
type Node struct {
	update
	Name          string
	Labels        labels.Set
	Taints        []Taint
	Allocatable   Resources
	Unschedulable bool
	Features      Features
	// Condition is the status of the Ready condition; True when there is none.
	Condition      corev1.ConditionStatus
	ConditionSince time.Time
	// Minor is the kubelet's Kubernetes minor version; zero when unknown.
	Minor uint
	// Images is sorted by name.
	Images []Image
	// Kept says why no autoscaler will remove the node. It is empty when one may.
	Kept    string
	Drain   DrainRequest
	Answers *Answers

	// AvailableSince is when Available last became true.
	AvailableSince time.Time
	// ChangedAt is when the labels, allocatable or declared features were seen to change.
	ChangedAt time.Time
	// PlanTaint is the key of the taint that Reseat's plan for the node calls for, whether or not it may set it.
	PlanTaint string

	// transition is the Ready condition's own timestamp. A relist may show a second outage by nothing else.
	transition time.Time
	// api carries the name and labels for Kubernetes' own affinity matching.
	api *corev1.Node
	// devices is the index of the model that holds the node.
	devices *deviceIndex
}

// Image is an image that a node has pulled.
type Image struct {
	Name string
	Size int64
}

// Taint is a taint and when it appeared.
type Taint struct {
	corev1.Taint
	Since time.Time
}

// transientPrefixes start the keys that Kubernetes and Cluster Autoscaler reserve for passing states.
var transientPrefixes = []string{
	"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "readiness.k8s.io/",
	"status-taint.cluster-autoscaler.kubernetes.io/", "startup-taint.cluster-autoscaler.kubernetes.io/", "ignore-taint.cluster-autoscaler.kubernetes.io/",
}

// Transient reports whether the taint is one that comes and goes by itself.
func (t *Taint) Transient() bool {
	return slices.ContainsFunc(transientPrefixes, func(prefix string) bool { return strings.HasPrefix(t.Key, prefix) }) ||
		strings.HasSuffix(t.Key, "/agent-not-ready") ||
		t.Key == "DeletionCandidateOfClusterAutoscaler" || t.Key == "aws-node-termination-handler/rebalance-recommendation"
}

// Drains reports whether the taint means that another controller is draining the node.
// Karpenter's key was karpenter.sh/disruption before its v1.
func (t *Taint) Drains() bool {
	return t.Key == "ToBeDeletedByClusterAutoscaler" || t.Key == "karpenter.sh/disrupted" || t.Key == "karpenter.sh/disruption"
}

// NewNode trims a node.
func NewNode(in *corev1.Node) *Node {
	node := &Node{
		Name:           intern(in.Name),
		Labels:         internLabels(in.Labels),
		Allocatable:    newResources(in.Status.Allocatable),
		Unschedulable:  in.Spec.Unschedulable,
		Features:       declaredFeatures(in),
		Condition:      corev1.ConditionTrue,
		ConditionSince: in.CreationTimestamp.Time,
		Kept:           whyKept(in),
		Drain:          ParseDrainRequest(in.Annotations[AnnotationDrain]),
	}
	node.api = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: node.Labels}}
	if len(in.Status.Allocatable) == 0 {
		node.Allocatable = newResources(in.Status.Capacity)
	}
	if v, err := version.ParseGeneric(in.Status.NodeInfo.KubeletVersion); err == nil {
		node.Minor = v.Minor()
	}
	for _, from := range in.Spec.Taints {
		taint := Taint{Taint: corev1.Taint{Key: intern(from.Key), Value: from.Value, Effect: intern(from.Effect)}}
		if from.TimeAdded != nil {
			taint.Since = from.TimeAdded.Time
		}
		node.Taints = append(node.Taints, taint)
	}
	for _, condition := range in.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			node.Condition, node.ConditionSince = intern(condition.Status), condition.LastTransitionTime.Time
			node.transition = node.ConditionSince
		}
	}
	for _, image := range in.Status.Images {
		for _, name := range image.Names {
			node.Images = append(node.Images, Image{intern(name), image.SizeBytes})
		}
	}
	slices.SortFunc(node.Images, func(a, b Image) int { return cmp.Compare(a.Name, b.Name) })
	node.Images = slices.Clone(node.Images) // sheds the spare capacity
	return node
}

// Ref implements Object.
func (n *Node) Ref() Ref { return Ref{Kind: KindNode, Name: n.Name} }

// API returns the node's name and labels as an API object.
func (n *Node) API() *corev1.Node { return n.api }

// Ready reports whether the Ready condition is true.
func (n *Node) Ready() bool { return n.Condition == corev1.ConditionTrue }

// Lost reports whether the kubelet has stopped reporting.
func (n *Node) Lost() bool { return n.Condition == corev1.ConditionUnknown }

// Available reports whether the node is Ready, uncordoned and free of transient taints.
func (n *Node) Available() bool {
	return n.Ready() && !n.Unschedulable && n.FindTaint((*Taint).Transient) == nil
}

// FindTaint returns the first taint that matches, or nil.
func (n *Node) FindTaint(matches func(*Taint) bool) *Taint {
	for i := range n.Taints {
		if matches(&n.Taints[i]) {
			return &n.Taints[i]
		}
	}
	return nil
}

// CordonTaint is all that dates a cordon. It is nil until the node lifecycle controller has added it.
func (n *Node) CordonTaint() *Taint {
	return n.FindTaint(func(t *Taint) bool { return t.Key == corev1.TaintNodeUnschedulable })
}

// With returns a changed copy. The change must leave the name and labels alone.
func (n *Node) With(change func(*Node)) *Node {
	changed := *n
	changed.Taints = slices.Clone(n.Taints)
	change(&changed)
	return &changed
}

// Twin returns a node like this one as it would join the cluster: Ready, with no image, and with no taint that comes and goes.
func (n *Node) Twin(name string) *Node {
	twin := &Node{Name: name, Labels: maps.Clone(n.Labels), Allocatable: n.Allocatable, Condition: corev1.ConditionTrue, Minor: n.Minor, Features: n.Features, Answers: n.Answers}
	if twin.Labels.Has(corev1.LabelHostname) {
		twin.Labels[corev1.LabelHostname] = name
	}
	twin.Taints = slices.DeleteFunc(slices.Clone(n.Taints), func(t Taint) bool { return t.Transient() || t.Drains() || IsOwnTaint(t.Taint) })
	twin.api = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: twin.Labels}}
	return twin
}

// Zone is the node's topology zone, or empty.
func (n *Node) Zone() string {
	return cmp.Or(n.Labels[corev1.LabelTopologyZone], n.Labels[corev1.LabelFailureDomainBetaZone])
}

func (n *Node) sameTaint(taint *Taint) *Taint {
	return n.FindTaint(func(t *Taint) bool { return t.Taint == taint.Taint })
}

// sameShape reports whether the labels, allocatable and declared features are equal.
func (n *Node) sameShape(m *Node) bool {
	return n.Features == m.Features && maps.Equal(n.Labels, m.Labels) && reflect.DeepEqual(&n.Allocatable, &m.Allocatable)
}

func (n *Node) sameCondition(m *Node) bool {
	return n.Condition == m.Condition && (n.Ready() || n.transition.Equal(m.transition))
}

func (n *Node) equal(m *Node) bool {
	return n.sameCondition(m) && n.Unschedulable == m.Unschedulable && n.PlanTaint == m.PlanTaint && n.Minor == m.Minor && n.Kept == m.Kept && n.Drain == m.Drain &&
		slices.EqualFunc(n.Taints, m.Taints, func(a, b Taint) bool { return a.Taint == b.Taint }) &&
		n.sameShape(m) && slices.Equal(n.Images, m.Images) && n.Answers.Same(m.Answers)
}

// NodeInfo is a node with its pods and their running totals. Unlike an Object, it changes in place.
type NodeInfo struct {
	// Node is nil while pods name a node that does not exist.
	*Node
	// Pods has finished, leaving and reserved pods too.
	Pods []*Pod
	// Held is the room that the scheduler sees taken, with reservations.
	Held                    Resources
	ScoredCPU, ScoredMemory int64
	// Load is the requests of the settled view.
	Load Resources
	// MovablePods counts the settled pods that keep the node in use: all but DaemonSet and static ones.
	MovablePods int
	// Disturbed is when Reseat last moved a pod from or to the node. Older usage samples are void.
	Disturbed time.Time
	// Received is when a plan last sent the node a pod.
	Received time.Time

	// position is the index in Nodes, for as long as the model has its columns.
	position int
}

func (n *NodeInfo) count(pod *Pod, sign int64) {
	if !pod.HoldsRoom() {
		return
	}
	n.Held.add(pod.Room(), sign)
	n.ScoredCPU += sign * pod.ScoredCPU
	n.ScoredMemory += sign * pod.ScoredMemory
	if pod.Leaving() {
		return
	}
	n.Load.add(pod.Room(), sign)
	if !pod.NodeBound() {
		n.MovablePods += int(sign)
	}
}
