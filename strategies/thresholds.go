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

// offers reports whether the node has any of a resource. One that has none is not at 0% of it, but has no level.
func offers(node *cluster.NodeInfo, name corev1.ResourceName) bool {
	return name == metricResource || node.Allocatable.Get(name) > 0
}

// rated reports whether thresholds on these resources say anything about the node. They do not
// while its pods request what it does not report, as when a device plugin restarts.
func rated(node *cluster.NodeInfo, resources []corev1.ResourceName) bool {
	some := false
	for _, name := range resources {
		if offers(node, name) {
			some = true
		} else if node.Load.Get(name) > 0 {
			return false
		}
	}
	return some
}

// whyUnrated is for a node that is not rated.
func whyUnrated(node *cluster.NodeInfo, resources []corev1.ResourceName) string {
	var lacked []string
	for _, name := range resources {
		if !offers(node, name) {
			lacked = append(lacked, string(name))
		}
	}
	return fmt.Sprintf("node %s has no allocatable %s, so `thresholds` cannot rate it", node.Name, strings.Join(lacked, " or "))
}

// percentOf is an amount as a share of the node. It is zero for a resource that the node lacks, which is so over no threshold.
func percentOf(node *cluster.NodeInfo, name corev1.ResourceName, amount int64) float64 {
	allocatable := node.Allocatable.Get(name)
	if allocatable <= 0 {
		return 0
	}
	return 100 * float64(amount) / float64(allocatable)
}

// describeLoad reads like "cpu 25% (threshold 20%), pods 4% (threshold 20%)".
func describeLoad(m meter, node *cluster.NodeInfo, word string, bounds thresholds) string {
	var parts []string
	for _, name := range bounds.resources() {
		if offers(node, name) {
			parts = append(parts, fmt.Sprintf("%s %.0f%% (%s %.0f%%)", name, m.node(node, name), word, bounds[name]))
		}
	}
	return strings.Join(parts, ", ")
}
