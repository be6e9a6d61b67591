package report

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/strategies"
	"github.com/reseat/reseat/triggers"
)

// NodeExplanation is a node's state and what becomes of its pods.
type NodeExplanation struct {
	Basis
	Node          string                 `json:"node"`
	Ready         corev1.ConditionStatus `json:"ready"`
	Unschedulable bool                   `json:"unschedulable"`
	Taints        []string               `json:"taints"`
	Load          NodeLoad               `json:"load"`
	Views         []View                 `json:"views"`
	Consolidation *Consolidation         `json:"consolidation,omitempty"`
	Pods          []PodOutcome           `json:"pods"`
	// Arrivals holds the evictions whose replacement is expected here.
	Arrivals []Eviction `json:"arrivals"`
	// Waiting holds the waits that are about the node itself. Those of its pods are in their outcomes.
	Waiting []Waiting `json:"waiting"`
}

// View is how one strategy sees a node.
type View struct {
	Strategy
	// Open says whether pods may be sent to the node, and Reason why not.
	Open   bool   `json:"open"`
	Reason string `json:"reason,omitempty"`
	// Level is set by a strategy that sorts nodes by load.
	Level string `json:"level,omitempty"`
}

var levelNames = map[strategies.Level]string{
	strategies.Unmeasured: "unmeasured", strategies.Under: "underutilized", strategies.Normal: "normal", strategies.Over: "overutilized",
}

// ExplainNode describes a node and each of its pods.
func (a *Analysis) ExplainNode(ctx context.Context, name string) (*NodeExplanation, error) {
	in := a.in
	node := in.Cluster.Node(name)
	if node == nil {
		return nil, missingNode(in, name)
	}
	r, err := a.run(ctx)
	if err != nil {
		return nil, err
	}
	present := a.present()
	e := &NodeExplanation{
		Basis: r.basis(in), Node: name, Ready: node.Condition, Unschedulable: node.Unschedulable, Taints: []string{},
		Load: a.load(node), Views: in.views(present.Model(), name), Arrivals: []Eviction{},
		Waiting: r.waiting(in, func(w *wait) bool { return w.Node == name }),
	}
	for _, taint := range node.Taints {
		e.Taints = append(e.Taints, taint.ToString())
	}
	for _, c := range r.consolidated(in) {
		if c.Node == name {
			e.Consolidation = &c
		}
	}
	if e.Pods, err = r.outcomes(ctx, in, present, node.Pods); err != nil {
		return nil, err
	}
	for i := range r.evictions {
		if r.evictions[i].Verdict.Destination == name {
			e.Arrivals = append(e.Arrivals, r.eviction(in, i))
		}
	}
	return e, nil
}

// Evicts reports whether the plan evicts one of the node's pods.
func (e *NodeExplanation) Evicts() bool { return len(e.Pods) > 0 && e.Pods[0].Outcome == OutcomeEvict }

func (in *Input) views(model *cluster.Cluster, name string) []View {
	// The dispatcher is what knows each strategy's `after`.
	dispatcher := triggers.New(triggers.Options{
		Cluster: model, Policy: in.Policy, Runs: func(*policy.Strategy) bool { return true },
		Clock: stillClock(in.Now), Observer: &recorder{}, UndatedIsOld: true, Unpaced: true,
	})
	node, views := model.Node(name), []View{}
	for _, s := range in.Policy.Strategies {
		scene := dispatcher.Scene(s)
		view := View{Strategy: in.strategy(s.ID), Open: scene.Open(node.Node) && s.Evictor.NodeSelector.Matches(node.Labels)}
		if !view.Open {
			view.Reason = whyClosed(scene, s, node.Node)
		}
		if gauge, ok := s.Strategy.(strategies.Gauge); ok {
			view.Level = levelNames[strategies.Unmeasured]
			if classify := gauge.Classifier(scene); classify != nil {
				view.Level = levelNames[classify(node)]
			}
		}
		views = append(views, view)
	}
	return views
}

func whyClosed(scene *strategies.Scene, s *policy.Strategy, node *cluster.Node) string {
	transient, draining := node.FindTaint((*cluster.Taint).Transient), node.FindTaint((*cluster.Taint).Drains)
	switch {
	case !node.Ready():
		return "it is not Ready"
	case node.Unschedulable:
		return "it is cordoned"
	case transient != nil:
		return "it has the transient taint " + transient.Key
	case draining != nil:
		return "another controller is draining it (taint " + draining.Key + ")"
	case node.Consolidating():
		return "Reseat is emptying it"
	case node.Closing() != "":
		return "Reseat is making room on it"
	case !scene.Nodes.Matches(node.Labels):
		return fmt.Sprintf("it is outside the policy's nodeSelector %q", scene.Nodes)
	case !s.Evictor.NodeSelector.Matches(node.Labels):
		return fmt.Sprintf("it is outside the DefaultEvictor's nodeSelector %q", s.Evictor.NodeSelector)
	}
	return "it is too new, and counts as a destination from " + scene.OpensAt(node).UTC().Format(time.RFC3339)
}
