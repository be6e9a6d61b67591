package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// suggestions is the most names that are offered for one that was not found.
const suggestions = 5

type candidate struct {
	name     string
	distance int
}

func missingPod(in *Input, namespace, name string) error {
	var near []candidate
	for pod := range in.Cluster.Pods() {
		distance, ok := resembles(name, pod.Name)
		// An evicted pod's name lives on in its workload's.
		if !ok && len(pod.Owners) > 0 && strings.HasPrefix(name, pod.Workload.Name+"-") {
			distance, ok = len(name), true
		}
		if pod.Namespace != namespace {
			distance++
		}
		if ok {
			near = append(near, candidate{pod.Key(), distance})
		}
	}
	return notFound(fmt.Sprintf("there is no pod %s in namespace %s", name, namespace), near)
}

func missingNode(in *Input, name string) error {
	var near []candidate
	for _, node := range in.Cluster.Nodes() {
		if distance, ok := resembles(name, node.Name); ok {
			near = append(near, candidate{node.Name, distance})
		}
	}
	return notFound("there is no node "+name, near)
}

// resembles reports whether what was typed is a part of the name or a few slips away from it.
func resembles(typed, name string) (distance int, ok bool) {
	typed = strings.ToLower(typed)
	slips := max(1, len(typed)/5)
	switch {
	case typed == name:
		return 0, true
	case strings.HasPrefix(name, typed):
		return 1, true
	case strings.Contains(name, typed):
		return 2, true
	case max(len(typed)-len(name), len(name)-len(typed)) > slips:
		return 0, false
	}
	distance = levenshtein.ComputeDistance(typed, name)
	return distance, distance <= slips
}

func notFound(message string, near []candidate) error {
	slices.SortFunc(near, func(a, b candidate) int { return cmp.Or(a.distance-b.distance, cmp.Compare(a.name, b.name)) })
	lines := []string{message}
	if len(near) > 0 {
		lines[0] += "; did you mean:"
	}
	for _, c := range near[:min(len(near), suggestions)] {
		lines = append(lines, c.name)
	}
	return errors.New(strings.Join(lines, "\n  "))
}
