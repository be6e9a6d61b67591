package strategies

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

type nodeTaintsArgs struct {
	scopeArgs
	IncludePreferNoSchedule bool      `json:"includePreferNoSchedule"`
	ExcludedTaints          taintList `json:"excludedTaints"`
	// IncludedTaints means every taint when absent, and none when empty.
	IncludedTaints taintList `json:"includedTaints"`
}

// taintList holds entries of the form key or key=value.
type taintList []string

func (l taintList) names(taint *cluster.Taint) bool {
	return slices.ContainsFunc(l, func(entry string) bool {
		key, value, hasValue := strings.Cut(entry, "=")
		return key == taint.Key && (!hasValue || (value != "" && value == taint.Value))
	})
}

// nodeTaints moves pods off nodes whose taints they do not tolerate.
type nodeTaints struct {
	byNode
	scope
	args *nodeTaintsArgs
}

func (a *nodeTaintsArgs) Build(problems *Problems) Strategy {
	if len(a.IncludedTaints) > 0 && len(a.ExcludedTaints) > 0 {
		problems.fail(field.Forbidden(field.NewPath("excludedTaints"), "set includedTaints or excludedTaints, not both"))
	}
	if a.IncludedTaints != nil && len(a.IncludedTaints) == 0 {
		problems.warn(field.Invalid(field.NewPath("includedTaints"), field.OmitValueType{}, "an empty list matches no taint, so nothing is evicted; leave the key out to match all"))
	}
	return &nodeTaints{scope: a.scope(problems), args: a}
}

func (n *nodeTaints) Events() []cluster.Event {
	return []cluster.Event{cluster.TaintChanged, cluster.NodeReady, cluster.NodeChanged, cluster.PodPlaced, cluster.PodChanged}
}

func (n *nodeTaints) Affected(s *Scene, signal *cluster.Signal) Reach {
	switch {
	case signal.Node == nil:
		return Reach{}
	case signal.Event == cluster.TaintChanged,
		signal.Pod != nil && signal.Rearranges() && n.violations(signal.Pod, signal.Node) > 0,
		s.resumes(signal) && signal.Node.FindTaint(n.considers) != nil:
		return onNode(signal.Node.Name)
	}
	return Reach{}
}

func (n *nodeTaints) considers(taint *cluster.Taint) bool {
	a := n.args
	return !cluster.IsOwnTaint(taint.Taint) &&
		(taint.Effect == corev1.TaintEffectNoSchedule || (taint.Effect == corev1.TaintEffectPreferNoSchedule && a.IncludePreferNoSchedule)) &&
		!a.ExcludedTaints.names(taint) && (a.IncludedTaints == nil || a.IncludedTaints.names(taint))
}

func (n *nodeTaints) violations(pod *cluster.Pod, node *cluster.Node) int {
	count := 0
	for i := range node.Taints {
		count += rank(n.considers(&node.Taints[i]) && !pod.Tolerates(&node.Taints[i]))
	}
	return count
}

func (n *nodeTaints) Evaluate(s *Scene, target cluster.Target) Result {
	var result Result
	judge := func(pod *cluster.Pod, node *cluster.NodeInfo) *decision.Proposal {
		var best *decision.Proposal
		for i := range node.Taints {
			taint := &node.Taints[i]
			if !n.considers(taint) || pod.Tolerates(taint) {
				continue
			}
			proposal := n.propose(s, pod, node.Node, taint)
			if proposal.NotBefore.After(s.Now) && (result.Next.IsZero() || proposal.NotBefore.Before(result.Next)) {
				result.Next = proposal.NotBefore
			}
			if best == nil || strongerCase(s.Now, proposal, best) {
				best = proposal
			}
		}
		if best != nil {
			best.DespiteDrain = node.FindTaint(func(t *cluster.Taint) bool { return t.Drains() && !n.args.IncludedTaints.names(t) }) == nil
		}
		return best
	}
	judged := judgeNode(s, target.Name, n.scope, judge)
	result.Proposals, result.Examined = judged.Proposals, judged.Examined
	return result
}

func (n *nodeTaints) propose(s *Scene, pod *cluster.Pod, node *cluster.Node, taint *cluster.Taint) *decision.Proposal {
	proposal := &decision.Proposal{
		Kind: decision.RequiredMove, Pod: pod,
		Reason:    fmt.Sprintf("node %s has the taint %s, which the pod does not tolerate", node.Name, taint.ToString()),
		NotBefore: s.oldEnoughAt(cluster.TaintChanged, node, taint, taint.Since),
	}
	if taint.Effect == corev1.TaintEffectPreferNoSchedule {
		proposal.Kind = decision.OptionalMove
	}
	return proposal
}

// strongerCase prefers the taint that is old enough soonest, and then a hard one.
func strongerCase(now time.Time, a, b *decision.Proposal) bool {
	return cmp.Or(latest(a.NotBefore, now).Compare(latest(b.NotBefore, now)),
		cmp.Compare(rank(a.Kind == decision.OptionalMove), rank(b.Kind == decision.OptionalMove))) < 0
}

func (n *nodeTaints) Measure() string { return "untolerated taints" }

func (n *nodeTaints) Cost(_ *Scene, pod *cluster.Pod) decision.Cost {
	if !n.args.IncludePreferNoSchedule || !n.covers(pod.Template) {
		return nil
	}
	return func(node *cluster.NodeInfo) float64 { return float64(n.violations(pod, node.Node)) }
}

func (n *nodeTaints) Explain(s *Scene, pod *cluster.Pod) string {
	if why := cmp.Or(n.uncovered(pod), s.immobile(pod)); why != "" {
		return why
	}
	node := s.Cluster.Node(pod.NodeName).Node
	if taint := node.FindTaint(func(t *cluster.Taint) bool { return !cluster.IsOwnTaint(t.Taint) && !pod.Tolerates(t) }); taint != nil {
		why := "`includedTaints` or `excludedTaints` leaves it out"
		if taint.Effect == corev1.TaintEffectNoExecute {
			why = "Kubernetes itself evicts for NoExecute"
		} else if taint.Effect == corev1.TaintEffectPreferNoSchedule && !n.args.IncludePreferNoSchedule {
			why = "`includePreferNoSchedule` is off"
		}
		return fmt.Sprintf("the pod does not tolerate the taint %s of node %s, but %s", taint.ToString(), node.Name, why)
	}
	why := fmt.Sprintf("no taint of node %s is violated", node.Name)
	if home, taint := (&toleratedNodes{}).home(s, pod); home != nil && home.Name != node.Name {
		why += fmt.Sprintf("; moving the pod to node %s, whose taint %s it tolerates, is the job of ReturnPodsToToleratedNodes", home.Name, taint.ToString())
	}
	return why
}
