package workload

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/reseat/reseat/internal/cluster"
)

// A PodGroup owns no pod. It is read for its minMember.
var (
	volcanoPodGroup = &Adapter{
		Kind:   "PodGroup.scheduling.volcano.sh",
		Source: customSource("scheduling.volcano.sh", "v1beta1", "PodGroup", readPodGroup),
	}
	coschedulingPodGroup = &Adapter{
		Kind:   "PodGroup.scheduling.x-k8s.io",
		Source: customSource("scheduling.x-k8s.io", "v1alpha1", "PodGroup", readPodGroup),
	}
)

const labelKueueGroup = "kueue.x-k8s.io/pod-group-name"

func readPodGroup(in *unstructured.Unstructured, owner *cluster.Owner) {
	owner.GroupSize = number(in, 0, "spec", "minMember")
}

// podGroupOf names a pod's PodGroup. The name is empty if it has none.
func podGroupOf(t *cluster.Template) cluster.Ref {
	if name := cmp.Or(t.Labels.Get("scheduling.x-k8s.io/pod-group"), t.Labels.Get("pod-group.scheduling.sigs.k8s.io")); name != "" {
		return cluster.Ref{Kind: coschedulingPodGroup.Kind, Namespace: t.Namespace, Name: name}
	}
	return cluster.Ref{Kind: volcanoPodGroup.Kind, Namespace: t.Namespace, Name: cmp.Or(t.Annotations[cluster.AnnotationVolcanoGroup], t.Annotations[cluster.AnnotationVolcanoOwnGroup])}
}

// InGang reports whether a pod is scheduled with others, all or none. A group of unknown size counts as a gang.
func InGang(c *cluster.Cluster, t *cluster.Template) bool {
	if t.Labels.Get(labelKueueGroup) != "" {
		return t.Annotations[cluster.AnnotationKueueGroupSize] != "1"
	}
	group := podGroupOf(t)
	if group.Name == "" {
		return false
	}
	if read := c.Owner(group); read != nil {
		return read.GroupSize > 1
	}
	if members, stated := t.Annotations[cluster.AnnotationVolcanoMinMember]; stated {
		return members != "1"
	}
	// Volcano makes up a group of one for each ordinary workload that it schedules.
	return group.Kind != volcanoPodGroup.Kind || !strings.HasPrefix(group.Name, "podgroup-")
}

// GangOf returns the other pods of a pod's gang, whoever owns them, by name.
func GangOf(c *cluster.Cluster, pod *cluster.Pod) []*cluster.Pod {
	if !InGang(c, pod.Template) {
		return nil
	}
	// Volcano's group is in an annotation, which has no index.
	return othersWhere(c, pod, labels.Everything(), func(other *cluster.Pod) bool {
		return other.Labels.Get(labelKueueGroup) == pod.Labels.Get(labelKueueGroup) && podGroupOf(other.Template) == podGroupOf(pod.Template)
	})
}

func othersWhere(c *cluster.Cluster, pod *cluster.Pod, selector labels.Selector, matches func(*cluster.Pod) bool) (others []*cluster.Pod) {
	for other := range c.Selected(pod.Namespace, selector) {
		if other.UID != pod.UID && !other.Reserved && !other.Finished() && matches(other) {
			others = append(others, other)
		}
	}
	slices.SortFunc(others, func(a, b *cluster.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return others
}
