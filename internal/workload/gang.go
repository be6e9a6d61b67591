package workload

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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

func readPodGroup(in *unstructured.Unstructured, owner *cluster.Owner) {
	owner.GroupSize = number(in, 0, "spec", "minMember")
}

// podGroupOf names a pod's PodGroup. The name is empty if it has none.
func podGroupOf(t *cluster.Template) cluster.Ref {
	if name := cmp.Or(t.Labels["scheduling.x-k8s.io/pod-group"], t.Labels["pod-group.scheduling.sigs.k8s.io"]); name != "" {
		return cluster.Ref{Kind: coschedulingPodGroup.Kind, Namespace: t.Namespace, Name: name}
	}
	return cluster.Ref{Kind: volcanoPodGroup.Kind, Namespace: t.Namespace, Name: t.Annotations[cluster.AnnotationVolcanoGroup]}
}

// InGang reports whether a pod is scheduled with others, all or none. A group of unknown size counts as a gang.
func InGang(c *cluster.Cluster, t *cluster.Template) bool {
	if t.Labels["kueue.x-k8s.io/pod-group-name"] != "" {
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
