package placement

import (
	"maps"
	"slices"

	"github.com/reseat/reseat/internal/cluster"
)

// unschedulable remembers the templates of Pending pods that fit no node, as the scheduler's queue does.
// After an outage there are thousands, and every prediction asks about each.
type unschedulable struct {
	mark cluster.Mark
	// cycles holds until a related pod shifts, so that a node which has gained room needs only one test.
	cycles map[*cluster.Template]*CycleState
}

// Choices returns the nodes among which the scheduler picks for a Pending pod. If there is none, the Placer remembers that.
func (cycle *CycleState) Choices(pod *cluster.Pod) []*cluster.NodeInfo {
	best := cycle.Rank(cycle.Sample(pod.Name)).Best()
	if p, t := cycle.placer, cycle.template; len(best) == 0 && CanRemember(t) {
		p.catchUp()
		if p.unschedulable.cycles == nil {
			p.unschedulable.cycles = map[*cluster.Template]*CycleState{}
		}
		p.unschedulable.cycles[t] = cycle
	}
	return best
}

// CanRemember is false where an unrelated pod on another node can free a volume or a device, and for pods that each have their own node.
func CanRemember(t *cluster.Template) bool {
	return len(t.Claims)+len(t.Ephemeral) == 0 && !t.MayUseDevices() && !t.NodeBound()
}

// StillUnschedulable reports whether Choices has found no node for the template, and nothing since can have changed that.
func (p *Placer) StillUnschedulable(t *cluster.Template) bool {
	p.catchUp()
	return p.unschedulable.cycles[t] != nil
}

func (p *Placer) catchUp() {
	u := &p.unschedulable
	shifts, ok := p.Cluster.CatchUp(&u.mark)
	if !ok {
		u.cycles = nil
	}
	if len(u.cycles) == 0 || len(shifts) == 0 {
		return
	}
	var shifted []*cluster.Template
	var freed []*cluster.NodeInfo
	for _, shift := range cluster.Net(shifts) {
		node := p.Cluster.Node(shift.Pod.NodeName)
		if node == nil {
			if shift.Sign < 0 { // it may have been the template's last Pending pod
				delete(u.cycles, shift.Pod.Template)
			}
			continue
		}
		if !slices.Contains(shifted, shift.Pod.Template) {
			shifted = append(shifted, shift.Pod.Template)
		}
		if shift.Sign < 0 && !slices.Contains(freed, node) {
			freed = append(freed, node)
		}
	}
	if len(shifted) == 0 {
		return
	}
	maps.DeleteFunc(u.cycles, func(t *cluster.Template, cycle *CycleState) bool {
		return slices.ContainsFunc(shifted, func(other *cluster.Template) bool { return Related(p.Cluster, t, other) }) ||
			slices.ContainsFunc(freed, cycle.Fits)
	})
}
