package placement

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/dynamic-resource-allocation/structured"

	"github.com/reseat/reseat/internal/cluster"
)

func (cycle *CycleState) deviceCause(node *cluster.NodeInfo) (c cause, free int64) {
	p, needs := cycle.placer, cycle.devices
	fit := cycle.fitDevices(node)
	switch {
	case needs.failure != "":
		return because("cannot", "cannot", "be judged, as "+needs.failure), 0
	case needs.unreadable != "":
		return because("cannot", "cannot", fmt.Sprintf("be judged, as Reseat cannot read any %s", needs.unreadable)), 0
	case fit.unsettled != nil:
		return because("cannot", "cannot", fmt.Sprintf("be judged, as the devices of pod %s are not known", fit.unsettled.Key())), 0
	case fit.attempt.node == nil:
		tie := fit.allocated[len(fit.allocated)-1]
		return because("is", "are", fmt.Sprintf("outside %s's %s", tie.deviceClaim, tie.Where)), 0
	case errors.Is(fit.err, structured.ErrFailedAllocationOnNode):
		return because("has", "have", "an invalid pool of devices"), 0
	}
	if taint := p.taintInTheWay(fit.attempt); taint != "" {
		return because("has", "have", "the device taint "+taint), 0
	}
	if short := p.shortage(fit.attempt); short != nil {
		rest := fmt.Sprintf("devices of class %s for %s", strings.Join(classesOf(short.request), " or "), short.claim)
		return cause{one: "lacks", many: "lack", rest: rest, devices: short.needs}, short.free
	}
	return because("has", "have", "no set of free devices that meets all the pod's requests and constraints"), 0
}

// shortage is a request that a node could not meet even if it were the only one.
type shortage struct {
	claim   deviceClaim
	request resourcev1.DeviceRequest
	// needs is zero for a request of all devices, or of several choices.
	needs, free int64
}

func (p *Placer) shortage(try attempt) *shortage {
	for _, claim := range try.claims {
		for _, request := range claim.requests.API().Requests {
			alone := try
			if exact := request.Exactly; exact != nil && exact.AllocationMode == resourcev1.DeviceAllocationModeExactCount {
				if free := p.countFree(try, *exact); free < exact.Count {
					return &shortage{claim, request, exact.Count, free}
				}
			} else if alone.claims = []deviceClaim{{requests: only(request)}}; p.allocate(alone).refuses() {
				return &shortage{claim: claim, request: request}
			}
		}
	}
	return nil
}

func (a *answer) refuses() bool { return a.err == nil && len(a.allocations) == 0 }

// countFree allocates a request's devices one at a time, until it has enough or finds none.
func (p *Placer) countFree(try attempt, request resourcev1.ExactDeviceRequest) (free int64) {
	needs := request.Count
	request.Count = 1
	try.claims, try.taken = []deviceClaim{{requests: only(resourcev1.DeviceRequest{Name: "one", Exactly: &request})}}, slices.Clone(try.taken)
	for ; free < needs; free++ {
		found := p.allocate(try).allocations
		if len(found) == 0 {
			break
		}
		// One request never gets a device twice, so a share counts as all of it.
		device := found[0].Devices[0]
		device.Shared = false
		try.taken = append(try.taken, &device)
	}
	return free
}

// taintInTheWay names a device taint without which the claims could be allocated.
func (p *Placer) taintInTheWay(try attempt) string {
	try.ignoreTaints = true
	for i, allocation := range p.allocate(try).allocations {
		for _, device := range allocation.Devices {
			tolerations := tolerationsOf(try.claims[i].requests, device.Request)
			for _, taint := range p.taintsOf(device) {
				if (taint.Effect == resourcev1.DeviceTaintEffectNoSchedule || taint.Effect == resourcev1.DeviceTaintEffectNoExecute) &&
					!slices.ContainsFunc(tolerations, func(t resourcev1.DeviceToleration) bool { return resourceclaim.ToleratesTaint(t, taint) }) {
					return strings.TrimSuffix(taint.Key+"="+taint.Value, "=") + ":" + string(taint.Effect)
				}
			}
		}
	}
	return ""
}

func (p *Placer) taintsOf(allocated cluster.AllocatedDevice) (taints []resourcev1.DeviceTaint) {
	for _, slice := range p.devices().slicesOf([]cluster.DevicePool{allocated.Pool}) {
		for _, device := range slice.Spec.Devices {
			if device.Name == allocated.Name {
				taints = append(taints, device.Taints...)
			}
		}
	}
	return taints
}

func tolerationsOf(requests cluster.DeviceRequests, name string) []resourcev1.DeviceToleration {
	for _, request := range requests.API().Requests {
		if request.Name == name && request.Exactly != nil {
			return request.Exactly.Tolerations
		}
		for _, choice := range request.FirstAvailable {
			if request.Name+"/"+choice.Name == name {
				return choice.Tolerations
			}
		}
	}
	return nil
}
