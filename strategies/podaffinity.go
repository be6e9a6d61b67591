package strategies

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

type podAffinityArgs struct {
	scopeArgs
	IncludePreferred bool `json:"includePreferred"`
}

// partnerWait is how long a partner that has no node yet is waited for. It may land next to the pod.
const partnerWait = 5 * time.Minute

// podAffinity moves pods back to the partners that their pod affinity names.
type podAffinity struct {
	byWorkload
	scope
	preferred bool
}

func (a *podAffinityArgs) Build(problems *Problems) Strategy {
	return &podAffinity{scope: a.scope(problems), preferred: a.IncludePreferred}
}

func (a *podAffinity) Events() []cluster.Event {
	return []cluster.Event{
		cluster.NodeReady, cluster.TaintChanged, cluster.NodeChanged, cluster.NodeRemoved,
		cluster.PodPlaced, cluster.PodChanged, cluster.PodRemoved,
	}
}

func (a *podAffinity) enforces(term *cluster.Term) bool {
	return !term.Anti && (term.Required() || a.preferred)
}

func (a *podAffinity) considers(t *cluster.Template) bool {
	return slices.ContainsFunc(t.Terms, func(term cluster.Term) bool { return a.enforces(&term) }) && !t.NodeBound() && a.covers(t)
}

func (a *podAffinity) partners(s *Scene, counts func(*cluster.Pod) bool) *partners {
	return &partners{scene: s, enforces: a.enforces, counts: counts}
}

func (a *podAffinity) Targets(s *Scene) []cluster.Target {
	return workloadsWhere(s, func(g *cluster.Group) bool { return a.considers(g.Template) })
}

func (a *podAffinity) Affected(s *Scene, signal *cluster.Signal) Reach {
	var pods []*cluster.Pod
	switch old, pod := signal.OldPod, signal.Pod; {
	case pod != nil:
		// A partner without a node matters too, since it is waited for.
		if signal.Rearranges() || pod.NodeName == "" {
			pods = []*cluster.Pod{pod, cmp.Or(old, pod)}
		}
	case s.opens(signal):
		return Reach{All: true}
	case signal.Event != cluster.TaintChanged:
		pods = s.Cluster.PodsOn(signal.Node.Name)
	}
	var reach Reach
	for _, pod := range pods {
		a.around(s, pod.Template, &reach)
	}
	return reach
}

// around adds the workloads that have a pod of the template, need one, or are needed by one.
func (a *podAffinity) around(s *Scene, t *cluster.Template, reach *Reach) {
	for group, term := range s.Cluster.TermsSelecting(t) {
		if a.enforces(term) && a.considers(group.Template) {
			reach.add(cluster.Target(group.Workload))
		}
	}
	if !a.considers(t) {
		return
	}
	reach.add(cluster.Target(t.Workload))
	for i := range t.Terms {
		if term := &t.Terms[i]; !term.Anti && term.Required() {
			for partner := range s.Cluster.SelectedByTerm(term) {
				if a.considers(partner.Template) {
					reach.add(a.TargetOf(partner))
				}
			}
		}
	}
}

// DependsOn covers namespace labels, which a term's namespaceSelector reads.
func (a *podAffinity) DependsOn(s *Scene, ref cluster.Ref) Reach { return onNamespaces(s, ref) }

// affinityView is what one evaluation knows of the partners.
type affinityView struct {
	// present has all that could still satisfy a term: the scheduler counts a terminating pod, and a reservation is about to land.
	present *partners
	// staying has those that are worth moving to.
	staying *partners
	// arrivals holds, for each term, until when a partner without a node is waited for.
	arrivals map[*cluster.Term]time.Time
}

func (a *podAffinity) view(s *Scene) *affinityView {
	return &affinityView{a.partners(s, (*cluster.Pod).HoldsRoom), a.partners(s, (*cluster.Pod).Movable), map[*cluster.Term]time.Time{}}
}

func (v *affinityView) arrival(s *Scene, n *need) time.Time {
	until, known := v.arrivals[n.Term]
	if known {
		return until
	}
	for pod := range s.Cluster.SelectedByTerm(n.Term) {
		if pod.NodeName == "" && pod.Live() && n.accepts(s, pod.Template) {
			until = latest(until, pod.Created.Time().Add(partnerWait))
		}
	}
	v.arrivals[n.Term] = until
	return until
}

// judge returns a proposal, or else why there is none and when time alone changes that.
func (a *podAffinity) judge(s *Scene, v *affinityView, pod *cluster.Pod, node *cluster.Node) (proposal *decision.Proposal, why string, next time.Time) {
	needs := v.present.needsOf(pod.Template)
	if slices.ContainsFunc(needs, func(n need) bool { return undecidable(s, n.Term) }) {
		return nil, "its affinity selects namespaces, which Reseat cannot read", next
	}
	here := v.present.unmet(needs, pod, node)
	if here == 0 {
		return nil, "a pod that its affinity selects shares its domain", next
	}
	for i := range needs {
		if !v.present.meets(&needs[i], pod, node) {
			next = latest(next, v.arrival(s, &needs[i]))
		}
	}
	if next.After(s.Now) {
		return nil, "a pod that its affinity selects has no node yet, and is waited for until " + decision.Timestamp(next), next
	}
	// The scheduler takes no node that leaves a required term unmet.
	staying, worst := v.staying.needsOf(pod.Template), min(here, requiredWeight)
	for _, other := range s.Cluster.Nodes() {
		if v.staying.unmet(staying, pod, other.Node) < worst && s.Open(other.Node) && pod.CouldRun(other.Node) {
			// A template lists its required affinity terms before the preferred ones.
			for i := range needs {
				if !v.present.meets(&needs[i], pod, node) && v.staying.meets(&staying[i], pod, other.Node) {
					return a.propose(s, pod, &needs[i], node, other.Node), "", time.Time{}
				}
			}
		}
	}
	return nil, "no available node that could run the pod is nearer to the pods that its affinity selects", time.Time{}
}

func (a *podAffinity) propose(s *Scene, pod *cluster.Pod, n *need, from, to *cluster.Node) *decision.Proposal {
	kind, strength := decision.OptionalMove, "preferred"
	if n.Required() {
		// A pod that others need must show that its move strands none of them, or they could chase each other for ever.
		if strength = "required"; !a.needed(s, pod) {
			kind = decision.RequiredMove
		}
	}
	key, here := n.TopologyKey, "on node "+from.Name+", which lacks that label"
	if value, ok := from.Labels[key]; ok {
		here = "in " + key + "=" + value
	}
	return &decision.Proposal{
		Kind: kind, Pod: pod, NotBefore: s.oldEnoughAt(cluster.NodeChanged, from, nil, from.ChangedAt),
		Reason: fmt.Sprintf("its %s affinity for pods with %q is met in %s=%s, and the pod is %s", strength, n.Selector, key, to.Labels[key], here),
	}
}

// needed reports whether some pod's required affinity selects the pod, its own included.
func (a *podAffinity) needed(s *Scene, pod *cluster.Pod) bool {
	for group, term := range s.Cluster.TermsSelecting(pod.Template) {
		if !term.Anti && term.Required() && a.considers(group.Template) && slices.ContainsFunc(group.Pods, (*cluster.Pod).Settled) {
			return true
		}
	}
	return false
}

// Waiting tells of the pods whose partner has no node yet.
func (a *podAffinity) Waiting(s *Scene, target cluster.Target) (all []decision.Waiting) {
	v := a.view(s)
	for pod := range s.Cluster.Workload(cluster.Ref(target)).Pods() {
		if node := s.working(pod.NodeName); node != nil && pod.Movable() && a.considers(pod.Template) {
			if _, why, next := a.judge(s, v, pod, node.Node); !next.IsZero() {
				all = append(all, decision.Waiting{Pods: []*cluster.Pod{pod}, Reason: why, Until: next})
			}
		}
	}
	return all
}

func (a *podAffinity) Evaluate(s *Scene, target cluster.Target) Result {
	var result Result
	v := a.view(s)
	for pod := range s.Cluster.Workload(cluster.Ref(target)).Pods() {
		node := s.working(pod.NodeName)
		if node == nil || !pod.Movable() || !a.considers(pod.Template) {
			continue
		}
		result.Examined++
		proposal, _, next := a.judge(s, v, pod, node.Node)
		if proposal != nil {
			result.Proposals = append(result.Proposals, *proposal)
		} else if !next.IsZero() && (result.Next.IsZero() || next.Before(result.Next)) {
			result.Next = next
		}
	}
	slices.SortFunc(result.Proposals, requiredFirst)
	return result
}

func (a *podAffinity) Measure() string { return "unmet pod affinity" }

// HardPart is the share of a Cost that comes from required terms. A move that took a partner away would cause required
// moves, which no rank holds back, and those could cause the first again.
func (a *podAffinity) HardPart(cost float64) float64 { return math.Round(cost / requiredWeight) }

// Cost weighs the pod's own unmet terms, less those of others that it alone would meet.
// It has the required ones too, so that no move for balance takes a partner away.
func (a *podAffinity) Cost(s *Scene, pod *cluster.Pod) decision.Cost {
	settled := a.partners(s, (*cluster.Pod).Settled)
	var own []need
	if a.considers(pod.Template) {
		own = settled.needsOf(pod.Template)
	}
	var meets cluster.DomainCounts
	seen := map[*cluster.Group]bool{}
	for group, term := range s.Cluster.TermsSelecting(pod.Template) {
		if !a.enforces(term) || seen[group] || !a.considers(group.Template) {
			continue
		}
		seen[group] = true
		for _, n := range settled.needsOf(group.Template) {
			for _, other := range group.Pods {
				if node := s.Cluster.Node(other.NodeName); node != nil && other.Settled() && !settled.meets(&n, other, node.Node) && n.accepts(s, pod.Template) {
					meets.Add(n.TopologyKey, node.Node, n.weight())
				}
			}
		}
	}
	if len(own)+len(meets) == 0 {
		return nil
	}
	return func(node *cluster.NodeInfo) float64 {
		return float64(settled.unmet(own, pod, node.Node) - meets.At(node.Node))
	}
}

func (a *podAffinity) Explain(s *Scene, pod *cluster.Pod) string {
	if why := cmp.Or(a.uncovered(pod), s.immobile(pod)); why != "" {
		return why
	}
	switch {
	case !slices.ContainsFunc(pod.Terms, func(term cluster.Term) bool { return !term.Anti }):
		return "the pod has no pod affinity"
	case pod.NodeBound():
		return "a DaemonSet or static pod cannot move to another node"
	case !a.considers(pod.Template):
		return "the pod's affinity is only preferred, and `includePreferred` is off"
	}
	_, why, _ := a.judge(s, a.view(s), pod, s.Cluster.Node(pod.NodeName).Node)
	return cmp.Or(why, "the pod is leaving its node")
}
