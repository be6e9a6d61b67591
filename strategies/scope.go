package strategies

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reseat/reseat/internal/cluster"
)

// filter is an include list or an exclude list.
type filter[T ~string] struct {
	Include []T `json:"include"`
	Exclude []T `json:"exclude"`
}

func (f filter[T]) check(path string, problems *Problems) {
	if len(f.Include) > 0 && len(f.Exclude) > 0 {
		problems.fail(field.Forbidden(field.NewPath(path, "exclude"), "set include or exclude, not both"))
	}
}

func (f filter[T]) passes(name T) bool {
	return (len(f.Include) == 0 || slices.Contains(f.Include, name)) && !slices.Contains(f.Exclude, name)
}

// scopeArgs is the args that most strategies share.
type scopeArgs struct {
	Namespaces    filter[string]        `json:"namespaces"`
	LabelSelector *metav1.LabelSelector `json:"labelSelector"`
}

// scope is the pods that a strategy may propose.
type scope struct {
	namespaces filter[string]
	selector   labels.Selector
}

func (a scopeArgs) scope(problems *Problems) scope {
	a.Namespaces.check("namespaces", problems)
	s := scope{a.Namespaces, labels.Everything()}
	if a.LabelSelector != nil {
		var err error
		if s.selector, err = metav1.LabelSelectorAsSelector(a.LabelSelector); err != nil {
			problems.fail(field.Invalid(field.NewPath("labelSelector"), field.OmitValueType{}, err.Error()))
		}
	}
	return s
}

func (s scope) covers(t *cluster.Template) bool {
	return s.namespaces.passes(t.Namespace) && s.selector.Matches(t.Labels)
}

// uncovered says why a pod is out of scope, or nothing if it is in.
func (s scope) uncovered(pod *cluster.Pod) string {
	switch {
	case !s.namespaces.passes(pod.Namespace):
		return fmt.Sprintf("the strategy's `namespaces` leaves out namespace %s", pod.Namespace)
	case !s.selector.Matches(pod.Labels):
		return fmt.Sprintf("the pod does not match the strategy's `labelSelector` %q", s.selector)
	}
	return ""
}
