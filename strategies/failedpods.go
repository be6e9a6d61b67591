package strategies

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/reseat/reseat/internal/cluster"
)

type failedPodsArgs struct {
	scopeArgs
	MinPodLifetimeSeconds   *uint          `json:"minPodLifetimeSeconds"`
	Reasons                 []string       `json:"reasons"`
	ExitCodes               []int32        `json:"exitCodes"`
	ExcludeOwnerKinds       []cluster.Kind `json:"excludeOwnerKinds"`
	IncludingInitContainers bool           `json:"includingInitContainers"`
}

// failedPods removes pods in phase Failed.
type failedPods struct {
	cleanup
	args     *failedPodsArgs
	lifetime time.Duration
}

func (a *failedPodsArgs) Build(problems *Problems) Strategy {
	f := &failedPods{args: a, lifetime: secondsOf(ptr.Deref(a.MinPodLifetimeSeconds, 3600))}
	f.cleanup = cleanup{scope: a.scope(problems), match: f.find, order: oldestFirst}
	return f
}

func (f *failedPods) find(s *Scene, pod *cluster.Pod) finding {
	a := f.args
	if pod.Phase != corev1.PodFailed {
		return missing("its phase is %s, not Failed", pod.Phase)
	}
	if pod.OwnedBy(a.ExcludeOwnerKinds...) {
		return missing("`excludeOwnerKinds` %v leaves its owner out", a.ExcludeOwnerKinds)
	}
	containers := roles{init: a.IncludingInitContainers}
	var details string
	if len(a.Reasons) > 0 {
		reason := containers.reasonIn(pod, a.Reasons)
		if reason == "" {
			return missing("it failed for none of the `reasons` %v", a.Reasons)
		}
		details += ", and " + reason
	}
	if len(a.ExitCodes) > 0 {
		exit := containers.exitCodeIn(pod, a.ExitCodes)
		if exit == "" {
			return missing("no container has ended with one of the `exitCodes` %v", a.ExitCodes)
		}
		details += ", and " + exit
	}
	return finding{
		due:    pod.Created.Time().Add(f.lifetime),
		dueBy:  "minPodLifetimeSeconds",
		reason: func() string { return fmt.Sprintf("it has failed and is %s old%s", ageOf(s, pod), details) },
	}
}
