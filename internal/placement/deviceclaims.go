package placement

import (
	"fmt"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/reseat/reseat/internal/cluster"
)

// deviceClaim is one of a pod's claims: one that exists, or one that will be made for the pod.
type deviceClaim struct {
	// name is what a reason calls it: the name of a named claim, the pod's name for one from a template, or an extended resource.
	name     string
	requests cluster.DeviceRequests
	existing *cluster.ResourceClaim
	// named is set for a claim that other pods may name too, and extended for one that stands for an extended resource.
	named, extended bool
}

func (c deviceClaim) String() string {
	if c.extended {
		return c.name
	}
	return "claim " + c.name
}

// findClaims resolves a pod's resourceClaims, given the claims that were made for it. It also says which one is missing, if one is.
func findClaims(c *cluster.Cluster, t *cluster.Template, own []*cluster.ResourceClaim) (found []deviceClaim, missing string) {
	for _, entry := range t.DeviceClaims() {
		claim := deviceClaim{name: entry.Name}
		if entry.Claim != "" {
			claim.name, claim.named = entry.Claim, true
			if claim.existing = cluster.Find[*cluster.ResourceClaim](c, cluster.KindResourceClaim, t.Namespace, entry.Claim); claim.existing == nil {
				return nil, fmt.Sprintf("ResourceClaim %s does not exist", entry.Claim)
			}
		} else {
			claim.existing = firstClaim(own, func(made *cluster.ResourceClaim) bool { return made.Entry == entry.Name })
		}
		if claim.existing != nil {
			claim.requests = claim.existing.Requests
		} else if template := cluster.Find[*cluster.ClaimTemplate](c, cluster.KindClaimTemplate, t.Namespace, entry.Template); template != nil {
			claim.requests = template.Requests
		} else {
			return nil, fmt.Sprintf("ResourceClaimTemplate %s does not exist", entry.Template)
		}
		if !slices.Contains(found, claim) { // two entries may name one claim
			found = append(found, claim)
		}
	}
	return found, ""
}

// firstClaim prefers an allocated claim, then the first by name. A controller that restarts can make a second.
func firstClaim(claims []*cluster.ResourceClaim, matches func(*cluster.ResourceClaim) bool) (first *cluster.ResourceClaim) {
	for _, claim := range claims {
		switch {
		case !matches(claim):
		case first == nil, claim.Allocation != nil && first.Allocation == nil:
			first = claim
		case (claim.Allocation == nil) == (first.Allocation == nil) && claim.Name < first.Name:
			first = claim
		}
	}
	return first
}

// extendedClaims returns what the scheduler claims on a node for the pod's extended resources, unless it has done so.
func extendedClaims(c *cluster.Cluster, t *cluster.Template, own []*cluster.ResourceClaim, node *cluster.Node) (claims []deviceClaim) {
	for _, amount := range t.Requests.Extended {
		if !c.DeviceBacked(amount.Name) || t.DeviceCount(amount.Name, node) <= 0 {
			continue
		}
		if made := firstClaim(own, func(made *cluster.ResourceClaim) bool { return made.Extended && made.Allocation != nil }); made != nil {
			return []deviceClaim{{name: string(amount.Name), requests: made.Requests, existing: made, extended: true}}
		}
		request := resourcev1.ExactDeviceRequest{DeviceClassName: c.BackingClass(amount.Name).Name, Count: t.DeviceCount(amount.Name, node)}
		claims = append(claims, deviceClaim{name: string(amount.Name), requests: only(resourcev1.DeviceRequest{Name: "devices", Exactly: &request}), extended: true})
	}
	return claims
}

func only(request resourcev1.DeviceRequest) cluster.DeviceRequests {
	return cluster.NewDeviceRequests(resourcev1.DeviceClaim{Requests: []resourcev1.DeviceRequest{request}})
}

// classesOf lists the classes that a request names.
func classesOf(request resourcev1.DeviceRequest) (names []string) {
	if request.Exactly != nil {
		names = append(names, request.Exactly.DeviceClassName)
	}
	for _, choice := range request.FirstAvailable {
		if !slices.Contains(names, choice.DeviceClassName) {
			names = append(names, choice.DeviceClassName)
		}
	}
	return names
}
