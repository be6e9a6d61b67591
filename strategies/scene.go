package strategies

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/planner"
)

// Scene is everything that one strategy may read.
type Scene struct {
	Cluster *cluster.Cluster
	Now     time.Time
	// Nodes is the policy's nodeSelector.
	Nodes labels.Selector
	// After is how long the state behind an event must last before it counts for this strategy.
	After func(cluster.Event, *cluster.Node, *cluster.Taint) time.Duration
	// BrakeReleased restarts the clocks of unknown pods.
	BrakeReleased time.Time
	// DefaultSpread is the policy's scheduler.defaultConstraints.
	DefaultSpread []cluster.Spread
	// Levels is kept up to date for a Gauge.
	Levels Levels
	// Filling, likewise, holds the nodes that were underutilized when Reseat began to send them pods, and until when that counts.
	Filling map[string]time.Time

	// Prices is the policy's, and FillTo the targets of its LowNodeUtilization, if it has one that goes by requests.
	Prices cluster.Prices
	FillTo cluster.Percentages
	// Plans is what the strategy has begun. Planner is nil outside an evaluation.
	Plans   decision.Plans
	Planner *planner.Planner
	// About is the one pod that an explanation asks about, if there is one. Proposals for others may be left out.
	About *cluster.Pod
	// Enough, if it is not zero, lets an evaluation return only its first so many proposals, and set Result.More.
	Enough int
}

// Open reports whether pods may be sent to a node.
func (s *Scene) Open(node *cluster.Node) bool {
	return s.works(node) && node.Available() && node.Closing() == "" &&
		node.FindTaint((*cluster.Taint).Drains) == nil && !s.OpensAt(node).After(s.Now)
}

// OpensAt is when a node will have been available for long enough.
func (s *Scene) OpensAt(node *cluster.Node) time.Time {
	return s.oldEnoughAt(cluster.NodeReady, node, nil, node.AvailableSince)
}

// oldEnoughAt is when a state that began at since has lasted for its event's `after`.
func (s *Scene) oldEnoughAt(event cluster.Event, node *cluster.Node, taint *cluster.Taint, since time.Time) time.Time {
	if since.IsZero() {
		return since
	}
	return since.Add(s.After(event, node, taint))
}

// works reports whether pods may be moved off a node.
func (s *Scene) works(node *cluster.Node) bool {
	return node != nil && node.Ready() && s.Nodes.Matches(node.Labels)
}

// working returns a node that pods may be moved off, or nil.
func (s *Scene) working(name string) *cluster.NodeInfo {
	if node := s.Cluster.Node(name); node != nil && s.works(node.Node) {
		return node
	}
	return nil
}

// opens reports whether a node's event may have given pods a new place to go.
func (s *Scene) opens(signal *cluster.Signal) bool {
	return (signal.Event == cluster.NodeReady || signal.Event == cluster.NodeChanged || signal.TaintRemoved) && s.Open(signal.Node)
}

// resumes reports whether a node's event may have brought its pods into reach.
func (s *Scene) resumes(signal *cluster.Signal) bool {
	return s.works(signal.Node) &&
		(signal.Event == cluster.NodeReady || (signal.Event == cluster.NodeChanged && !s.works(signal.OldNode)))
}

// immobile says why no strategy moves the pod, or nothing if one may.
func (s *Scene) immobile(pod *cluster.Pod) string {
	node := s.Cluster.Node(pod.NodeName)
	switch {
	case pod.Finished():
		return fmt.Sprintf("the pod has finished (%s), so there is nothing to move", pod.Phase)
	case pod.NodeName == "":
		return "the pod has no node yet"
	case node == nil:
		return fmt.Sprintf("its node %s does not exist", pod.NodeName)
	case !s.Nodes.Matches(node.Labels):
		return s.outsideSelector(pod)
	case !node.Ready():
		return fmt.Sprintf("its node %s is not Ready; PodLifeTime with the state Unknown evicts the pods of a lost node", node.Name)
	}
	return ""
}

func (s *Scene) outsideSelector(pod *cluster.Pod) string {
	return fmt.Sprintf("its node %s is outside the policy's nodeSelector %q", pod.NodeName, s.Nodes)
}
