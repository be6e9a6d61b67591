package cluster

import (
	"reflect"
	"slices"
)

// CouldRun reports whether the node admits the pod, and would be large enough if it were empty. It does not look at devices.
func (t *Template) CouldRun(node *Node) bool {
	want, have := &t.Requests, &node.Allocatable
	return want.CPU <= have.CPU && want.Memory <= have.Memory && want.Storage <= have.Storage && want.Pods <= have.Pods &&
		!slices.ContainsFunc(want.Extended, func(a Amount) bool { return a.Value > have.Get(a.Name) && !node.Delegates(a.Name) }) && t.Admits(node)
}

// RunsLike reports whether CouldRun gives two templates the same answers. Replicas of
// one revision need not: a webhook or a resize can change each by itself.
func (t *Template) RunsLike(u *Template) bool {
	return t == u || (t.needed() == u.needed() && reflect.DeepEqual(&t.Requests, &u.Requests) &&
		reflect.DeepEqual(t.Tolerations, u.Tolerations) && reflect.DeepEqual(t.required, u.required))
}

// Eligibility is which nodes could run a pod if they were empty, its bound volumes included.
type Eligibility struct {
	template *Template
	volumes  []*Volume
}

// Eligibility leaves out a volume that cannot be read. The guard holds such a pod, and says why.
func (c *Cluster) Eligibility(t *Template) Eligibility {
	e := Eligibility{template: t}
	for _, name := range t.Claims {
		if claim := Find[*Claim](c, KindClaim, t.Namespace, name); claim != nil {
			if volume := Find[*Volume](c, KindVolume, "", claim.Volume); volume != nil {
				e.volumes = append(e.volumes, volume)
			}
		}
	}
	return e
}

// Includes reports whether the node could run the pod.
func (e Eligibility) Includes(node *Node) bool {
	return e.template.CouldRun(node) && !slices.ContainsFunc(e.volumes, func(v *Volume) bool { return !v.Reaches(node) })
}

// Equal reports whether both include the same nodes in any cluster.
func (e Eligibility) Equal(other Eligibility) bool {
	return slices.EqualFunc(e.volumes, other.volumes, func(a, b *Volume) bool {
		return a.Where == b.Where && reflect.DeepEqual(a.affinity, b.affinity) && reflect.DeepEqual(a.zones, b.zones)
	}) && e.template.RunsLike(other.template)
}

// SelectsNodes reports whether the pod has a nodeSelector or required node affinity.
func (t *Template) SelectsNodes() bool { return t.required != nil || t.needed() != 0 }
