package forecast

import (
	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/planner"
)

// Rate returns a test of single nodes for a pod's replacement, for the planner. The pod must have left in a what-if, and
// while the test is in use, only the pods of the node under test may change.
func (f *Forecaster) Rate(request Request) func(*cluster.NodeInfo) planner.Rating {
	cycle, from := f.placer.PreFilter(request.Pod.Template), f.placer.Cluster.Node(request.Pod.NodeName)
	if cycle.Unknown != "" || from == nil || (len(request.Pod.Claims) > 0 && cycle.Pin(request.Pod) != "") || cycle.DevicePin(request.Pod) != "" {
		return nil
	}
	destinations, worse := f.destinationsFor(&request), cycle.WorseThan(from.Node)
	return func(node *cluster.NodeInfo) planner.Rating {
		switch {
		case !cycle.Fits(node) || !destinations.good(node):
			return planner.Unfit
		case worse(node.Node) != "":
			return planner.Worse
		}
		return planner.Good
	}
}
