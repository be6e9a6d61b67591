package podmove

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// statusLabels repeats what operators select by. A value that no label can hold is left out.
func (m *PodMove) statusLabels() labels.Set {
	_, workload, _ := strings.Cut(m.Status.Workload, "/")
	set := labels.Set{"reseat/strategy": m.Status.Strategy, "reseat/node": m.Status.From, "reseat/workload": workload}
	maps.DeleteFunc(set, func(_, value string) bool { return value == "" || len(validation.IsValidLabelValue(value)) > 0 })
	return set
}

// Selected gives a request the labels that the controller's own PodMoves have.
func (m *PodMove) Selected(selector labels.Selector) bool {
	return selector.Matches(labels.Merge(m.statusLabels(), m.Labels))
}

// Subject is an object as kubectl names it: KIND/NAME, or only NAME.
type Subject struct{ Kind, Name string }

var shortKinds = map[string]string{
	"deploy": "deployment", "sts": "statefulset", "ds": "daemonset", "rs": "replicaset", "rc": "replicationcontroller", "po": "pod", "no": "node",
}

// ParseSubject takes a kind in any case, and drops its API group.
func ParseSubject(text string) Subject {
	kind, name, qualified := strings.Cut(text, "/")
	if !qualified {
		return Subject{Name: text}
	}
	kind, _, _ = strings.Cut(strings.ToLower(kind), ".")
	return Subject{cmp.Or(shortKinds[kind], kind), name}
}

// Is reports whether the subject has this kind, or has none.
func (s Subject) Is(kind string) bool {
	kind = strings.ToLower(kind)
	return s.Kind == "" || s.Kind == kind || s.Kind == kind+"s"
}

// Concerns reports whether the subject is the move's workload, one of its two pods or one of its two nodes.
func (m *PodMove) Concerns(s Subject) bool {
	kind, workload, _ := strings.Cut(m.Status.Workload, "/")
	return (s.Is(kind) && s.Name == workload) || (s.Is("Pod") && (s.Name == m.Spec.Pod || s.Name == m.Status.Replacement)) ||
		(s.Kind != "" && s.Is("Node") && (s.Name == m.Status.From || s.Name == m.Status.To))
}

// Where returns those that match, the oldest first.
func Where(all []*PodMove, matches func(*PodMove) bool) []*PodMove {
	found := slices.DeleteFunc(slices.Clone(all), func(m *PodMove) bool { return !matches(m) })
	slices.SortFunc(found, func(a, b *PodMove) int {
		return cmp.Or(a.Time().Compare(b.Time()), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return found
}

// Typed returns a copy that says its kind, which the client leaves out.
func (m *PodMove) Typed() *PodMove {
	typed := *m
	typed.SetGroupVersionKind(Resource.GroupVersion().WithKind("PodMove"))
	typed.ManagedFields = nil
	return &typed
}

// ListOf is PodMoves as kubectl prints several.
func ListOf(moves []*PodMove) *List {
	list := &List{Items: []PodMove{}}
	list.SetGroupVersionKind(Resource.GroupVersion().WithKind("PodMoveList"))
	for _, m := range moves {
		list.Items = append(list.Items, *m.Typed())
	}
	return list
}
