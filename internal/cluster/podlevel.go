package cluster

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

// podLevelResizing reports whether the status has other pod-level requests than spec.resources.
func podLevelResizing(in *corev1.Pod) bool {
	if in.Status.Resources == nil || !resourcehelper.IsPodLevelRequestsSet(in) {
		return false
	}
	for name, wanted := range in.Spec.Resources.Requests {
		for _, status := range []corev1.ResourceList{in.Status.Resources.Requests, in.Status.AllocatedResources} {
			if actual, ok := status[name]; ok && !actual.Equal(wanted) {
				return true
			}
		}
	}
	return false
}

// scoringDefaultsFor returns what the scheduler's scores assume for a container's missing requests. In a pod with
// pod-level requests, they assume nothing for a resource that any part of the pod requests.
func scoringDefaultsFor(in *corev1.Pod) corev1.ResourceList {
	if !resourcehelper.IsPodLevelRequestsSet(in) {
		return scoringDefaults
	}
	defaults := maps.Clone(scoringDefaults)
	for name := range resourcehelper.PodRequests(in, resourcehelper.PodResourcesOptions{}) {
		delete(defaults, name)
	}
	return defaults
}
