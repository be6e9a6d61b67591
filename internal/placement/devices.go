package placement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/reseat/reseat/internal/cluster"
)

// deviceNeeds is what a new pod asks of dynamic resource allocation.
type deviceNeeds struct {
	// claims lacks those for extended resources, which depend on the node.
	claims []deviceClaim
	own    []*cluster.ResourceClaim
	// unreadable is a kind that the model lacks, if there is one.
	unreadable cluster.Kind
	// failure says why no node can be trusted to fit.
	failure string
	// prioritized is set when a request lists several choices.
	prioritized bool
}

func (cycle *CycleState) prepareDevices(own []*cluster.ResourceClaim) {
	c, t := cycle.placer.Cluster, cycle.template
	needs := &deviceNeeds{own: own}
	cycle.devices = needs
	for _, kind := range cluster.DeviceKinds() {
		if !c.Readable(kind) {
			if needs.unreadable = kind; len(t.DeviceClaims()) > 0 {
				cycle.Unknown = cmp.Or(cycle.Unknown, fmt.Sprintf("the pod has resource claims, and Reseat cannot read any %s", kind))
			}
			return
		}
	}
	var missing string
	if needs.claims, missing = findClaims(c, t, own); missing != "" {
		cycle.failDevices(missing)
	}
	for _, claim := range needs.claims {
		if claim.existing != nil && claim.existing.Deleting {
			cycle.failDevices(fmt.Sprintf("ResourceClaim %s is being deleted", claim.existing.Name))
		}
		for _, request := range claim.requests.API().Requests {
			needs.prioritized = needs.prioritized || len(request.FirstAvailable) > 0
			for _, class := range classesOf(request) {
				if cluster.Find[*cluster.DeviceClass](c, cluster.KindDeviceClass, "", class) == nil && (claim.existing == nil || !c.Holds(claim.existing)) {
					cycle.failDevices(fmt.Sprintf("DeviceClass %s does not exist", class))
				}
			}
		}
	}
}

// failDevices rules out every node from here on. The scheduler too gives up on a pod when its allocator fails on one node.
func (cycle *CycleState) failDevices(why string) {
	cycle.devices.failure = cmp.Or(cycle.devices.failure, why)
	if !cycle.MayBePinned {
		cycle.Unknown, cycle.MayBePinned = why, true
	}
}

// DeviceFailure says why the pod's devices cannot be worked out, if they cannot. Unlike the rest
// of Unknown, it may come to light only as nodes are tested. From then on no node fits.
func (cycle *CycleState) DeviceFailure() string {
	if cycle.devices == nil {
		return ""
	}
	return cycle.devices.failure
}

// deviceFit is how a pod's claims fare on one node.
type deviceFit struct {
	fits bool
	// allocated holds the claims that have their devices, or got them. Of a misfit, the last may be out of the node's reach.
	allocated []allocatedClaim
	// unsettled is a pod on the node whose devices are not known.
	unsettled *cluster.Pod
	// attempt is for the claims that had no devices.
	attempt attempt
	err     error
}

type allocatedClaim struct {
	deviceClaim
	*cluster.Allocation
}

func (cycle *CycleState) fitDevices(node *cluster.NodeInfo) (fit deviceFit) {
	p, needs := cycle.placer, cycle.devices
	if needs.failure != "" {
		return fit
	}
	claims := slices.Concat(needs.claims, extendedClaims(p.Cluster, cycle.template, needs.own, node.Node))
	if fit.fits = len(claims) == 0; fit.fits || needs.unreadable != "" {
		return fit
	}
	others := p.assumedFor(node)
	var free []deviceClaim
	for _, claim := range claims {
		allocation := p.allocationOf(claim, node.Node, others)
		if allocation == nil {
			free = append(free, claim)
		} else if fit.allocated = append(fit.allocated, allocatedClaim{claim, allocation}); !allocation.Reaches(node.Node) {
			return fit
		}
	}
	if fit.fits = len(free) == 0; fit.fits {
		return fit
	}
	if fit.unsettled = others.unsettled[node.Name]; fit.unsettled != nil {
		return fit
	}
	fit.attempt = p.attemptOn(node.Node, others, free)
	found := p.allocate(fit.attempt)
	for i, allocation := range found.allocations {
		fit.allocated = append(fit.allocated, allocatedClaim{free[i], allocation})
	}
	switch fit.fits, fit.err = len(found.allocations) > 0, found.err; {
	case fit.err == nil, errors.Is(fit.err, structured.ErrFailedAllocationOnNode):
	case errors.Is(fit.err, errTooCostly) && p.shortage(fit.attempt) != nil:
		// The allocator does not count: it tries every subset of 15 devices before it gives up on 16.
	case errors.Is(fit.err, errTooCostly):
		cycle.failDevices(fmt.Sprintf("allocating its devices on node %s takes more than %d steps", node.Name, maxSteps))
	default:
		cycle.failDevices(fmt.Sprintf("allocating its devices on node %s fails (%v)", node.Name, fit.err))
	}
	return fit
}

// scoreDevices favours the nodes on which requests get their earlier choices.
func (cycle *CycleState) scoreDevices(ranking Ranking) {
	raw := map[*cluster.Node]int64{}
	for _, scored := range ranking {
		if scored.Node.Minor < cluster.DevicesMatureSince {
			continue
		}
		for _, claim := range cycle.fitDevices(scored.Node).allocated {
			for _, request := range claim.requests.API().Requests {
				for i, choice := range request.FirstAvailable {
					if slices.ContainsFunc(claim.Devices, func(d cluster.AllocatedDevice) bool { return d.Request == request.Name+"/"+choice.Name }) {
						raw[scored.Node.Node] += int64(resourcev1.FirstAvailableDeviceRequestMaxSize - i)
					}
				}
			}
		}
	}
	addShare(ranking, deviceWeight, func(node *cluster.Node) int64 { return raw[node] })
}
