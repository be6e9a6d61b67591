package workload

// Strimzi's Drain Cleaner annotates the pod, and its Cluster Operator restarts the broker when that is safe.
var strimziPodSet = &Adapter{
	Kind:           "StrimziPodSet.core.strimzi.io",
	Identity:       ByName,
	Timing:         WhenGone,
	ActsOnEviction: true,
}
