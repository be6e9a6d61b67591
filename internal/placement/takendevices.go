package placement

import (
	"cmp"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
)

// assumed is the devices of the pods that hold room and have no allocation in the model:
// reservations, simulated replacements, and pods whose claims a watch has yet to show.
type assumed struct {
	devices map[cluster.DevicePool][]*cluster.AllocatedDevice
	named   map[*cluster.ResourceClaim]*cluster.Allocation
	// unsettled holds, by node, a pod for which no devices were found. What is free there is not known.
	unsettled map[string]*cluster.Pod
}

// assumedFor covers at least the pods that compete for the node's devices.
func (p *Placer) assumedFor(node *cluster.NodeInfo) *assumed {
	c := p.Cluster
	if !c.SharesDevices() {
		return p.assume(node.Pods)
	}
	if a, version := p.devices(), c.DeviceVersions().All; a.everywhere == nil || a.everywhereAt != version {
		a.everywhere, a.everywhereAt = p.assume(slices.Collect(c.DeviceUsers())), version
	}
	return p.allocator.everywhere
}

func (p *Placer) assume(pods []*cluster.Pod) *assumed {
	type unallocated struct {
		*cluster.Pod
		node   *cluster.Node
		claims []deviceClaim
		known  bool
	}
	c := p.Cluster
	var waiting []unallocated
	for _, pod := range pods {
		if !pod.HoldsRoom() || !c.UsesDevices(pod.Template) {
			continue
		}
		p.Work++
		if node := c.Node(pod.NodeName); node != nil {
			own := c.OwnClaims(pod)
			claims, missing := findClaims(c, pod.Template, own)
			claims = slices.DeleteFunc(append(claims, extendedClaims(c, pod.Template, own, node.Node)...), func(claim deviceClaim) bool {
				return claim.existing != nil && c.Holds(claim.existing) && claim.existing.Allocation.Reaches(node.Node)
			})
			if len(claims) > 0 || missing != "" {
				waiting = append(waiting, unallocated{pod, node.Node, claims, missing == ""})
			}
		}
	}
	if len(waiting) == 0 {
		return &assumed{}
	}
	// The allocator takes the first devices that fit, so the order counts. A reservation has no time of creation, and comes last.
	slices.SortFunc(waiting, func(a, b unallocated) int {
		return cmp.Or(cmp.Compare(uint64(a.Created-1), uint64(b.Created-1)), a.Ref().Compare(b.Ref()), cmp.Compare(a.UID, b.UID), cmp.Compare(a.NodeName, b.NodeName))
	})
	a := &assumed{map[cluster.DevicePool][]*cluster.AllocatedDevice{}, map[*cluster.ResourceClaim]*cluster.Allocation{}, map[string]*cluster.Pod{}}
	for _, pod := range waiting {
		if settled := pod.known && p.assumeClaims(a, pod.node, pod.claims); !settled && a.unsettled[pod.NodeName] == nil {
			a.unsettled[pod.NodeName] = pod.Pod
		}
	}
	return a
}

// assumeClaims allocates one pod's claims, and reports whether it could.
func (p *Placer) assumeClaims(a *assumed, node *cluster.Node, claims []deviceClaim) bool {
	claims = slices.DeleteFunc(claims, func(claim deviceClaim) bool {
		return a.named[claim.existing] != nil && a.named[claim.existing].Reaches(node)
	})
	if len(claims) == 0 {
		return true
	}
	allocations := p.allocate(p.attemptOn(node, a, claims)).allocations
	for i, allocation := range allocations {
		if claims[i].named {
			a.named[claims[i].existing] = allocation
		}
		for j := range allocation.Devices {
			device := &allocation.Devices[j]
			a.devices[device.Pool] = append(a.devices[device.Pool], device)
		}
	}
	return len(allocations) > 0
}

// attemptOn gathers the node's pools, and what is taken of them.
func (p *Placer) attemptOn(node *cluster.Node, a *assumed, claims []deviceClaim) attempt {
	c := p.Cluster
	try := attempt{node: node, pools: c.PoolsFor(node.Name), claims: claims}
	for _, pool := range try.pools {
		for _, claim := range c.ClaimsIn(pool) {
			if !c.Holds(claim) {
				continue
			}
			for i := range claim.Allocation.Devices {
				if device := &claim.Allocation.Devices[i]; device.Pool == pool {
					try.taken = append(try.taken, device)
				}
			}
		}
		try.taken = append(try.taken, a.devices[pool]...)
	}
	try.taken = slices.DeleteFunc(try.taken, func(device *cluster.AllocatedDevice) bool { return device.Admin })
	return try
}

// allocationOf returns the devices that a claim has, or will have by the time a new pod is tried on the node. It is nil for a free claim.
func (p *Placer) allocationOf(claim deviceClaim, node *cluster.Node, a *assumed) *cluster.Allocation {
	c := p.Cluster
	switch {
	case claim.existing == nil:
		return nil
	case c.Holds(claim.existing):
		return claim.existing.Allocation
	case a.named[claim.existing] != nil || !claim.named:
		return a.named[claim.existing]
	}
	// A user that a does not cover is on another node, and has that node's devices.
	var elsewhere []string
	for _, user := range c.UsersOf(claim.existing) {
		if user.NodeName != node.Name {
			elsewhere = append(elsewhere, user.NodeName)
		}
	}
	if len(elsewhere) == 0 {
		return nil
	}
	return cluster.OnNode(slices.Min(elsewhere))
}
