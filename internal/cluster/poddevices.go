package cluster

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"
)

// PodClaim is an entry of a pod's resourceClaims. It names a Claim that exists already, or a Template to make one from.
type PodClaim struct{ Name, Claim, Template string }

// podDevices is the part of a Template that only pods with devices have.
type podDevices struct {
	claims []PodClaim
	// summed adds up the requests of all containers, init containers included.
	summed Resources
}

// newPodDevices returns nil for a pod that has no claim and requests nothing that a DeviceClass could back.
func newPodDevices(in *corev1.Pod, requests *Resources) *podDevices {
	if len(in.Spec.ResourceClaims) == 0 && !slices.ContainsFunc(requests.Extended, Amount.MayBeDevices) {
		return nil
	}
	d := &podDevices{}
	for _, claim := range in.Spec.ResourceClaims {
		d.claims = append(d.claims, PodClaim{claim.Name, ptr.Deref(claim.ResourceClaimName, ""), ptr.Deref(claim.ResourceClaimTemplateName, "")})
	}
	for _, container := range slices.Concat(in.Spec.InitContainers, in.Spec.Containers) {
		d.summed.add(new(newResources(container.Resources.Requests)), 1)
	}
	return d
}

// MayBeDevices reports whether the amount is of an extended resource, as opposed to huge pages.
func (a Amount) MayBeDevices() bool {
	name := string(a.Name)
	return a.Value > 0 && strings.Contains(name, "/") &&
		(!strings.Contains(name, corev1.ResourceDefaultNamespacePrefix) || strings.HasPrefix(name, resourcev1.ResourceDeviceClassPrefix))
}

// MayUseDevices reports whether the pods have resource claims or request an extended resource.
func (t *Template) MayUseDevices() bool { return t.devices != nil }

// DeviceClaims lists the pods' resourceClaims.
func (t *Template) DeviceClaims() []PodClaim {
	if t.devices == nil {
		return nil
	}
	return t.devices.claims
}

// DevicesMatureSince is the Kubernetes release from which the scheduler scores devices, lets an init container's devices serve
// later containers, and takes an allocatable of zero for none. The kubelet's version stands in for the scheduler's.
const DevicesMatureSince = 35

func (n *Node) earlyDevices() bool { return n.Minor != 0 && n.Minor < DevicesMatureSince }

// DeviceCount is how many devices a pod takes on a node for an extended resource that a class backs.
func (t *Template) DeviceCount(name corev1.ResourceName, node *Node) int64 {
	switch delegates := node.Delegates(name); {
	case node.earlyDevices() && (delegates || len(t.devices.claims) > 0):
		// For a pod that has claims too, Kubernetes 1.34 takes devices on top of the node's allocatable.
		return t.devices.summed.Get(name)
	case delegates:
		return t.Requests.Get(name)
	}
	return 0
}

// Delegates reports whether the scheduler meets a request for the resource on this node with devices, and not from its allocatable.
func (n *Node) Delegates(name corev1.ResourceName) bool {
	if n.devices == nil || n.devices.backing[name] == nil {
		return false
	}
	i := slices.IndexFunc(n.Allocatable.Extended, func(a Amount) bool { return a.Name == name })
	return i < 0 || (n.Allocatable.Extended[i].Value == 0 && !n.earlyDevices())
}
