package cluster

import (
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"
)

// Rules is what a pod asks of its node and its neighbours.
type Rules struct {
	Tolerations []corev1.Toleration
	// HasNodeAffinity is set for required node affinity, not for a bare nodeSelector.
	HasNodeAffinity bool
	required        *nodeaffinity.RequiredNodeAffinity
	preferred       *nodeaffinity.PreferredSchedulingTerms
	// MaxPreference is the sum of all preferred node affinity weights.
	MaxPreference int64

	Terms  []Term
	Spread []Spread
	// Invalid names a rule that cannot be parsed. No placement is predicted then.
	Invalid string
}

// Term is a pod affinity or anti-affinity term.
type Term struct {
	TopologyKey string
	Selector    labels.Selector
	Namespaces  []string
	// NamespaceSelector is nil when the term has none.
	NamespaceSelector labels.Selector
	Anti              bool
	// Weight is zero for a required term.
	Weight int64
}

// Required reports whether the term is a hard rule.
func (t *Term) Required() bool { return t.Weight == 0 }

// Spread is a topology spread constraint.
type Spread struct {
	TopologyKey string
	MaxSkew     int
	MinDomains  int
	Hard        bool
	// Selector has matchLabelKeys merged in.
	Selector labels.Selector
	// Owner, on a default constraint, narrows Selector to one controller's pods.
	Owner                      *OwnerRef
	HonorAffinity, HonorTaints bool
}

// Selects reports whether the constraint counts pods of a template in its namespace.
func (s *Spread) Selects(t *Template) bool {
	if s.Owner != nil {
		return len(t.Owners) > 0 && t.Owners[0] == *s.Owner && s.Selector.Matches(t.Labels)
	}
	// The scheduler counts no pod for an empty selector.
	return !s.Selector.Empty() && s.Selector.Matches(t.Labels)
}

// includes reports whether the node's pods and domain count for a pod with these rules.
func (s *Spread) includes(rules *Rules, node *Node) bool {
	return (!s.HonorAffinity || rules.Selects(node)) && (!s.HonorTaints || rules.Untolerated(node) == nil)
}

// NewSpread converts a constraint, all but its selector.
func NewSpread(in *corev1.TopologySpreadConstraint) Spread {
	return Spread{
		TopologyKey:   intern(in.TopologyKey),
		MaxSkew:       int(in.MaxSkew),
		MinDomains:    int(ptr.Deref(in.MinDomains, 1)),
		Hard:          in.WhenUnsatisfiable != corev1.ScheduleAnyway,
		HonorAffinity: ptr.Deref(in.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor,
		HonorTaints:   ptr.Deref(in.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor,
	}
}

// Selects reports whether the node meets the nodeSelector and required node affinity.
func (r *Rules) Selects(node *Node) bool {
	if r.required == nil {
		return true
	}
	// As in the scheduler, a term that cannot be parsed matches no node.
	matches, _ := r.required.Match(node.api)
	return matches
}

// Preference sums the weights of the preferred node affinity terms that the node meets.
func (r *Rules) Preference(node *Node) int64 {
	if r.preferred == nil {
		return 0
	}
	return r.preferred.Score(node.api)
}

// Tolerates reports whether some toleration covers the taint.
func (r *Rules) Tolerates(taint *Taint) bool {
	return corev1helpers.TolerationsTolerateTaint(logr.Discard(), r.Tolerations, &taint.Taint, true)
}

// Untolerated returns the first taint that keeps the pod off the node, or nil.
func (r *Rules) Untolerated(node *Node) *Taint {
	for i := range node.Taints {
		if taint := &node.Taints[i]; taint.Effect != corev1.TaintEffectPreferNoSchedule && !r.Tolerates(taint) {
			return taint
		}
	}
	return nil
}

var cordon = Taint{Taint: corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}

// CordonedOff reports whether the node is cordoned and the pod does not tolerate that.
func (r *Rules) CordonedOff(node *Node) bool { return node.Unschedulable && !r.Tolerates(&cordon) }

// Admits reports whether the node would take the pod if it were empty.
func (r *Rules) Admits(node *Node) bool {
	return !r.CordonedOff(node) && r.Untolerated(node) == nil && r.Selects(node)
}

// newNodeRules reads what a pod asks of its node.
func newNodeRules(in *corev1.Pod) Rules {
	var r Rules
	for _, t := range in.Spec.Tolerations {
		t.Key, t.Operator, t.Value, t.Effect = intern(t.Key), intern(t.Operator), intern(t.Value), intern(t.Effect)
		r.Tolerations = append(r.Tolerations, t)
	}
	affinity := ptr.Deref(in.Spec.Affinity, corev1.Affinity{})
	if node := affinity.NodeAffinity; node != nil {
		r.HasNodeAffinity = node.RequiredDuringSchedulingIgnoredDuringExecution != nil
		r.setPreferred(node.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if r.HasNodeAffinity || len(in.Spec.NodeSelector) > 0 {
		r.required = new(nodeaffinity.GetRequiredNodeAffinity(in))
	}
	return r
}

// withNeighbours adds what a pod asks of its neighbours. It returns the same rules if that is nothing.
func (r *Rules) withNeighbours(in *corev1.Pod) *Rules {
	affinity := ptr.Deref(in.Spec.Affinity, corev1.Affinity{})
	if affinity.PodAffinity == nil && affinity.PodAntiAffinity == nil && len(in.Spec.TopologySpreadConstraints) == 0 {
		return r
	}
	r = new(*r)
	if a := affinity.PodAffinity; a != nil {
		r.addTerms(in, false, a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		r.addTerms(in, true, a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	for i := range in.Spec.TopologySpreadConstraints {
		constraint := &in.Spec.TopologySpreadConstraints[i]
		spread := NewSpread(constraint)
		spread.Selector = withLabelsOf(in, r.selector("topology spread", constraint.LabelSelector), constraint.MatchLabelKeys)
		r.Spread = append(r.Spread, spread)
	}
	return r
}

func (r *Rules) setPreferred(terms []corev1.PreferredSchedulingTerm) {
	if len(terms) == 0 {
		return
	}
	var err error
	if r.preferred, err = nodeaffinity.NewPreferredSchedulingTerms(terms); err != nil {
		r.Invalid = fmt.Sprintf("preferred node affinity: %s", err)
		return
	}
	for _, term := range terms {
		r.MaxPreference += int64(term.Weight)
	}
}

func (r *Rules) addTerms(in *corev1.Pod, anti bool, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
	add := func(from *corev1.PodAffinityTerm, weight int32) {
		term := Term{
			TopologyKey: intern(from.TopologyKey),
			Selector:    r.selector("pod affinity", from.LabelSelector),
			Namespaces:  slices.Compact(slices.Sorted(slices.Values(from.Namespaces))),
			Anti:        anti,
			Weight:      int64(weight),
		}
		if from.NamespaceSelector != nil {
			term.NamespaceSelector = r.selector("pod affinity", from.NamespaceSelector)
		} else if len(term.Namespaces) == 0 {
			term.Namespaces = []string{intern(in.Namespace)}
		}
		r.Terms = append(r.Terms, term)
	}
	for i := range required {
		add(&required[i], 0)
	}
	for i := range preferred {
		if preferred[i].Weight > 0 {
			add(&preferred[i].PodAffinityTerm, preferred[i].Weight)
		}
	}
}

func (r *Rules) selector(rule string, in *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(in)
	if err != nil {
		r.Invalid = fmt.Sprintf("%s: %s", rule, err)
		return labels.Nothing()
	}
	return selector
}

func withLabelsOf(in *corev1.Pod, selector labels.Selector, keys []string) labels.Selector {
	for _, key := range keys {
		if value, ok := in.Labels[key]; ok {
			if requirement, err := labels.NewRequirement(key, selection.Equals, []string{value}); err == nil {
				selector = selector.Add(*requirement)
			}
		}
	}
	return selector
}

// reachesOut reports whether a term looks beyond the given namespace.
func (r *Rules) reachesOut(namespace string) bool {
	return slices.ContainsFunc(r.Terms, func(t Term) bool {
		return t.NamespaceSelector != nil || len(t.Namespaces) != 1 || t.Namespaces[0] != namespace
	})
}
