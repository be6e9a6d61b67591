package framework

import (
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/reseat/reseat/internal/cluster"
)

// podOf copies every map and slice, so that no strategy can change the model.
func podOf(pod *cluster.Pod) Pod {
	out := Pod{
		Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels.Set(),
		WorkloadKind: pod.Workload.Kind.Name(), WorkloadName: pod.Workload.Name,
		Images: slices.Clone(pod.Images), Requests: listOf(pod.Requests), Priority: pod.Priority,
		Phase: pod.Phase, Ready: pod.Ready, Created: pod.Created.Time(),
	}
	delete(out.Requests, corev1.ResourcePods)
	for _, c := range pod.Detail.Containers {
		if c.Role == cluster.Regular {
			out.Restarts += int64(c.Restarts)
		}
	}
	return out
}

// replacementOf is the pod that would take this one's place, once it runs.
func replacementOf(pod *cluster.Pod, now time.Time) Pod {
	out := podOf(pod)
	out.Phase, out.Ready, out.Restarts, out.Created = corev1.PodRunning, true, 0, now
	return out
}

func nodeOf(node *cluster.Node) Node {
	out := Node{Name: node.Name, Labels: maps.Clone(node.Labels), Allocatable: listOf(node.Allocatable), Unschedulable: node.Unschedulable}
	for _, taint := range node.Taints {
		if !cluster.IsOwnTaint(taint.Taint) { // those come and go with no event
			out.Taints = append(out.Taints, *taint.DeepCopy())
		}
	}
	return out
}

func listOf(r cluster.Resources) corev1.ResourceList {
	list := corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewMilliQuantity(r.CPU, resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity(r.Memory, resource.BinarySI),
		corev1.ResourceEphemeralStorage: *resource.NewQuantity(r.Storage, resource.BinarySI),
		corev1.ResourcePods:             *resource.NewQuantity(r.Pods, resource.DecimalSI),
	}
	for _, amount := range r.Extended {
		list[amount.Name] = *resource.NewQuantity(amount.Value, resource.DecimalSI)
	}
	maps.DeleteFunc(list, func(_ corev1.ResourceName, q resource.Quantity) bool { return q.IsZero() })
	return list
}
