package cluster

import (
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Selected yields the pods of a namespace that match a selector, reserved ones included, in no order.
func (c *Cluster) Selected(namespace string, selector labels.Selector) iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		for group := range c.namespaces[namespace].candidates(selector) {
			if !selector.Matches(group.Labels) {
				continue
			}
			for _, pod := range group.Pods {
				if !yield(pod) {
					return
				}
			}
		}
	}
}

// candidates narrows the groups by the selector's rarest exact label.
func (ns *namespace) candidates(selector labels.Selector) iter.Seq[*Group] {
	requirements, selectable := selector.Requirements()
	if ns == nil || !selectable {
		return slices.Values([]*Group(nil))
	}
	var fewest []*Group
	narrowed := false
	for i := range requirements {
		if value, ok := requiredValue(&requirements[i]); ok {
			if groups := ns.labelled(requirements[i].Key(), value); !narrowed || len(groups) < len(fewest) {
				fewest, narrowed = groups, true
			}
		}
	}
	if narrowed {
		return slices.Values(fewest)
	}
	return ns.groups.all()
}

// TermSelects reports whether a pod affinity term selects pods of a template.
func (c *Cluster) TermSelects(term *Term, t *Template) bool {
	return c.termCovers(term, t.Namespace) && term.Selector.Matches(t.Labels)
}

func (c *Cluster) termCovers(term *Term, namespace string) bool {
	if slices.Contains(term.Namespaces, namespace) {
		return true
	}
	if term.NamespaceSelector == nil {
		return false
	}
	if ns := Find[*Namespace](c, KindNamespace, "", namespace); ns != nil {
		return term.NamespaceSelector.Matches(ns.Labels)
	}
	return term.NamespaceSelector.Matches(labels.Set{corev1.LabelMetadataName: namespace})
}

// SelectedByTerm yields the pods that a pod affinity term selects.
func (c *Cluster) SelectedByTerm(term *Term) iter.Seq[*Pod] {
	namespaces := slices.Values(term.Namespaces)
	if term.NamespaceSelector != nil {
		namespaces = maps.Keys(c.namespaces)
	}
	return func(yield func(*Pod) bool) {
		for namespace := range namespaces {
			if !c.termCovers(term, namespace) {
				continue
			}
			for pod := range c.Selected(namespace, term.Selector) {
				if !yield(pod) {
					return
				}
			}
		}
	}
}

// TermsSelecting yields each pod affinity term that selects a template, with the group that carries it.
func (c *Cluster) TermsSelecting(t *Template) iter.Seq2[*Group, *Term] {
	lists := [2][]*Group{c.reaching}
	if ns := c.namespaces[t.Namespace]; ns != nil {
		lists[1] = ns.affine
	}
	return func(yield func(*Group, *Term) bool) {
		for _, groups := range lists {
			for _, group := range groups {
				for i := range group.Terms {
					if c.TermSelects(&group.Terms[i], t) && !yield(group, &group.Terms[i]) {
						return
					}
				}
			}
		}
	}
}

// AffinityCrossesNamespaces reports whether some pod's affinity looks into other namespaces.
func (c *Cluster) AffinityCrossesNamespaces() bool { return len(c.reaching) > 0 }

// Spreading yields the groups with a spread constraint that may count pods of a template. It may yield one more than once.
func (c *Cluster) Spreading(t *Template) iter.Seq[*Group] {
	return c.spreading.candidates(t)
}

// SpreadByController reports whether the scheduler reads the selector of the pod's controller for default spreading.
func (t *Template) SpreadByController() bool {
	return len(t.Owners) > 0 && slices.Contains([]Kind{KindReplicaSet, KindStatefulSet, KindReplicationController}, t.Owners[0].Kind)
}

// DefaultSpread binds the scheduler's default constraints to a template that has none of its own.
// They select the pods of its controller and its Services; with neither, there are none.
func (c *Cluster) DefaultSpread(t *Template, defaults []Spread) []Spread {
	if len(defaults) == 0 {
		return nil
	}
	var owner *OwnerRef
	if t.SpreadByController() {
		owner = &t.Owners[0]
	}
	served := labels.Set{}
	for service := range c.services.candidates(t) {
		if labels.ValidatedSetSelector(service.Selector).Matches(t.Labels) {
			maps.Copy(served, service.Selector)
		}
	}
	if owner == nil && len(served) == 0 {
		return nil
	}
	bound := slices.Clone(defaults)
	for i := range bound {
		bound[i].Owner, bound[i].Selector = owner, labels.SelectorFromValidatedSet(served)
	}
	return bound
}
