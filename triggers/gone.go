package triggers

import "github.com/reseat/reseat/internal/cluster"

// recheckGone ends the wait of each key whose node or workload a change has removed.
// No event is about such a target again, so its timer would otherwise run out in full, which can take days.
func (d *Dispatcher) recheckGone(change cluster.Change) {
	if change.New != nil || len(d.waiting.parked) == 0 {
		return
	}
	c, node := d.options.Cluster, change.Ref().Name
	var gone []cluster.Target
	if pod, _ := change.Pods(); pod != nil {
		if node = pod.NodeName; c.Workload(pod.Workload) == nil {
			gone = append(gone, cluster.Target(pod.Workload))
		}
	} else if change.Ref().Kind != cluster.KindNode {
		return
	}
	if c.Node(node) == nil && len(c.PodsOn(node)) == 0 {
		gone = append(gone, cluster.NodeTarget(node))
	}
	for _, target := range gone {
		for _, s := range d.running {
			if p := d.waiting.parked[Key{s, target}]; p != nil {
				d.recheck([]*parked{p})
			}
		}
	}
}
