package cluster

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"
)

// The kinds of dynamic resource allocation.
const (
	KindResourceClaim   Kind = "ResourceClaim"
	KindClaimTemplate   Kind = "ResourceClaimTemplate"
	KindResourceSlice   Kind = "ResourceSlice"
	KindDeviceClass     Kind = "DeviceClass"
	KindDeviceTaintRule Kind = "DeviceTaintRule"
)

// DeviceKinds lists them.
func DeviceKinds() []Kind {
	return []Kind{KindResourceSlice, KindDeviceClass, KindResourceClaim, KindClaimTemplate, KindDeviceTaintRule}
}

// DevicePool names a pool of devices.
type DevicePool struct{ Driver, Name string }

// ResourceSlice is a part of a pool.
type ResourceSlice struct {
	update
	Name string
	Pool DevicePool
	// Node is empty for devices that several nodes may reach.
	Node string
	// spec is in protobuf, which takes a fraction of the room of its maps of attributes.
	spec string
}

// Ref implements Object.
func (s *ResourceSlice) Ref() Ref { return Ref{Kind: KindResourceSlice, Name: s.Name} }

// NewResourceSlice trims a slice.
func NewResourceSlice(in *resourcev1.ResourceSlice) *ResourceSlice {
	spec := in.Spec
	spec.Pool.ResourceSliceCount = cmp.Or(spec.Pool.ResourceSliceCount, 1) // a hand-written dump
	encoded, _ := spec.Marshal()
	return &ResourceSlice{
		Name: in.Name, Pool: DevicePool{intern(spec.Driver), intern(spec.Pool.Name)}, Node: intern(ptr.Deref(spec.NodeName, "")), spec: string(encoded),
	}
}

// API decodes the slice. The caller may change the result.
func (s *ResourceSlice) API() *resourcev1.ResourceSlice {
	slice := &resourcev1.ResourceSlice{}
	slice.Name = s.Name
	_ = slice.Spec.Unmarshal([]byte(s.spec)) // NewResourceSlice wrote it
	return slice
}

// DeviceClass selects devices.
type DeviceClass struct {
	update
	Name      string
	Selectors []resourcev1.DeviceSelector
	// Backs is the extended resource that the class's devices stand for, if there is one.
	Backs   corev1.ResourceName
	created Stamp
}

// Ref implements Object.
func (c *DeviceClass) Ref() Ref { return Ref{Kind: KindDeviceClass, Name: c.Name} }

// NewDeviceClass trims a class.
func NewDeviceClass(in *resourcev1.DeviceClass) *DeviceClass {
	return &DeviceClass{
		Name: in.Name, Selectors: in.Spec.Selectors,
		Backs: corev1.ResourceName(ptr.Deref(in.Spec.ExtendedResourceName, "")), created: StampOf(in.CreationTimestamp.Time),
	}
}

// Resources lists the extended resources that ask for the class. Every class has one by its own name.
func (c *DeviceClass) Resources() []corev1.ResourceName {
	names := []corev1.ResourceName{corev1.ResourceName(resourcev1.ResourceDeviceClassPrefix + c.Name)}
	if c.Backs != "" {
		names = append(names, c.Backs)
	}
	return names
}

// DeviceTaintRule taints devices from outside their slices.
type DeviceTaintRule struct {
	update
	Name string
	// Selector is nil for a rule that selects nothing.
	Selector *resourcev1.DeviceTaintSelector
	Taint    resourcev1.DeviceTaint
}

// Ref implements Object.
func (r *DeviceTaintRule) Ref() Ref { return Ref{Kind: KindDeviceTaintRule, Name: r.Name} }

// NewDeviceTaintRule trims a rule.
func NewDeviceTaintRule(in *resourcev1.DeviceTaintRule) *DeviceTaintRule {
	taint := in.Spec.Taint
	taint.TimeAdded = nil
	return &DeviceTaintRule{Name: in.Name, Selector: in.Spec.DeviceSelector, Taint: taint}
}

// Selects reports whether the rule taints a device.
func (r *DeviceTaintRule) Selects(pool DevicePool, device string) bool {
	s := r.Selector
	return s != nil && ptr.Deref(s.Driver, pool.Driver) == pool.Driver && ptr.Deref(s.Pool, pool.Name) == pool.Name && ptr.Deref(s.Device, device) == device
}
