package cluster

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// deviceIndex finds the devices that a node reaches, and the claims that hold them.
type deviceIndex struct {
	// slicesOn is keyed by node. The empty name has the slices that are not one node's.
	slicesOn listsBy[string, *ResourceSlice]
	slicesOf listsBy[DevicePool, *ResourceSlice]
	// claimsIn holds the allocated claims, and claimsOf those that were made for a pod.
	claimsIn listsBy[DevicePool, *ResourceClaim]
	claimsOf listsBy[types.UID, *ResourceClaim]
	backing  map[corev1.ResourceName]*DeviceClass
	// vacated counts by UID, since a what-if leaves the pods that are found by name as they are.
	vacated  map[types.UID]int
	versions DeviceVersions
}

// DeviceVersions rise with each change, what-ifs included, so that what was worked out can be kept until then.
type DeviceVersions struct {
	// Supply covers slices, classes and taint rules.
	Supply uint64
	// All also covers claims, their templates, nodes, and the pods that may use devices.
	All uint64
}

// listsBy holds lists in no order, and no empty one.
type listsBy[K, V comparable] map[K][]V

func (l *listsBy[K, V]) set(key K, value V, present bool) {
	switch {
	case *l == nil && present:
		*l = listsBy[K, V]{key: {value}}
	case present && !slices.Contains((*l)[key], value):
		(*l)[key] = append((*l)[key], value)
	case !present && *l != nil:
		if (*l)[key] = without((*l)[key], value); len((*l)[key]) == 0 {
			delete(*l, key)
		}
	}
}

// indexDevices follows a change to an object that is neither a pod nor a node.
func (c *Cluster) indexDevices(change Change) {
	d := c.devices
	d.set(change.Old, false)
	d.set(change.New, true)
	switch change.Ref().Kind {
	case KindDeviceClass:
		d.backing = c.backingClasses()
		d.versions.Supply++
	case KindResourceSlice, KindDeviceTaintRule:
		d.versions.Supply++
	case KindResourceClaim, KindClaimTemplate:
	default:
		return
	}
	d.versions.All++
}

func (d *deviceIndex) set(object Object, present bool) {
	switch o := object.(type) {
	case *ResourceSlice:
		d.slicesOn.set(o.Node, o, present)
		d.slicesOf.set(o.Pool, o, present)
	case *ResourceClaim:
		if o.owner.uid != "" {
			d.claimsOf.set(o.owner.uid, o, present)
		}
		if o.Allocation != nil {
			for i := range o.Allocation.Devices {
				d.claimsIn.set(o.Allocation.Devices[i].Pool, o, present)
			}
		}
	}
}

// backingClasses gives a resource that several classes name to the newest, and then to the first by name.
func (c *Cluster) backingClasses() map[corev1.ResourceName]*DeviceClass {
	backing := map[corev1.ResourceName]*DeviceClass{}
	for class := range In[*DeviceClass](c, KindDeviceClass, "") {
		for _, name := range class.Resources() {
			if rival := backing[name]; rival == nil || cmp.Or(cmp.Compare(rival.created, class.created), cmp.Compare(class.Name, rival.Name)) < 0 {
				backing[name] = class
			}
		}
	}
	return backing
}

func (d *deviceIndex) countPod(pod *Pod, sign int) {
	d.versions.All++
	if !pod.vacated {
		return
	}
	if d.vacated == nil {
		d.vacated = map[types.UID]int{}
	}
	if d.vacated[pod.UID] += sign; d.vacated[pod.UID] == 0 {
		delete(d.vacated, pod.UID)
	}
}

// adopt ties a node, which must be this model's own copy, to the classes that Delegates reads.
func (d *deviceIndex) adopt(node *Node) {
	if d.versions.All++; node != nil {
		node.devices = d
	}
}

// DeviceVersions returns the present versions.
func (c *Cluster) DeviceVersions() DeviceVersions { return c.devices.versions }

// DeviceBacked reports whether a DeviceClass backs an extended resource.
func (c *Cluster) DeviceBacked(name corev1.ResourceName) bool { return c.BackingClass(name) != nil }

// BackingClass returns the DeviceClass that backs an extended resource, or nil.
func (c *Cluster) BackingClass(name corev1.ResourceName) *DeviceClass { return c.devices.backing[name] }

// UsesDevices reports whether the pods have resource claims, or request an extended resource that a DeviceClass backs.
func (c *Cluster) UsesDevices(t *Template) bool {
	return t.devices != nil && (len(t.devices.claims) > 0 ||
		slices.ContainsFunc(t.Requests.Extended, func(a Amount) bool { return a.Value > 0 && c.DeviceBacked(a.Name) }))
}

// SharesDevices reports whether some slice is not one node's, so that pods on different nodes may compete for a device.
func (c *Cluster) SharesDevices() bool { return len(c.devices.slicesOn[""]) > 0 }

// PoolsFor returns, by name, the pools that may have devices for a node.
func (c *Cluster) PoolsFor(node string) []DevicePool {
	var pools []DevicePool
	for _, slice := range slices.Concat(c.devices.slicesOn[node], c.devices.slicesOn[""]) {
		pools = append(pools, slice.Pool)
	}
	slices.SortFunc(pools, func(a, b DevicePool) int { return cmp.Or(cmp.Compare(a.Driver, b.Driver), cmp.Compare(a.Name, b.Name)) })
	return slices.Compact(pools)
}

// SlicesOf returns a pool's slices, in no order. The caller must not change the list.
func (c *Cluster) SlicesOf(pool DevicePool) []*ResourceSlice { return c.devices.slicesOf[pool] }

// ClaimsIn returns the claims that have devices of a pool allocated, in no order. The caller must not change the list.
func (c *Cluster) ClaimsIn(pool DevicePool) []*ResourceClaim { return c.devices.claimsIn[pool] }

// OwnClaims returns the claims that were made for a pod. A reservation has those of the pending pod that it stands for.
func (c *Cluster) OwnClaims(pod *Pod) []*ResourceClaim {
	if !pod.Reserved {
		return c.devices.claimsOf[pod.UID]
	}
	if pending := c.Pod(pod.Namespace, pod.Name); pending != nil && pending.NodeName == "" && strings.HasSuffix(string(pod.UID), string(pending.UID)) {
		return c.devices.claimsOf[pending.UID]
	}
	return c.devices.claimsOf[c.assumed[pod]]
}

// Holds reports whether a claim has devices and is going to keep them. It loses them with the last pod that reserves it.
func (c *Cluster) Holds(claim *ResourceClaim) bool {
	return claim.Allocation != nil && (claim.kept || slices.ContainsFunc(claim.consumers, func(id podID) bool {
		pod := c.Pod(claim.Namespace, id.name)
		return pod != nil && pod.UID == id.uid && !pod.Finished() && c.devices.vacated[id.uid] == 0
	}))
}

// Outlasts reports whether the claim's allocation does not end with the pods that reserve it.
func (c *ResourceClaim) Outlasts() bool { return c.kept }

// DeviceUsers yields the pods that may use devices and hold room, reserved ones included, in no order.
func (c *Cluster) DeviceUsers() iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		for _, ns := range c.namespaces {
			for _, group := range ns.claiming {
				for _, pod := range group.Pods {
					if pod.HoldsRoom() && !yield(pod) {
						return
					}
				}
			}
		}
	}
}

// UsersOf returns the pods that name a claim and hold room, reserved ones included, in no order.
func (c *Cluster) UsersOf(claim *ResourceClaim) (users []*Pod) {
	ns := c.namespaces[claim.Namespace]
	if ns == nil {
		return nil
	}
	for _, group := range ns.claiming {
		if slices.ContainsFunc(group.devices.claims, func(entry PodClaim) bool { return entry.Claim == claim.Name }) {
			for _, pod := range group.Pods {
				if pod.HoldsRoom() {
					users = append(users, pod)
				}
			}
		}
	}
	return users
}
