package strategies

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

type antiAffinityArgs struct {
	scopeArgs
	IncludePreferred bool `json:"includePreferred"`
}

// antiAffinity moves pods that share a domain with a pod that they are meant to avoid.
type antiAffinity struct {
	byNode
	scope
	preferred bool
}

func (a *antiAffinityArgs) Build(problems *Problems) Strategy {
	return &antiAffinity{scope: a.scope(problems), preferred: a.IncludePreferred}
}

func (a *antiAffinity) Events() []cluster.Event {
	return []cluster.Event{cluster.PodPlaced, cluster.PodChanged, cluster.NodeChanged, cluster.NodeReady}
}

func (a *antiAffinity) enforces(term *cluster.Term) bool {
	return term.Anti && (term.Required() || a.preferred)
}

func (a *antiAffinity) Affected(s *Scene, signal *cluster.Signal) Reach {
	var reach Reach
	if signal.Node == nil || !signal.Rearranges() {
		return reach
	}
	pods := []*cluster.Pod{signal.Pod}
	if signal.Pod == nil {
		pods = s.Cluster.PodsOn(signal.Node.Name)
	}
	for _, pod := range pods {
		if slices.ContainsFunc(pod.Terms, func(t cluster.Term) bool { return a.enforces(&t) }) {
			reach.add(cluster.NodeTarget(pod.NodeName))
		}
		for group, term := range s.Cluster.TermsSelecting(pod.Template) {
			for _, other := range group.Pods {
				if a.enforces(term) && other.Movable() && sameDomain(s, term.TopologyKey, signal.Node, other) {
					reach.add(cluster.NodeTarget(other.NodeName))
				}
			}
		}
	}
	return reach
}

// DependsOn covers namespace labels, which a term's namespaceSelector reads.
func (a *antiAffinity) DependsOn(s *Scene, ref cluster.Ref) Reach { return onNamespaces(s, ref) }

func onNamespaces(s *Scene, ref cluster.Ref) Reach {
	namespaces := ref.Kind == cluster.KindNamespace || ref.Kind == cluster.KindUnreadable
	return Reach{All: namespaces && s.Cluster.AffinityCrossesNamespaces()}
}

func sameDomain(s *Scene, key string, node *cluster.Node, pod *cluster.Pod) bool {
	value, ok := node.Labels[key]
	theirs := s.Cluster.Node(pod.NodeName)
	return ok && theirs != nil && theirs.Labels.Has(key) && theirs.Labels[key] == value
}

// undecidable reports whether a term selects namespaces by labels that cannot be read.
func undecidable(s *Scene, term *cluster.Term) bool {
	return term.NamespaceSelector != nil && !term.NamespaceSelector.Empty() && !s.Cluster.Readable(cluster.KindNamespace)
}

// conflict returns a pod in the same domain that the term selects, or nil.
// A reservation is only a guess, so it is no reason to move a real pod.
func conflict(s *Scene, pod *cluster.Pod, node *cluster.NodeInfo, term *cluster.Term) *cluster.Pod {
	if undecidable(s, term) {
		return nil
	}
	others := slices.Values(node.Pods)
	if term.TopologyKey != corev1.LabelHostname {
		others = s.Cluster.SelectedByTerm(term)
	}
	var first *cluster.Pod
	for other := range others {
		if other != pod && other.Movable() && s.Cluster.TermSelects(term, other.Template) &&
			sameDomain(s, term.TopologyKey, node.Node, other) && (first == nil || byName(other, first) < 0) {
			first = other
		}
	}
	return first
}

func (a *antiAffinity) Evaluate(s *Scene, target cluster.Target) Result {
	return judgeNode(s, target.Name, a.scope, func(pod *cluster.Pod, node *cluster.NodeInfo) *decision.Proposal {
		// A template lists its required anti-affinity terms before the preferred ones.
		for i := range pod.Terms {
			term := &pod.Terms[i]
			if !a.enforces(term) {
				continue
			}
			if other := conflict(s, pod, node, term); other != nil {
				kind, strength := decision.RequiredMove, "required"
				if !term.Required() {
					kind, strength = decision.OptionalMove, "preferred"
				}
				return &decision.Proposal{Kind: kind, Pod: pod, Reason: fmt.Sprintf("the pod shares %s=%s with %s, against its %s anti-affinity",
					term.TopologyKey, node.Labels[term.TopologyKey], other.Key(), strength)}
			}
		}
		return nil
	})
}

func (a *antiAffinity) Measure() string { return "preferred anti-affinity conflicts" }

// Cost weighs the conflicts in both directions, so that ending one cannot start a worse one.
func (a *antiAffinity) Cost(s *Scene, pod *cluster.Pod) decision.Cost {
	if !a.preferred {
		return nil
	}
	var weights cluster.DomainCounts
	add := func(term *cluster.Term, other *cluster.Pod) {
		if node := s.Cluster.Node(other.NodeName); node != nil && other.Settled() {
			weights.Add(term.TopologyKey, node.Node, term.Weight)
		}
	}
	for i := range pod.Terms {
		if term := &pod.Terms[i]; term.Anti && !term.Required() && a.covers(pod.Template) {
			for other := range s.Cluster.SelectedByTerm(term) {
				add(term, other)
			}
		}
	}
	for group, term := range s.Cluster.TermsSelecting(pod.Template) {
		if term.Anti && !term.Required() && a.covers(group.Template) {
			for _, other := range group.Pods {
				add(term, other)
			}
		}
	}
	return func(node *cluster.NodeInfo) float64 { return float64(weights.At(node.Node)) }
}

func (a *antiAffinity) Explain(s *Scene, pod *cluster.Pod) string {
	if why := cmp.Or(a.uncovered(pod), s.immobile(pod)); why != "" {
		return why
	}
	why := "the pod has no anti-affinity"
	for i := range pod.Terms {
		term := &pod.Terms[i]
		if !term.Anti {
			continue
		}
		if other := conflict(s, pod, s.Cluster.Node(pod.NodeName), term); other != nil {
			return fmt.Sprintf("the pod would rather not be near %s, but `includePreferred` is off", other.Key())
		}
		why = "no pod that its anti-affinity selects shares its domain"
	}
	return why
}
