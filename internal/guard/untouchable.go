package guard

import (
	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

var untouchable = check{decision.CheckProtection, everyStage, eachPod, checkUntouchable}

// checkUntouchable holds the pods that no setting gives up.
func checkUntouchable(s *State, c *Candidate) (answer status) {
	pod := c.Pod
	if pod.Marks.Has(cluster.MarkStatic) {
		answer.refuse(c.protection("it is a static pod, which only its kubelet can remove", ""))
	}
	if pod.Name == s.Self.Name && pod.Namespace == s.Self.Namespace {
		answer.refuse(c.protection("it is Reseat's own pod", ""))
	}
	if pod.Marks.Has(cluster.MarkNeverEvict) {
		answer.refuse(c.protection("it is annotated "+cluster.OptOutOf(pod.Annotations).Describe(), "remove the annotation"))
	}
	return answer
}
