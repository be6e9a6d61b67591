package strategies

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reseat/reseat/internal/cluster"
)

// thresholds maps resources to percentages of a node's allocatable.
type thresholds map[corev1.ResourceName]float64

func (t thresholds) check(path string, problems *Problems) {
	if len(t) == 0 {
		problems.fail(field.Required(field.NewPath(path), "give a percentage for at least one resource, such as cpu: 20"))
	}
	for _, name := range t.resources() {
		if percent := t[name]; percent < 0 || percent > 100 || math.IsNaN(percent) {
			problems.fail(field.Invalid(field.NewPath(path, string(name)), fmt.Sprint(percent), "must be a percentage from 0 to 100"))
		}
	}
}

func (t thresholds) resources() []corev1.ResourceName { return slices.Sorted(maps.Keys(t)) }

// describe reads like "30% cpu and 30% memory".
func (t thresholds) describe() string {
	var parts []string
	for _, name := range t.resources() {
		parts = append(parts, fmt.Sprintf("%.0f%% %s", t[name], name))
	}
	return strings.Join(parts, " and ")
}

// utilizationArgs is the args that both utilization strategies have.
type utilizationArgs struct {
	Thresholds          thresholds     `json:"thresholds"`
	NumberOfNodes       int            `json:"numberOfNodes"`
	EvictableNamespaces filter[string] `json:"evictableNamespaces"`
}

func (a *utilizationArgs) check(problems *Problems) {
	a.Thresholds.check("thresholds", problems)
	if len(a.EvictableNamespaces.Include) > 0 {
		problems.fail(field.Forbidden(field.NewPath("evictableNamespaces", "include"), "only exclude is supported here"))
	}
}

// excluded says why a pod's namespace keeps it in place, or nothing.
func (a *utilizationArgs) excluded(pod *cluster.Pod) string {
	if a.EvictableNamespaces.passes(pod.Namespace) {
		return ""
	}
	return fmt.Sprintf("`evictableNamespaces` excludes namespace %s", pod.Namespace)
}

// percentOf is an amount as a share of the node. A resource that the node lacks counts as 0%.
func percentOf(node *cluster.NodeInfo, name corev1.ResourceName, amount int64) float64 {
	allocatable := node.Allocatable.Get(name)
	if allocatable <= 0 {
		return 0
	}
	return 100 * float64(amount) / float64(allocatable)
}

// describeLoad reads like "cpu 25% (threshold 20%), pods 4% (threshold 20%)".
func describeLoad(resources []corev1.ResourceName, load func(corev1.ResourceName) float64, word string, bounds thresholds) string {
	parts := make([]string, len(resources))
	for i, name := range resources {
		parts[i] = fmt.Sprintf("%s %.0f%% (%s %.0f%%)", name, load(name), word, bounds[name])
	}
	return strings.Join(parts, ", ")
}
