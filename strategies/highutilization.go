package strategies

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

type highUtilizationArgs struct {
	utilizationArgs
	EvictionModes []string   `json:"evictionModes"`
	FillTo        thresholds `json:"fillTo"`
	ParallelNodes *int       `json:"parallelNodes"`
	// MetricsUtilization is an arg that one older release took and never read.
	MetricsUtilization *metricsArgs `json:"metricsUtilization"`
}

const (
	onlyThresholdingResources = "OnlyThresholdingResources"
	// alternatives is how many nodes of a plan are proposed at once, so that one that has to wait does not hold up the rest.
	alternatives = 8
)

// highUtilization empties underutilized nodes, so that an autoscaler can remove them.
type highUtilization struct {
	args      *highUtilizationArgs
	resources []corev1.ResourceName
	parallel  int
}

func (a *highUtilizationArgs) Build(problems *Problems) Strategy {
	a.check(problems)
	oneOf(problems, "evictionModes", a.EvictionModes, onlyThresholdingResources)
	if a.MetricsUtilization != nil {
		problems.warn(field.Forbidden(field.NewPath("metricsUtilization"), "has no effect; this strategy always goes by requests"))
	}
	if len(a.FillTo) > 0 {
		a.FillTo.check("fillTo", problems)
	}
	h := &highUtilization{args: a, resources: a.Thresholds.resources(), parallel: ptr.Deref(a.ParallelNodes, 1)}
	if h.parallel < 1 {
		problems.fail(field.Invalid(field.NewPath("parallelNodes"), h.parallel, "must be at least 1"))
	}
	return h
}

func (h *highUtilization) consolidates()                        {}
func (h *highUtilization) Relative() bool                       { return false }
func (h *highUtilization) UsageSource() cluster.UsageSource     { return "" }
func (h *highUtilization) TargetOf(*cluster.Pod) cluster.Target { return cluster.Pool() }
func (h *highUtilization) Targets(*Scene) []cluster.Target      { return []cluster.Target{cluster.Pool()} }

func (h *highUtilization) Events() []cluster.Event {
	return []cluster.Event{
		cluster.UtilizationChanged, cluster.NodeReady, cluster.NodeChanged, cluster.NodeRemoved, cluster.TaintChanged,
		cluster.PodPlaced, cluster.PodChanged, cluster.PodRemoved,
	}
}

func (h *highUtilization) Affected(s *Scene, signal *cluster.Signal) Reach {
	if signal.Pod != nil && (signal.Node == nil || !signal.Rearranges() || (signal.Node.PlanTaint == "" && !s.settledAt(Under, signal.Node))) {
		return Reach{}
	}
	return Reach{Targets: h.Targets(s)}
}

func (h *highUtilization) Classifier(s *Scene) func(*cluster.NodeInfo) Level {
	return func(node *cluster.NodeInfo) Level {
		if !counted(s, meter{}, node) || !rated(node, h.resources) {
			return Unmeasured
		}
		if !h.under(node) {
			return Normal
		}
		return Under
	}
}

func (h *highUtilization) under(node *cluster.NodeInfo) bool {
	return !slices.ContainsFunc(h.resources, func(name corev1.ResourceName) bool { return (meter{}).node(node, name) > h.args.Thresholds[name] })
}

// frees lists the resources whose pods leave the node. It is empty when that is all of its pods.
func (h *highUtilization) frees(node *cluster.NodeInfo) []corev1.ResourceName {
	if len(h.args.EvictionModes) == 0 || !slices.ContainsFunc(node.Pods, func(pod *cluster.Pod) bool { return keepsInUse(pod) && !h.evicts(pod) }) {
		return nil
	}
	// No container requests the resource "pods". The name stands for none at all where there is no other.
	return append(slices.DeleteFunc(slices.Clone(h.resources), func(name corev1.ResourceName) bool { return name == corev1.ResourcePods }), "")
}

func keepsInUse(pod *cluster.Pod) bool { return pod.Settled() && !pod.NodeBound() }

// evicts reports whether evictionModes lets the pod go.
func (h *highUtilization) evicts(pod *cluster.Pod) bool {
	return len(h.args.EvictionModes) == 0 ||
		slices.ContainsFunc(h.resources, func(name corev1.ResourceName) bool { return name != corev1.ResourcePods && pod.Requests.Get(name) > 0 })
}

// inUse reports whether the node has a pod that the strategy would have to move to free it.
func (h *highUtilization) inUse(node *cluster.NodeInfo) bool {
	if len(h.args.EvictionModes) == 0 {
		return node.MovablePods > 0
	}
	return slices.ContainsFunc(node.Pods, func(pod *cluster.Pod) bool { return keepsInUse(pod) && h.evicts(pod) })
}

// drain is the node's pods as they are now. like, if not nil, gives the rest.
func (h *highUtilization) drain(node *cluster.NodeInfo, like *decision.Drain) *decision.Drain {
	drain := decision.Drain{Node: node.Name, Frees: h.frees(node)}
	if like != nil {
		drain = *like
	}
	drain.Parallel, drain.Pods = h.parallel, podsLeft(node, &drain)
	return &drain
}

// kept says why emptying the node would free nothing, or nothing.
func kept(node *cluster.NodeInfo) string {
	if node.Kept == "" {
		return ""
	}
	return fmt.Sprintf("no autoscaler will remove node %s: %s", node.Name, node.Kept)
}

// pinned says why the strategy's own args keep one of the pods in place, or nothing.
func (h *highUtilization) pinned(pods []*cluster.Pod) string {
	for _, pod := range pods {
		if why := h.args.excluded(pod); why != "" {
			return fmt.Sprintf("the node would not be freed: pod %s stays, as %s", pod.Key(), why)
		}
	}
	return ""
}

func (h *highUtilization) fillTo(s *Scene) cluster.Percentages {
	if len(h.args.FillTo) > 0 {
		return cluster.Percentages(h.args.FillTo)
	}
	return s.FillTo
}

func (h *highUtilization) describe(node *cluster.NodeInfo) string {
	return describeLoad(meter{}, node, "threshold", h.args.Thresholds)
}

// Evaluate proposes the next move of each node whose turn has come and, while there is a turn to give, nodes to have it.
func (h *highUtilization) Evaluate(s *Scene, _ cluster.Target) (result Result) {
	for _, drain := range s.Plans.Moving {
		if move, left := nextMove(s, drain); move != nil {
			node := s.Cluster.Node(drain.Node)
			move.Reason, move.FillTo = fmt.Sprintf("node %s is being emptied: %s", node.Name, h.describe(node)), h.fillTo(s)
			if move.Refusal = cmp.Or(kept(node), h.pinned(left)); drain.Partial() {
				move.Reason = fmt.Sprintf("node %s is losing the pods that request a resource of `thresholds`: %s", node.Name, h.describe(node))
			}
			result.Proposals = append(result.Proposals, *move)
		}
	}
	result.Examined = len(result.Proposals)
	var drains []decision.Proposal
	switch {
	case len(s.Plans.Moving) >= h.parallel:
	case len(s.Plans.Queued) > 0:
		drains = h.fromQueue(s)
	case s.Plans.Consolidating: // the guard would refuse whatever a search found
		result.Waits = []decision.Wait{decision.On(decision.AnyOf(decision.TopicMoves, ""))}
	default:
		drains, result.Next = h.afresh(s), nextSettled(s)
	}
	for _, proposal := range drains {
		result.Examined += len(proposal.Drain.Pods)
	}
	result.Proposals = append(result.Proposals, drains...)
	return result
}

func (h *highUtilization) propose(s *Scene, drain *decision.Drain) decision.Proposal {
	return decision.Proposal{
		Kind: decision.OptionalMove, Drain: drain, Refusal: h.pinned(drain.Pods), FillTo: h.fillTo(s),
		Reason: fmt.Sprintf("node %s is underutilized: %s", drain.Node, h.describe(s.Cluster.Node(drain.Node))),
	}
}

func (h *highUtilization) Measure() string { return "nodes in use" }

// spare is false for a node that is never given up, which is in use even when it is empty.
func (h *highUtilization) spare(node *cluster.NodeInfo) bool {
	return node.Kept == "" && !h.inUse(node) && rated(node, h.resources)
}

func (h *highUtilization) Cost(s *Scene, pod *cluster.Pod) decision.Cost {
	return func(node *cluster.NodeInfo) float64 {
		// Under evictionModes, a pod that never has to leave keeps only an empty node in use.
		spare := h.spare(node) && (h.evicts(pod) || node.MovablePods == 0)
		return float64(rank(s.Nodes.Matches(node.Labels) && (spare || node.Closing() != "")))
	}
}

func (h *highUtilization) Explain(s *Scene, pod *cluster.Pod) string {
	if why := s.immobile(pod); why != "" {
		return why
	}
	node := s.Cluster.Node(pod.NodeName)
	oldEnough, under := s.at(Under, node.Node)
	switch {
	case pod.NodeBound():
		return "a DaemonSet or static pod does not keep its node in use"
	case node.Kept != "":
		return kept(node)
	case node.Consolidating():
		return fmt.Sprintf("node %s is being emptied, largest pod first, and it is not yet this pod's turn", node.Name)
	case !h.evicts(pod):
		return "the pod requests no resource of `thresholds`, and `evictionModes` is " + onlyThresholdingResources
	case node.Closing() != "":
		return fmt.Sprintf("room is being made on node %s, and this pod moves later or not at all", node.Name)
	case !rated(node, h.resources):
		return whyUnrated(node, h.resources)
	case !under:
		return fmt.Sprintf("node %s is not under `thresholds`: %s", node.Name, h.describe(node))
	case oldEnough.After(s.Now):
		return fmt.Sprintf("node %s has not been underutilized for long enough; Reseat waits until %s", node.Name, oldEnough.UTC().Format(time.RFC3339))
	}
	room, _, _ := h.survey(s)
	return fmt.Sprintf("node %s is underutilized, but %s", node.Name, cmp.Or(room.take(room.quotas(node)), "another node is being emptied first"))
}
