package strategies

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

type highUtilizationArgs struct {
	utilizationArgs
	EvictionModes []string `json:"evictionModes"`
	// MetricsUtilization is an arg that one older release took and never read.
	MetricsUtilization *metricsArgs `json:"metricsUtilization"`
}

const (
	onlyThresholdingResources = "OnlyThresholdingResources"
	// fewestNodes keeps a cluster from being packed onto one node.
	fewestNodes = 2
)

// highUtilization empties underutilized nodes, one at a time, so that an autoscaler can remove them.
type highUtilization struct {
	args      *highUtilizationArgs
	resources []corev1.ResourceName
}

func (a *highUtilizationArgs) Build(problems *Problems) Strategy {
	a.check(problems)
	oneOf(problems, "evictionModes", a.EvictionModes, onlyThresholdingResources)
	if a.MetricsUtilization != nil {
		problems.warn(field.Forbidden(field.NewPath("metricsUtilization"), "has no effect; this strategy always goes by requests"))
	}
	return &highUtilization{args: a, resources: a.Thresholds.resources()}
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
	if signal.Pod != nil && (signal.Node == nil || !signal.Rearranges() || (!signal.Node.Emptying && !s.settledAt(Under, signal.Node))) {
		return Reach{}
	}
	return Reach{Targets: h.Targets(s)}
}

func (h *highUtilization) Classifier(s *Scene) func(*cluster.NodeInfo) Level {
	return func(node *cluster.NodeInfo) Level {
		if !counted(s, meter{}, node) || !rated(node, h.resources) {
			return Unmeasured
		}
		for _, name := range h.resources {
			if (meter{}).node(node, name) > h.args.Thresholds[name] {
				return Normal
			}
		}
		return Under
	}
}

// headroom is the nodes that may still be given up.
type headroom struct {
	// spare is how many more may go; underutilized is how many of those that stay are so.
	spare, underutilized int
	perZone              map[string]int
}

// inService leaves out a node that is set aside for special pods and is empty or never removed, such as a control plane's.
func inService(s *Scene, node *cluster.NodeInfo) bool {
	return s.Open(node.Node) && ((node.MovablePods > 0 && node.Kept == "") || (&cluster.Rules{}).Untolerated(node.Node) == nil)
}

// survey returns the headroom, the underutilized nodes that have movable pods (cheapest first), and those that have none.
func (h *highUtilization) survey(s *Scene) (r headroom, candidates, idle []*cluster.NodeInfo) {
	r = headroom{spare: -fewestNodes, perZone: map[string]int{}}
	for _, node := range s.Cluster.Nodes() {
		serving := inService(s, node)
		if serving {
			r.spare++
			r.perZone[node.Labels[corev1.LabelTopologyZone]]++
		}
		if !s.settledAt(Under, node.Node) || node.Consolidating() {
			continue
		}
		switch {
		case node.Kept != "":
			r.underutilized += rank(serving)
		case node.MovablePods > 0:
			candidates = append(candidates, node)
		case serving:
			idle = append(idle, node)
		}
	}
	r.underutilized += len(candidates) + len(idle)
	slices.SortStableFunc(candidates, func(a, b *cluster.NodeInfo) int {
		return cmp.Or(cmp.Compare(a.MovablePods, b.MovablePods), cmp.Compare(a.Load.CPU, b.Load.CPU), cmp.Compare(a.Load.Memory, b.Load.Memory))
	})
	return r, candidates, idle
}

// take gives a node up, or says why it has to stay.
func (h *highUtilization) take(s *Scene, r *headroom, node *cluster.NodeInfo) string {
	if r.underutilized <= h.args.NumberOfNodes {
		return fmt.Sprintf("%d nodes are underutilized, and `numberOfNodes` keeps %d", r.underutilized, h.args.NumberOfNodes)
	}
	if inService(s, node) {
		zone := node.Labels[corev1.LabelTopologyZone]
		if r.spare <= 0 {
			return fmt.Sprintf("at least %d nodes are kept", fewestNodes)
		}
		if zone != "" && r.perZone[zone] <= 1 {
			return "it is the last node of zone " + zone
		}
		r.spare--
		r.perZone[zone]--
	}
	r.underutilized--
	return ""
}

func movablePods(node *cluster.NodeInfo) []*cluster.Pod {
	pods := slices.DeleteFunc(slices.Clone(node.Pods), func(pod *cluster.Pod) bool { return !pod.Movable() || pod.NodeBound() })
	// The largest first, while there is most room for it.
	slices.SortFunc(pods, func(a, b *cluster.Pod) int {
		return cmp.Or(cmp.Compare(b.Requests.CPU, a.Requests.CPU), cmp.Compare(b.Requests.Memory, a.Requests.Memory), leastMissed(a, b))
	})
	return pods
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
		why := h.args.excluded(pod)
		requests := func(name corev1.ResourceName) bool { return name != corev1.ResourcePods && pod.Requests.Get(name) > 0 }
		if why == "" && len(h.args.EvictionModes) > 0 && !slices.ContainsFunc(h.resources, requests) {
			why = "it requests no resource of `thresholds`, and `evictionModes` is " + onlyThresholdingResources
		}
		if why != "" {
			return fmt.Sprintf("the node would not be freed: pod %s stays, as %s", pod.Key(), why)
		}
	}
	return ""
}

func (h *highUtilization) describe(node *cluster.NodeInfo) string {
	return describeLoad(meter{}, node, "threshold", h.args.Thresholds)
}

func (h *highUtilization) Evaluate(s *Scene, _ cluster.Target) Result {
	var result Result
	for _, node := range s.Cluster.Nodes() {
		if !node.Emptying || !s.works(node.Node) {
			continue
		}
		// The drain was judged in this order, and in another the pods might not all fit.
		if pods := movablePods(node); len(pods) > 0 {
			result.Proposals = append(result.Proposals, decision.Proposal{
				Kind: decision.OptionalMove, Pod: pods[0], Refusal: cmp.Or(kept(node), h.pinned(pods)),
				Reason: fmt.Sprintf("node %s is being emptied: %s", node.Name, h.describe(node)),
			})
		}
	}
	if result.Examined = len(result.Proposals); result.Examined > 0 {
		return result
	}
	whole, candidates, idle := h.survey(s)
	for _, node := range candidates {
		r := whole
		r.perZone = maps.Clone(whole.perZone)
		if h.take(s, &r, node) != "" {
			continue
		}
		drain := &decision.Drain{Node: node.Name, Pods: movablePods(node), Idle: sync.OnceValue(func() (names []string) {
			for _, empty := range idle {
				if h.take(s, &r, empty) == "" {
					names = append(names, empty.Name)
				}
			}
			return names
		})}
		result.Examined += len(drain.Pods)
		result.Proposals = append(result.Proposals, decision.Proposal{
			Kind: decision.OptionalMove, Drain: drain, Refusal: h.pinned(drain.Pods),
			Reason: fmt.Sprintf("node %s is underutilized: %s", node.Name, h.describe(node)),
		})
	}
	return result
}

func (h *highUtilization) Measure() string { return "nodes in use" }

// Cost takes a node that is never given up to be in use even when it is empty.
func (h *highUtilization) Cost(s *Scene, _ *cluster.Pod) decision.Cost {
	return func(node *cluster.NodeInfo) float64 {
		spare := node.MovablePods == 0 && node.Kept == "" && rated(node, h.resources)
		return float64(rank(s.Nodes.Matches(node.Labels) && (spare || node.Consolidating())))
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
		return "the pod belongs to its node and does not keep it in use"
	case node.Kept != "":
		return kept(node)
	case node.Consolidating():
		return fmt.Sprintf("node %s is being emptied, largest pod first, and it is not yet this pod's turn", node.Name)
	case !rated(node, h.resources):
		return whyUnrated(node, h.resources)
	case !under:
		return fmt.Sprintf("node %s is not under `thresholds`: %s", node.Name, h.describe(node))
	case oldEnough.After(s.Now):
		return fmt.Sprintf("node %s has not been underutilized for long enough; that counts from %s", node.Name, oldEnough.UTC().Format(time.RFC3339))
	}
	r, _, _ := h.survey(s)
	return fmt.Sprintf("node %s is underutilized, but %s", node.Name, cmp.Or(h.take(s, &r, node), "another node is being emptied first"))
}
