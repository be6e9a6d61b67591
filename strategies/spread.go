package strategies

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

type spreadArgs struct {
	scopeArgs
	Constraints            []corev1.UnsatisfiableConstraintAction `json:"constraints"`
	TopologyBalanceNodeFit *bool                                  `json:"topologyBalanceNodeFit"`
	// IncludeSoftConstraints is what older releases had in place of Constraints.
	IncludeSoftConstraints bool `json:"includeSoftConstraints"`
}

// spread moves pods until their topology spread constraints hold.
type spread struct {
	byWorkload
	scope
	hard, soft  bool
	withoutRoom string
}

func (a *spreadArgs) Build(problems *Problems) Strategy {
	oneOf(problems, "constraints", a.Constraints, corev1.DoNotSchedule, corev1.ScheduleAnyway)
	withoutRoom := ""
	if a.TopologyBalanceNodeFit != nil && !*a.TopologyBalanceNodeFit {
		withoutRoom = "topologyBalanceNodeFit: false"
	}
	return &spread{
		scope: a.scope(problems), withoutRoom: withoutRoom,
		hard: len(a.Constraints) == 0 || slices.Contains(a.Constraints, corev1.DoNotSchedule),
		soft: a.IncludeSoftConstraints || slices.Contains(a.Constraints, corev1.ScheduleAnyway),
	}
}

func (p *spread) Events() []cluster.Event {
	return []cluster.Event{
		cluster.NodeReady, cluster.TaintChanged, cluster.NodeChanged, cluster.NodeRemoved,
		cluster.PodPlaced, cluster.PodChanged, cluster.PodRemoved,
	}
}

func (p *spread) Targets(s *Scene) []cluster.Target {
	return workloadsWhere(s, func(g *cluster.Group) bool { return p.considers(s, g.Template) })
}

func (p *spread) considers(s *Scene, t *cluster.Template) bool {
	return (len(t.Spread) > 0 || len(s.DefaultSpread) > 0) && !t.NodeBound() && p.covers(t)
}

func constraintsOf(s *Scene, t *cluster.Template) []cluster.Spread {
	if len(t.Spread) > 0 {
		return t.Spread
	}
	return s.Cluster.DefaultSpread(t, s.DefaultSpread)
}

// enforces is true for every default constraint: the policy itself asks for those.
func (p *spread) enforces(t *cluster.Template, constraint *cluster.Spread) bool {
	return len(t.Spread) == 0 || (constraint.Hard && p.hard) || (!constraint.Hard && p.soft)
}

func (p *spread) Affected(s *Scene, signal *cluster.Signal) Reach {
	var reach Reach
	var pods []*cluster.Pod
	switch {
	case signal.Pod != nil:
		if signal.Rearranges() {
			pods = []*cluster.Pod{signal.Pod, cmp.Or(signal.OldPod, signal.Pod)}
		}
	case s.opens(signal):
		return Reach{All: true}
	default:
		// A node that closes can upset only the constraints that count its pods.
		pods = s.Cluster.PodsOn(signal.Node.Name)
	}
	matters := func(c cluster.Spread) bool { return signal.Event != cluster.TaintChanged || c.HonorTaints }
	for _, pod := range pods {
		if p.considers(s, pod.Template) && slices.ContainsFunc(constraintsOf(s, pod.Template), matters) {
			reach.add(p.TargetOf(pod))
		}
		counts := func(c cluster.Spread) bool { return matters(c) && c.Selects(pod.Template) }
		for group := range s.Cluster.Spreading(pod.Template) {
			if slices.ContainsFunc(group.Spread, counts) && p.considers(s, group.Template) {
				reach.add(cluster.Target(group.Workload))
			}
		}
	}
	return reach
}

// DependsOn covers Services, whose selectors say which pods a default constraint counts.
func (p *spread) DependsOn(s *Scene, ref cluster.Ref) Reach {
	if ref.Kind != cluster.KindService || len(s.DefaultSpread) == 0 {
		return Reach{}
	}
	return Reach{Targets: workloadsWhere(s, func(g *cluster.Group) bool { return g.Namespace == ref.Namespace && p.considers(s, g.Template) })}
}

// skews measures the enforced constraints of the carrier that count pods of the template.
func (p *spread) skews(s *Scene, carrier, counted *cluster.Template, peers ...*cluster.Template) []*skew {
	var skews []*skew
	constraints := constraintsOf(s, carrier)
	for i := range constraints {
		if p.enforces(carrier, &constraints[i]) && constraints[i].Selects(counted) {
			skews = append(skews, newSkew(s, carrier, &constraints[i], constraints, peers...))
		}
	}
	return skews
}

// spreadAlike reports whether two templates' constraints count the same pods in the same domains.
// That spares counting again for each pod of a StatefulSet, whose labels give each a template of its own.
func spreadAlike(s *Scene, a, b *cluster.Template) bool {
	return a != nil && a.Workload == b.Workload && a.Revision == b.Revision && a.RunsLike(b) &&
		slices.EqualFunc(constraintsOf(s, a), constraintsOf(s, b), func(x, y cluster.Spread) bool {
			return x.Selects(a) == y.Selects(b) && reflect.DeepEqual(x, y)
		})
}

// relief is the broken constraints that a move off one node would relieve, and how many pods its domains have.
type relief struct {
	skews []*skew
	crowd int
}

func reliefOn(s *Scene, name string, broken []*skew) *relief {
	r, node := &relief{}, s.working(name)
	for _, k := range broken {
		if node == nil || !k.Eligible(node.Node) {
			continue
		}
		if size := k.Counts[node.Labels[k.TopologyKey]]; k.relievedBy(size) {
			r.skews, r.crowd = append(r.skews, k), r.crowd+size
		}
	}
	return r
}

func (r *relief) String() string {
	reasons := make([]string, len(r.skews))
	for i, k := range r.skews {
		reasons[i] = k.String()
	}
	return strings.Join(reasons, "; ")
}

func (p *spread) Evaluate(s *Scene, target cluster.Target) Result {
	type candidate struct {
		pod *cluster.Pod
		*relief
	}
	// A move that relieves several constraints saves the others a move of their own.
	best := shortlist[candidate]{limit: s.Enough, compare: func(a, b candidate) int {
		if order := cmp.Or(len(b.skews)-len(a.skews), b.crowd-a.crowd); order != 0 {
			return order
		}
		return leastMissed(a.pod, b.pod)
	}}
	var result Result
	var last *cluster.Template
	var broken []*skew
	byNode := map[string]*relief{}
	for _, group := range groupsOf(s, target) {
		if !p.considers(s, group.Template) {
			continue
		}
		for _, pod := range group.Pods {
			if !pod.Movable() {
				continue
			}
			result.Examined++
			if pod.Template != last && !spreadAlike(s, last, pod.Template) {
				broken = slices.DeleteFunc(p.skews(s, pod.Template, pod.Template), func(k *skew) bool { return k.moves() == 0 })
				clear(byNode)
			}
			if last = pod.Template; len(broken) == 0 {
				continue
			}
			r := byNode[pod.NodeName]
			if r == nil {
				r = reliefOn(s, pod.NodeName, broken)
				byNode[pod.NodeName] = r
			}
			if len(r.skews) > 0 {
				best.add(candidate{pod, r})
			}
		}
	}
	for _, c := range best.sorted() {
		result.Proposals = append(result.Proposals, decision.Proposal{Kind: decision.OptionalMove, Pod: c.pod, Reason: c.String(), WithoutRoom: p.withoutRoom})
	}
	result.More = best.cut
	return result
}

func (p *spread) Measure() string { return "topology skew" }

// carriers returns one template for each distinct set of constraints that counts the pod, whichever workload carries it.
func (p *spread) carriers(s *Scene, pod *cluster.Pod) []*cluster.Template {
	var carriers []*cluster.Template
	add := func(t *cluster.Template) {
		if p.considers(s, t) && slices.ContainsFunc(constraintsOf(s, t), func(c cluster.Spread) bool { return c.Selects(pod.Template) }) &&
			!slices.ContainsFunc(carriers, func(known *cluster.Template) bool { return spreadAlike(s, known, t) }) {
			carriers = append(carriers, t)
		}
	}
	add(pod.Template)
	groups := slices.Collect(s.Cluster.Spreading(pod.Template))
	if len(s.DefaultSpread) > 0 {
		groups = slices.Concat(groups, s.Cluster.Workload(pod.Workload).Groups)
	}
	for _, group := range groups {
		if group.Template != pod.Template && slices.ContainsFunc(group.Pods, (*cluster.Pod).Settled) {
			add(group.Template)
		}
	}
	return carriers
}

// hardMove is what a move that a DoNotSchedule constraint needs adds to the Cost. No sum of soft ones reaches it.
const hardMove = 1 << 24

// HardPart is the share of a Cost that comes from DoNotSchedule constraints, which outrank every other measure.
func (p *spread) HardPart(cost float64) float64 { return math.Floor(cost / hardMove) }

// Cost sums every enforced constraint that counts the pod.
func (p *spread) Cost(s *Scene, pod *cluster.Pod) decision.Cost {
	var terms []func(*cluster.Node) int
	carriers := p.carriers(s, pod)
	for _, carrier := range carriers {
		// A domain that only some replicas can use counts for all, or its first pod would be a new skew to the others.
		peers := slices.DeleteFunc(slices.Clone(carriers), func(t *cluster.Template) bool { return t == carrier || t.Workload != carrier.Workload })
		for _, k := range p.skews(s, carrier, pod.Template, peers...) {
			moves, weight := k.withPodOn(s), max(1, hardMove*rank(k.Hard))
			terms = append(terms, func(node *cluster.Node) int { return weight * moves(node) })
		}
	}
	if len(terms) == 0 {
		return nil
	}
	return func(node *cluster.NodeInfo) float64 {
		sum := 0
		for _, moves := range terms {
			sum += moves(node.Node)
		}
		return float64(sum)
	}
}

func (p *spread) Explain(s *Scene, pod *cluster.Pod) string {
	if why := cmp.Or(p.uncovered(pod), s.immobile(pod)); why != "" {
		return why
	}
	constraints := constraintsOf(s, pod.Template)
	if len(constraints) == 0 || pod.NodeBound() {
		return "the pod has no topology spread constraint; `scheduler.defaultConstraints` can supply the cluster's"
	}
	var parts []string
	for i := range constraints {
		constraint := &constraints[i]
		k := newSkew(s, pod.Template, constraint, constraints)
		action := corev1.ScheduleAnyway
		if constraint.Hard {
			action = corev1.DoNotSchedule
		}
		switch {
		case !p.enforces(pod.Template, constraint):
			parts = append(parts, fmt.Sprintf("%s, but the constraint is %s, which `constraints` does not list", k, action))
		case !constraint.Selects(pod.Template):
			parts = append(parts, fmt.Sprintf("the constraint on %s does not select the pod itself", constraint.TopologyKey))
		case k.moves() == 0:
			parts = append(parts, fmt.Sprintf("%s, so the constraint holds among the domains that could take the pod", k))
		default:
			parts = append(parts, fmt.Sprintf("%s, but moving this pod would not lower the skew", k))
		}
	}
	return strings.Join(parts, "; ")
}
