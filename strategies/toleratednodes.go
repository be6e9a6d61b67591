package strategies

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

type toleratedNodesArgs struct {
	scopeArgs
	IncludedTaints taintList `json:"includedTaints"`
}

// toleratedNodes moves pods back to the tainted nodes that they were meant for.
type toleratedNodes struct {
	byNode
	scope
	included taintList
}

func (a *toleratedNodesArgs) Build(problems *Problems) Strategy {
	return &toleratedNodes{scope: a.scope(problems), included: a.IncludedTaints}
}

func (t *toleratedNodes) Events() []cluster.Event {
	return []cluster.Event{cluster.NodeReady, cluster.TaintChanged, cluster.NodeChanged, cluster.PodPlaced, cluster.PodChanged}
}

func (t *toleratedNodes) Affected(s *Scene, signal *cluster.Signal) Reach {
	switch {
	case signal.Node == nil:
		return Reach{}
	case signal.Pod != nil:
		if !signal.Rearranges() || !slices.ContainsFunc(signal.Pod.Tolerations, byKey) {
			return Reach{}
		}
	case s.Open(signal.Node) && signal.Node.FindTaint(t.considers) != nil:
		return Reach{All: true}
	case !signal.TaintRemoved && !s.resumes(signal):
		return Reach{}
	}
	return onNode(signal.Node.Name)
}

// byKey reports whether a toleration names a taint of the operator's own.
func byKey(toleration corev1.Toleration) bool {
	return toleration.Key != "" && !strings.HasPrefix(toleration.Key, "node.kubernetes.io/")
}

func (t *toleratedNodes) considers(taint *cluster.Taint) bool {
	return !taint.Transient() && !taint.Drains() && !cluster.IsOwnTaint(taint.Taint) && (t.included == nil || t.included.names(taint))
}

// invitation returns a taint of the node that the pod tolerates by key, or nil.
func (t *toleratedNodes) invitation(pod *cluster.Pod, node *cluster.Node) *cluster.Taint {
	return node.FindTaint(func(taint *cluster.Taint) bool {
		for i, toleration := range pod.Tolerations {
			if rules := (cluster.Rules{Tolerations: pod.Tolerations[i : i+1]}); byKey(toleration) && rules.Tolerates(taint) {
				return t.considers(taint)
			}
		}
		return false
	})
}

// home returns an open node that invites the pod, and the taint by which it does.
func (t *toleratedNodes) home(s *Scene, pod *cluster.Pod) (*cluster.Node, *cluster.Taint) {
	if !slices.ContainsFunc(pod.Tolerations, byKey) || pod.NodeBound() {
		return nil, nil
	}
	for _, node := range s.Cluster.Nodes() {
		if taint := t.invitation(pod, node.Node); taint != nil && s.Open(node.Node) && pod.CouldRun(node.Node) {
			return node.Node, taint
		}
	}
	return nil, nil
}

func (t *toleratedNodes) Evaluate(s *Scene, target cluster.Target) Result {
	return judgeNode(s, target.Name, t.scope, func(pod *cluster.Pod, node *cluster.NodeInfo) *decision.Proposal {
		if t.invitation(pod, node.Node) != nil {
			return nil
		}
		home, taint := t.home(s, pod)
		if home == nil {
			return nil
		}
		return &decision.Proposal{
			Kind: decision.OptionalMove, Pod: pod,
			Reason:    fmt.Sprintf("the pod tolerates the taint %s of node %s, and its own node %s has no such taint", taint.ToString(), home.Name, node.Name),
			NotBefore: s.oldEnoughAt(cluster.TaintChanged, home, taint, taint.Since),
			Advice:    advice(home, node.Node, taint),
		}
	})
}

// advice names a label that echoes the taint, and so stands for the pool. Any other may be one short-lived node's.
func advice(home, own *cluster.Node, taint *cluster.Taint) string {
	const text = "a toleration does not attract"
	_, word, _ := strings.Cut(taint.Key, "/")
	for _, key := range slices.Sorted(maps.Keys(home.Labels)) {
		value := home.Labels[key]
		echoes := key == taint.Key || (value != "" && slices.Contains([]string{taint.Key, word, taint.Value}, value))
		if echoes && key != corev1.LabelHostname && own.Labels[key] != value {
			return fmt.Sprintf("%s, but a preferred node affinity of weight 100 for %s=%s would", text, key, value)
		}
	}
	return text
}

func (t *toleratedNodes) Measure() string { return "number of pods outside their tolerated nodes" }

func (t *toleratedNodes) Cost(_ *Scene, pod *cluster.Pod) decision.Cost {
	if !t.covers(pod.Template) || !slices.ContainsFunc(pod.Tolerations, byKey) {
		return nil
	}
	return func(node *cluster.NodeInfo) float64 { return float64(rank(t.invitation(pod, node.Node) == nil)) }
}

func (t *toleratedNodes) Explain(s *Scene, pod *cluster.Pod) string {
	if why := cmp.Or(t.uncovered(pod), s.immobile(pod)); why != "" {
		return why
	}
	if !slices.ContainsFunc(pod.Tolerations, byKey) {
		return "the pod tolerates no taint by key; wildcards and node.kubernetes.io/* do not count"
	}
	if taint := t.invitation(pod, s.Cluster.Node(pod.NodeName).Node); taint != nil {
		return fmt.Sprintf("the pod is already on a node with the taint %s", taint.ToString())
	}
	return "no available node that would take the pod has a taint that it tolerates by key (and that `includedTaints` allows)"
}
