package cluster

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// inGang reports whether a pod is scheduled with others, all or none. A gang whose size is not on the pod counts as one.
func inGang(pod *corev1.Pod) bool {
	if pod.Labels["scheduling.x-k8s.io/pod-group"] != "" || pod.Labels["pod-group.scheduling.sigs.k8s.io"] != "" {
		return true // the coscheduling plugin
	}
	if pod.Labels["kueue.x-k8s.io/pod-group-name"] != "" {
		return pod.Annotations["kueue.x-k8s.io/pod-group-total-count"] != "1"
	}
	group := pod.Annotations["scheduling.k8s.io/group-name"]
	if members, stated := pod.Annotations["scheduling.volcano.sh/group-min-member"]; stated {
		return group != "" && members != "1"
	}
	// Volcano makes up a group of one for each ordinary workload that it schedules.
	return group != "" && !strings.HasPrefix(group, "podgroup-")
}
