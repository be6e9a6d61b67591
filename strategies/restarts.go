package strategies

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/reseat/reseat/internal/cluster"
)

type restartsArgs struct {
	scopeArgs
	PodRestartThreshold     int32    `json:"podRestartThreshold"`
	IncludingInitContainers bool     `json:"includingInitContainers"`
	States                  []string `json:"states"`
}

// Build returns the strategy that removes pods whose containers keep restarting.
func (a *restartsArgs) Build(problems *Problems) Strategy {
	if a.PodRestartThreshold < 1 {
		problems.fail(field.Invalid(field.NewPath("podRestartThreshold"), a.PodRestartThreshold, "must be set, to 1 or more"))
	}
	oneOf(problems, "states", a.States, "Running", "CrashLoopBackOff")
	mostRestarts := func(p, q *cluster.Pod) int { return cmp.Compare(a.restarts(q), a.restarts(p)) }
	return &cleanup{scope: a.scope(problems), match: a.find, order: mostRestarts}
}

func (a *restartsArgs) restarts(pod *cluster.Pod) int64 {
	var sum int64
	for _, c := range pod.Detail.Containers {
		if c.Role == cluster.Regular || (c.Role == cluster.Init && a.IncludingInitContainers) {
			sum += int64(c.Restarts)
		}
	}
	return sum
}

func (a *restartsArgs) find(_ *Scene, pod *cluster.Pod) finding {
	restarts := a.restarts(pod)
	describe := func() string {
		return fmt.Sprintf("its containers have restarted %d times, and `podRestartThreshold` is %d", restarts, a.PodRestartThreshold)
	}
	if restarts < int64(a.PodRestartThreshold) {
		return finding{miss: describe}
	}
	running := pod.Phase == corev1.PodRunning && slices.Contains(a.States, string(corev1.PodRunning))
	if len(a.States) > 0 && !running && (roles{init: a.IncludingInitContainers}).reasonIn(pod, a.States) == "" {
		return missing("it is in none of the `states` %v", a.States)
	}
	return finding{reason: describe, badState: true}
}
