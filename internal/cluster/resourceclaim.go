package cluster

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"
)

// DeviceRequests is the requests and constraints of a claim, in protobuf. So it is small, comparable, and shared by replicas.
type DeviceRequests string

// NewDeviceRequests fills in the API server's defaults, which a hand-written dump lacks.
func NewDeviceRequests(in resourcev1.DeviceClaim) DeviceRequests {
	claim := (&resourcev1.DeviceClaim{Requests: in.Requests, Constraints: in.Constraints}).DeepCopy()
	fill := func(mode *resourcev1.DeviceAllocationMode, count *int64) {
		if *mode = cmp.Or(*mode, resourcev1.DeviceAllocationModeExactCount); *mode == resourcev1.DeviceAllocationModeExactCount {
			*count = cmp.Or(*count, 1)
		}
	}
	for _, request := range claim.Requests {
		if request.Exactly != nil {
			fill(&request.Exactly.AllocationMode, &request.Exactly.Count)
		}
		for i := range request.FirstAvailable {
			fill(&request.FirstAvailable[i].AllocationMode, &request.FirstAvailable[i].Count)
		}
	}
	encoded, _ := claim.Marshal() // deterministic, and cannot fail on this type
	return intern(DeviceRequests(encoded))
}

// API decodes the requests.
func (r DeviceRequests) API() (claim resourcev1.DeviceClaim) {
	_ = claim.Unmarshal([]byte(r)) // NewDeviceRequests wrote it
	return claim
}

// ClaimTemplate is a ResourceClaimTemplate.
type ClaimTemplate struct {
	update
	Namespace, Name string
	Requests        DeviceRequests
}

// Ref implements Object.
func (t *ClaimTemplate) Ref() Ref { return Ref{KindClaimTemplate, t.Namespace, t.Name} }

// NewClaimTemplate trims a template.
func NewClaimTemplate(in *resourcev1.ResourceClaimTemplate) *ClaimTemplate {
	return &ClaimTemplate{Namespace: intern(in.Namespace), Name: in.Name, Requests: NewDeviceRequests(in.Spec.Spec.Devices)}
}

// ResourceClaim is a claim to devices.
type ResourceClaim struct {
	update
	Namespace, Name string
	Requests        DeviceRequests
	// Allocation is nil until the scheduler has chosen the devices.
	Allocation *Allocation
	Deleting   bool

	// Entry is the entry of its pod's resourceClaims that the claim was made for. Extended is set if it
	// was made for the pod's extended resources. A claim that was made for no pod has neither.
	Entry    string
	Extended bool
	owner    podID

	// consumers holds the pods that reserve it. kept is set when the allocation would outlast them.
	consumers []podID
	kept      bool
}

// podID names a pod in a claim's namespace.
type podID struct {
	name string
	uid  types.UID
}

// Ref implements Object.
func (c *ResourceClaim) Ref() Ref { return Ref{KindResourceClaim, c.Namespace, c.Name} }

// NewResourceClaim trims a claim.
func NewResourceClaim(in *resourcev1.ResourceClaim) *ResourceClaim {
	claim := &ResourceClaim{
		Namespace: intern(in.Namespace), Name: in.Name, Requests: NewDeviceRequests(in.Spec.Devices), Deleting: in.DeletionTimestamp != nil,
	}
	id := func(name string, uid types.UID) podID {
		return podID{name, cmp.Or(uid, types.UID(in.Namespace+"/"+name))} // as NewPod fills it in
	}
	if owner := metav1.GetControllerOfNoCopy(in); owner != nil && OwnerKind(owner.APIVersion, owner.Kind) == KindPod {
		claim.owner, claim.Entry = id(owner.Name, owner.UID), intern(in.Annotations[resourcev1.PodResourceClaimAnnotation])
		claim.Extended = in.Annotations[resourcev1.ExtendedResourceClaimAnnotation] == "true"
	}
	if in.Status.Allocation == nil {
		return claim
	}
	claim.Allocation = NewAllocation(in.Status.Allocation)
	if claim.owner != (podID{}) { // it is deleted with its pod
		claim.consumers = append(claim.consumers, claim.owner)
	} else {
		// The controller deallocates only what the scheduler allocated, and only as the last consumer leaves.
		claim.kept = len(in.Status.ReservedFor) == 0 || !slices.Contains(in.Finalizers, resourcev1.Finalizer)
	}
	for _, consumer := range in.Status.ReservedFor {
		if consumer.APIGroup != "" || consumer.Resource != "pods" {
			claim.kept = true
		} else if pod := id(consumer.Name, consumer.UID); pod != claim.owner {
			claim.consumers = append(claim.consumers, pod)
		}
	}
	return claim
}

// Allocation is the devices of one claim.
type Allocation struct {
	Devices []AllocatedDevice
	// node is set for devices that one node alone reaches, and nodes for any other limit.
	node  string
	nodes *nodeaffinity.LazyErrorNodeSelector
	// Where describes those nodes, such as "node a".
	Where string
}

// AllocatedDevice is a device, or a share of one.
type AllocatedDevice struct {
	Pool DevicePool
	Name string
	// Request is request, or request/subrequest.
	Request string
	// Admin is set for admin access, which leaves the device free.
	Admin bool
	// Shared is set when the device serves several claims, and this one takes only Consumed of it.
	Shared   bool
	Consumed map[resourcev1.QualifiedName]resource.Quantity
}

// NewAllocation trims an allocation.
func NewAllocation(in *resourcev1.AllocationResult) *Allocation {
	a := &Allocation{Devices: make([]AllocatedDevice, len(in.Devices.Results))}
	for i, result := range in.Devices.Results {
		a.Devices[i] = AllocatedDevice{
			Pool: DevicePool{intern(result.Driver), intern(result.Pool)}, Name: intern(result.Device), Request: intern(result.Request),
			Admin: ptr.Deref(result.AdminAccess, false), Shared: result.ShareID != nil, Consumed: result.ConsumedCapacity,
		}
	}
	if in.NodeSelector == nil {
		return a
	}
	if a.node = intern(onlyNode(in.NodeSelector)); a.node != "" {
		a.Where = intern("node " + a.node)
		return a
	}
	a.nodes = nodeaffinity.NewLazyErrorNodeSelector(in.NodeSelector)
	var where []string
	for _, term := range in.NodeSelector.NodeSelectorTerms {
		for _, e := range term.MatchExpressions {
			if e.Operator == corev1.NodeSelectorOpIn {
				where = append(where, e.Key[strings.LastIndex(e.Key, "/")+1:]+" "+strings.Join(e.Values, " or "))
			}
		}
	}
	a.Where = intern(cmp.Or(strings.Join(slices.Compact(where), ", "), "node selector"))
	return a
}

// onlyNode returns the name of the node, for a selector that does nothing but name one.
func onlyNode(selector *corev1.NodeSelector) string {
	if terms := selector.NodeSelectorTerms; len(terms) == 1 && len(terms[0].MatchExpressions) == 0 && len(terms[0].MatchFields) == 1 {
		if field := terms[0].MatchFields[0]; field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
			return field.Values[0]
		}
	}
	return ""
}

// OnNode stands for devices of one node that are not known yet.
func OnNode(name string) *Allocation { return &Allocation{node: name, Where: "node " + name} }

// Reaches reports whether a pod on the node can use the devices.
func (a *Allocation) Reaches(node *Node) bool {
	if a.nodes == nil {
		return a.node == "" || a.node == node.Name
	}
	matches, _ := a.nodes.Match(node.api)
	return matches
}
