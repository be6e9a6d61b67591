package strategies

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

type lowUtilizationArgs struct {
	utilizationArgs
	TargetThresholds       thresholds `json:"targetThresholds"`
	UseDeviationThresholds bool       `json:"useDeviationThresholds"`
	EvictionLimits         struct {
		Node *uint `json:"node"`
	} `json:"evictionLimits"`
	MetricsUtilization *metricsArgs `json:"metricsUtilization"`
}

// lowUtilization moves pods off overloaded nodes while others are underutilized.
type lowUtilization struct {
	byNode
	args      *lowUtilizationArgs
	resources []corev1.ResourceName
	source    cluster.UsageSource
}

func (a *lowUtilizationArgs) Build(problems *Problems) Strategy {
	a.check(problems)
	a.TargetThresholds.check("targetThresholds", problems)
	resources := a.Thresholds.resources()
	if len(resources) > 0 && len(a.TargetThresholds) > 0 && !slices.Equal(resources, a.TargetThresholds.resources()) {
		problems.fail(field.Invalid(field.NewPath("targetThresholds"), field.OmitValueType{}, fmt.Sprintf("must have the same resources as thresholds: %v", resources)))
	}
	for _, name := range resources {
		if target, ok := a.TargetThresholds[name]; ok && !a.UseDeviationThresholds && a.Thresholds[name] > target {
			problems.fail(field.Invalid(field.NewPath("thresholds", string(name)), a.Thresholds[name], fmt.Sprintf("must not be above its target, %g", target)))
		}
	}
	return &lowUtilization{args: a, resources: resources, source: a.MetricsUtilization.source(resources, problems)}
}

func (l *lowUtilization) Events() []cluster.Event {
	return []cluster.Event{
		cluster.UtilizationChanged, cluster.NodeReady, cluster.NodeChanged, cluster.TaintChanged, cluster.PodPlaced, cluster.PodChanged,
	}
}

func (l *lowUtilization) Affected(s *Scene, signal *cluster.Signal) Reach {
	switch {
	case signal.Node == nil || !signal.Rearranges():
	case s.settledAt(Over, signal.Node) && signal.Event != cluster.TaintChanged:
		return onNode(signal.Node.Name)
	case len(s.Levels[Over]) > 0 && (signal.Event == cluster.UtilizationChanged || s.opens(signal)):
		return Reach{All: s.receives(signal.Node)}
	}
	return Reach{}
}

// Targets lists the overloaded nodes, the worst first.
func (l *lowUtilization) Targets(s *Scene) []cluster.Target {
	m := newMeter(s, l.source)
	_, high := l.bounds(s, m)
	excess := map[string]float64{}
	for name := range s.Levels[Over] {
		if node := s.Cluster.Node(name); node != nil && m.measures(node) {
			for _, resource := range l.resources {
				excess[name] += max(0, m.node(node, resource)-high[resource])
			}
		}
	}
	var targets []cluster.Target
	for _, name := range slices.SortedFunc(maps.Keys(excess), func(a, b string) int { return cmp.Or(cmp.Compare(excess[b], excess[a]), cmp.Compare(a, b)) }) {
		targets = append(targets, cluster.NodeTarget(name))
	}
	return targets
}

func (l *lowUtilization) Relative() bool                   { return l.args.UseDeviationThresholds }
func (l *lowUtilization) UsageSource() cluster.UsageSource { return l.source }

// FillTo is how full the strategy lets a node be, where that is a fixed share of its requests.
func (l *lowUtilization) FillTo() cluster.Percentages {
	if l.Relative() || l.source != "" {
		return nil
	}
	return cluster.Percentages(l.args.TargetThresholds)
}

func counted(s *Scene, m meter, node *cluster.NodeInfo) bool {
	return s.works(node.Node) && !node.Consolidating() && m.measures(node)
}

// bounds returns the thresholds in force, which in deviation mode lie around the mean.
func (l *lowUtilization) bounds(s *Scene, m meter) (low, high thresholds) {
	if !l.Relative() {
		return l.args.Thresholds, l.args.TargetThresholds
	}
	low, high = thresholds{}, thresholds{}
	for _, name := range l.resources {
		var sum, nodes float64
		for _, node := range s.Cluster.Nodes() {
			if counted(s, m, node) && offers(node, name) {
				sum += m.node(node, name)
				nodes++
			}
		}
		mean := sum / max(nodes, 1)
		low[name], high[name] = max(0, mean-l.args.Thresholds[name]), min(100, mean+l.args.TargetThresholds[name])
	}
	return low, high
}

func (l *lowUtilization) Classifier(s *Scene) func(*cluster.NodeInfo) Level {
	m := newMeter(s, l.source)
	low, high := l.bounds(s, m)
	return func(node *cluster.NodeInfo) Level {
		if !counted(s, m, node) {
			return Unmeasured
		}
		level := Under
		for _, name := range l.resources {
			if load := m.node(node, name); load > high[name] {
				return Over
			} else if load > low[name] {
				level = Normal
			}
		}
		if !rated(node, l.resources) {
			return Unmeasured
		}
		return level
	}
}

// receivers counts the open receivers that could run a pod, as far as numberOfNodes makes that matter.
func (l *lowUtilization) receivers(s *Scene, couldRun func(*cluster.Node) bool) (count int, enough bool) {
	more := func(name string) bool {
		if node := s.Cluster.Node(name); node != nil && couldRun(node.Node) && s.Open(node.Node) && s.receives(node.Node) {
			count++
		}
		return count > l.args.NumberOfNodes
	}
	for name := range s.Levels[Under] {
		if more(name) {
			return count, true
		}
	}
	for name := range s.Filling {
		if _, seen := s.Levels[Under][name]; !seen && more(name) {
			return count, true
		}
	}
	return count, false
}

func anyNode(*cluster.Node) bool { return true }

func (l *lowUtilization) Evaluate(s *Scene, target cluster.Target) Result {
	node := s.working(target.Name)
	if node == nil || !s.settledAt(Over, node.Node) {
		return Result{}
	}
	if _, enough := l.receivers(s, anyNode); !enough || l.Classifier(s)(node) != Over {
		return Result{}
	}
	m := newMeter(s, l.source)
	low, high := l.bounds(s, m)
	reason := fmt.Sprintf("node %s is overloaded: %s", node.Name, describeLoad(m, node, "target", high))
	receivers := &decision.Receivers{
		Are:     fmt.Sprintf("below %s (`thresholds`)", low.describe()),
		Include: func(node *cluster.NodeInfo) bool { return s.Open(node.Node) && s.receives(node.Node) },
	}
	if l.source != "" {
		receivers.Usage = func(node *cluster.NodeInfo) (sum float64) {
			for _, name := range l.resources {
				sum += m.node(node, name)
			}
			return sum
		}
	}
	everything := scopeArgs{Namespaces: l.args.EvictableNamespaces}.scope(&Problems{})
	return judgeNode(s, target.Name, everything, func(pod *cluster.Pod, node *cluster.NodeInfo) *decision.Proposal {
		if !l.relieves(m, high, pod, node) {
			return nil
		}
		if _, enough := l.receivers(s, s.Cluster.Eligibility(pod.Template).Includes); !enough {
			return nil
		}
		return &decision.Proposal{Kind: decision.OptionalMove, Pod: pod, Reason: reason, NodeLimit: l.args.EvictionLimits.Node, Receivers: receivers}
	})
}

// Waiting tells of an overloaded node whose pods have no receiver.
func (l *lowUtilization) Waiting(s *Scene, target cluster.Target) []decision.Waiting {
	node, m := s.working(target.Name), newMeter(s, l.source)
	if node == nil || !s.settledAt(Over, node.Node) {
		return nil
	}
	low, high := l.bounds(s, m)
	count, enough := l.receivers(s, anyNode)
	w := decision.Waiting{Node: node.Name, Setting: "thresholds, or add a node"}
	for _, pod := range node.Pods {
		if !pod.Movable() || l.args.excluded(pod) != "" || !l.relieves(m, high, pod, node) {
			continue
		}
		if enough {
			if _, usable := l.receivers(s, s.Cluster.Eligibility(pod.Template).Includes); usable {
				continue
			}
		}
		w.Pods = append(w.Pods, pod)
	}
	lack := fmt.Sprintf("no available node is below %s (`thresholds`), so there is nowhere to move pods to", low.describe())
	switch {
	case count == 0:
	case l.args.NumberOfNodes == 0:
		lack = fmt.Sprintf("no available node below %s (`thresholds`) could run the pods that wait", low.describe())
	default:
		lack = fmt.Sprintf("`numberOfNodes` requires at least %d available nodes below %s (`thresholds`) that could run the pods that wait", l.args.NumberOfNodes+1, low.describe())
		w.Setting = "numberOfNodes or thresholds, or add a node"
	}
	w.Reason = fmt.Sprintf("node %s is overloaded: %s; %s", node.Name, describeLoad(m, node, "target", high), lack)
	return []decision.Waiting{w}
}

// relieves reports whether the pod takes any of a resource that its node has too little of.
func (l *lowUtilization) relieves(m meter, high thresholds, pod *cluster.Pod, node *cluster.NodeInfo) bool {
	return !pod.NodeBound() && slices.ContainsFunc(l.resources, func(name corev1.ResourceName) bool {
		amount := m.pod(pod, name)
		return m.node(node, name) > high[name] && (amount > 0 || name == metricResource)
	})
}

func (l *lowUtilization) Measure() string { return "load over target" }

func (l *lowUtilization) Cost(s *Scene, pod *cluster.Pod) decision.Cost {
	m := newMeter(s, l.source)
	_, high := l.bounds(s, m)
	return func(node *cluster.NodeInfo) float64 {
		if !m.measures(node) {
			return math.NaN()
		}
		if !counted(s, m, node) {
			return 0
		}
		cost := 0.0
		for _, name := range l.resources {
			load := m.node(node, name)
			if name == metricResource { // a query says nothing about single pods
				return float64(rank(load > high[name]))
			}
			amount := m.pod(pod, name)
			added := percentOf(node, name, amount)
			if m.sampled(name) && node.Name == pod.NodeName {
				load -= added // the sample still has the pod in it
			}
			cost += max(0, load+added-high[name]) - max(0, load-high[name])
		}
		return cost
	}
}

func (l *lowUtilization) Explain(s *Scene, pod *cluster.Pod) string {
	if why := cmp.Or(l.args.excluded(pod), s.immobile(pod)); why != "" {
		return why
	}
	node, m := s.Cluster.Node(pod.NodeName), newMeter(s, l.source)
	if !m.measures(node) {
		return fmt.Sprintf("node %s has no fresh usage sample, so it is skipped", node.Name)
	}
	if node.Consolidating() {
		return fmt.Sprintf("node %s is being consolidated", node.Name)
	}
	low, high := l.bounds(s, m)
	oldEnough, over := s.at(Over, node.Node)
	count, enough := l.receivers(s, anyNode)
	usable, enoughUsable := l.receivers(s, s.Cluster.Eligibility(pod.Template).Includes)
	switch {
	case !over && !rated(node, l.resources):
		return whyUnrated(node, l.resources)
	case !over:
		return fmt.Sprintf("node %s is within `targetThresholds`: %s", node.Name, describeLoad(m, node, "target", high))
	case oldEnough.After(s.Now):
		return fmt.Sprintf("node %s has not been overloaded for long enough; Reseat waits until %s", node.Name, oldEnough.UTC().Format(time.RFC3339))
	case count == 0:
		return fmt.Sprintf("node %s is overloaded, but no available node is below %s (`thresholds`), so there is nowhere to move pods to", node.Name, low.describe())
	case !enough:
		return fmt.Sprintf("node %s is overloaded, but `numberOfNodes` requires at least %d available nodes below %s (`thresholds`), and the cluster has %d",
			node.Name, l.args.NumberOfNodes+1, low.describe(), count)
	case pod.NodeBound():
		return "a DaemonSet or static pod cannot move to another node"
	case usable == 0:
		return fmt.Sprintf("node %s is overloaded, but no available node below %s (`thresholds`) could run the pod", node.Name, low.describe())
	case !enoughUsable:
		return fmt.Sprintf("node %s is overloaded, but `numberOfNodes` requires at least %d available nodes below %s (`thresholds`), and only %d could run the pod",
			node.Name, l.args.NumberOfNodes+1, low.describe(), usable)
	}
	return fmt.Sprintf("node %s is overloaded (%s), but the pod is not known to use any of the overloaded resources", node.Name, describeLoad(m, node, "target", high))
}
