package strategies

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/planner"
)

// fewestNodes keeps a cluster from being packed onto one node.
const fewestNodes = 2

// headroom is how many nodes HighNodeUtilization may still give up.
type headroom struct {
	strategy *highUtilization
	scene    *Scene
	// underutilized is what numberOfNodes leaves, and inService what fewestNodes does.
	underutilized, inService *planner.Quota
	perZone                  map[string]*planner.Quota
	taken                    map[*planner.Quota]int
}

// inService leaves out a node that is set aside for special pods and is empty or never removed, such as a control plane's.
func inService(s *Scene, node *cluster.NodeInfo) bool {
	return s.Open(node.Node) && ((node.MovablePods > 0 && node.Kept == "") || (&cluster.Rules{}).Untolerated(node.Node) == nil)
}

// survey returns the headroom, the underutilized nodes that have pods to move (cheapest first), and those that have none.
func (h *highUtilization) survey(s *Scene) (room headroom, candidates, idle []*cluster.NodeInfo) {
	room = headroom{h, s, &planner.Quota{Most: -h.args.NumberOfNodes}, &planner.Quota{Most: -fewestNodes}, map[string]*planner.Quota{}, map[*planner.Quota]int{}}
	for _, node := range s.Cluster.Nodes() {
		serving := inService(s, node)
		if serving {
			room.inService.Most++
			room.zone(node).Most++
		}
		if node.Closing() != "" || !s.settledAt(Under, node.Node) {
			continue
		}
		switch {
		case node.Kept != "":
			room.underutilized.Most += rank(serving)
		case h.inUse(node):
			candidates = append(candidates, node)
		case serving:
			idle = append(idle, node)
		}
	}
	room.underutilized.Most += len(candidates) + len(idle)
	slices.SortStableFunc(candidates, func(a, b *cluster.NodeInfo) int {
		return cmp.Or(cmp.Compare(a.MovablePods, b.MovablePods), cmp.Compare(a.Load.CPU, b.Load.CPU), cmp.Compare(a.Load.Memory, b.Load.Memory))
	})
	return room, candidates, idle
}

// zone is the quota that keeps a zone's last node.
func (r headroom) zone(node *cluster.NodeInfo) *planner.Quota {
	zone := node.Labels[corev1.LabelTopologyZone]
	if r.perZone[zone] == nil {
		r.perZone[zone] = &planner.Quota{Most: -rank(zone != "")}
	}
	return r.perZone[zone]
}

// quotas lists those that the node counts against. One that keeps some of its pods stays in service.
func (r headroom) quotas(node *cluster.NodeInfo) []*planner.Quota {
	if !inService(r.scene, node) || r.strategy.frees(node) != nil {
		return []*planner.Quota{r.underutilized}
	}
	return []*planner.Quota{r.underutilized, r.inService, r.zone(node)}
}

// fork returns a headroom whose takes do not count in this one.
func (r headroom) fork() headroom {
	r.taken = maps.Clone(r.taken)
	return r
}

// take gives a node up, or says why it has to stay.
func (r headroom) take(quotas []*planner.Quota) string {
	for _, quota := range quotas {
		if r.taken[quota] >= quota.Most {
			return r.usedUp(quota)
		}
	}
	for _, quota := range quotas {
		r.taken[quota]++
	}
	return ""
}

func (r headroom) usedUp(quota *planner.Quota) string {
	if keeps := r.strategy.args.NumberOfNodes; quota == r.underutilized {
		return fmt.Sprintf("%d nodes are underutilized, and `numberOfNodes` keeps %d", quota.Most+keeps, keeps)
	}
	for zone, last := range r.perZone {
		if quota == last {
			return "it is the last node of zone " + zone
		}
	}
	return fmt.Sprintf("at least %d nodes are kept", fewestNodes)
}

// overdrawn says why a node that was given up is needed after all, since others have gone. It is empty if it is not.
func (r headroom) overdrawn(node *cluster.NodeInfo) string {
	for _, quota := range []*planner.Quota{r.inService, r.zone(node)} {
		if quota.Most < 0 && node.Available() && node.Consolidating() {
			return r.usedUp(quota)
		}
	}
	return ""
}
