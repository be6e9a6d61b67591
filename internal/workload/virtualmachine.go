package workload

// KubeVirt live-migrates the guest to a second pod, and the first then completes. A guest may also shut down for good.
var virtualMachineInstance = &Adapter{
	Kind:           "VirtualMachineInstance.kubevirt.io",
	Timing:         AtOnce,
	NoReplicaCount: true,
	ActsOnEviction: true,
}
