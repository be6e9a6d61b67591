package cluster

import (
	"iter"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// selectorIndex finds the objects whose selector may match a set of labels. Each is filed
// under one label that its selector requires, or under the empty label if there is none.
type selectorIndex[T comparable] map[requiredLabel][]T

type requiredLabel struct{ namespace, key, value string }

// requiredValue returns the value that a requirement gives its key, if it allows only one.
func requiredValue(r *labels.Requirement) (string, bool) {
	if op := r.Operator(); op == selection.Equals || op == selection.DoubleEquals || op == selection.In {
		if values := r.ValuesUnsorted(); len(values) == 1 {
			return values[0], true
		}
	}
	return "", false
}

// requiredLabels lists the labels that every match of the selector has.
func requiredLabels(namespace string, selector labels.Selector) (required []requiredLabel) {
	requirements, _ := selector.Requirements()
	for i := range requirements {
		if value, ok := requiredValue(&requirements[i]); ok {
			required = append(required, requiredLabel{namespace, requirements[i].Key(), value})
		}
	}
	if len(required) == 0 {
		return []requiredLabel{{namespace: namespace}}
	}
	return required
}

// add takes the least used label, since one such as app.kubernetes.io/instance may be in every selector.
func (index selectorIndex[T]) add(namespace string, selector labels.Selector, item T) {
	required := requiredLabels(namespace, selector)
	rarest := required[0]
	for _, l := range required[1:] {
		if len(index[l]) < len(index[rarest]) {
			rarest = l
		}
	}
	index[rarest] = append(index[rarest], item)
}

func (index selectorIndex[T]) remove(namespace string, selector labels.Selector, item T) {
	for _, l := range requiredLabels(namespace, selector) {
		if index[l] = without(index[l], item); len(index[l]) == 0 {
			delete(index, l)
		}
	}
}

// candidates yields each item that may select the template once, in no order.
func (index selectorIndex[T]) candidates(t *Template) iter.Seq[T] {
	return func(yield func(T) bool) {
		if len(index) == 0 {
			return
		}
		for _, item := range index[requiredLabel{namespace: t.Namespace}] {
			if !yield(item) {
				return
			}
		}
		for key, value := range t.Labels.All() {
			for _, item := range index[requiredLabel{t.Namespace, key, value}] {
				if !yield(item) {
					return
				}
			}
		}
	}
}

// indexSelectors follows a change to a PodDisruptionBudget or a Service.
func (c *Cluster) indexSelectors(change Change) {
	switch old := change.Old.(type) {
	case *Budget:
		c.budgets.remove(old.Namespace, old.Selector, old)
	case *Service:
		c.services.remove(old.Namespace, labels.ValidatedSetSelector(old.Selector), old)
	}
	switch object := change.New.(type) {
	case *Budget:
		c.budgets.add(object.Namespace, object.Selector, object)
	case *Service:
		if len(object.Selector) > 0 {
			c.services.add(object.Namespace, labels.ValidatedSetSelector(object.Selector), object)
		}
	}
}
