package cluster

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Resources is an amount of each resource: millicores of CPU, whole units of the rest.
type Resources struct {
	CPU, Memory, Storage, Pods int64
	// Extended is sorted by name and never changed in place.
	Extended []Amount
}

// Amount is so much of one resource.
type Amount struct {
	Name  corev1.ResourceName
	Value int64
}

// MaxAmount is the most that the model holds of one resource: 64Pi, in millicores for CPU.
const MaxAmount = 1 << 56

// newResources converts a resource list.
func newResources(list corev1.ResourceList) Resources {
	var r Resources
	for name, quantity := range list {
		limit := int64(MaxAmount)
		if name == corev1.ResourceCPU {
			limit /= 1000
		}
		if quantity.CmpInt64(limit) > 0 { // the API server takes 1e30, which would wrap around and fit anywhere
			quantity = *resource.NewQuantity(limit, resource.DecimalSI)
		}
		switch name {
		case corev1.ResourceCPU:
			r.CPU = quantity.MilliValue()
		case corev1.ResourceMemory:
			r.Memory = quantity.Value()
		case corev1.ResourceEphemeralStorage:
			r.Storage = quantity.Value()
		case corev1.ResourcePods:
			r.Pods = quantity.Value()
		default:
			r.Extended = append(r.Extended, Amount{intern(name), quantity.Value()})
		}
	}
	slices.SortFunc(r.Extended, func(a, b Amount) int { return cmp.Compare(a.Name, b.Name) })
	return r
}

// Get returns the amount of one resource.
func (r *Resources) Get(name corev1.ResourceName) int64 {
	switch name {
	case corev1.ResourceCPU:
		return r.CPU
	case corev1.ResourceMemory:
		return r.Memory
	case corev1.ResourceEphemeralStorage:
		return r.Storage
	case corev1.ResourcePods:
		return r.Pods
	}
	for _, amount := range r.Extended {
		if amount.Name == name {
			return amount.Value
		}
	}
	return 0
}

// add adds other, times sign.
func (r *Resources) add(other *Resources, sign int64) {
	r.CPU += sign * other.CPU
	r.Memory += sign * other.Memory
	r.Storage += sign * other.Storage
	r.Pods += sign * other.Pods
	if len(other.Extended) == 0 {
		return
	}
	sum := slices.Clone(r.Extended)
	for _, amount := range other.Extended {
		i, found := slices.BinarySearchFunc(sum, amount.Name, func(a Amount, name corev1.ResourceName) int {
			return cmp.Compare(a.Name, name)
		})
		if !found {
			sum = slices.Insert(sum, i, Amount{Name: amount.Name})
		}
		sum[i].Value += sign * amount.Value
	}
	r.Extended = sum
}

// Format writes an amount as a manifest would.
func Format(name corev1.ResourceName, value int64) string {
	if name == corev1.ResourceCPU {
		return resource.NewMilliQuantity(value, resource.DecimalSI).String()
	}
	if value%1024 == 0 {
		return resource.NewQuantity(value, resource.BinarySI).String()
	}
	return resource.NewQuantity(value, resource.DecimalSI).String()
}

// Percentages maps resources to percentages of a node's allocatable.
type Percentages map[corev1.ResourceName]float64

// Of is how much of a resource the percentages allow on a node: all of it, where they do not name it.
func (p Percentages) Of(node *Node, name corev1.ResourceName) int64 {
	allocatable := node.Allocatable.Get(name)
	if percent, ok := p[name]; ok {
		return int64(float64(allocatable) * percent / 100)
	}
	return allocatable
}
