package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

var sparedFromOptionalMoves = check{decision.CheckProtection, everyStage, eachPod, checkSparedFromOptionalMoves}

func checkSparedFromOptionalMoves(s *State, c *Candidate) (answer status) {
	if c.Kind != decision.OptionalMove || c.waived() {
		return answer
	}
	if reason := wouldLoseWork(s, c.Pod); reason != "" {
		answer.refuse(c.protection(reason, "annotate the pod "+cluster.AnnotationEvict))
	}
	if c.Pod.Marks.Has(cluster.MarkNotSafeToEvict) {
		const key = cluster.AnnotationSafeToEvict
		answer.refuse(c.protection(fmt.Sprintf("it is annotated %s: %q, which rules out a move for balance", key, c.Pod.Annotations[key]), "remove the annotation"))
	}
	return answer
}

// wouldLoseWork says what a move would cost beyond the pod's own restart, if anything.
func wouldLoseWork(s *State, pod *cluster.Pod) string {
	switch _, grouped := workload.GroupsOf(s.Cluster, pod, s.Now); {
	case workload.RunsOnce(pod.Template) && pod.OwnedBy(cluster.KindJob):
		return "it is a running Job's pod, and Reseat does not throw away its work for the sake of balance"
	case workload.RunsOnce(pod.Template):
		return "it runs once, and Reseat does not throw away its work for the sake of balance"
	case workload.InGang(s.Cluster, pod.Template):
		return "it belongs to a gang, and Reseat does not risk stopping a gang for the sake of balance"
	case grouped:
		return "it belongs to a LeaderWorkerSet group, and Reseat does not restart a group for the sake of balance"
	}
	return ""
}
