package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

var sameRevision = check{decision.CheckRollout, everyStage, eachPod, checkSameRevision}

// checkSameRevision keeps a move from being an upgrade that the owner has held back. A broken pod has nothing to lose.
func checkSameRevision(s *State, c *Candidate) status {
	w := workload.Of(s.Cluster, c.Pod.Workload)
	next, differs := w.NextRevision(c.Pod)
	if !differs || c.waived() || s.broken(c) {
		return status{}
	}
	return refuse(decision.Refusal{
		Reason:  fmt.Sprintf("it runs revision %s, and %s %s would create it again at %s", c.Pod.Revision, w.Ref.Kind.Name(), w.Ref.Name, next),
		Setting: "annotate the pod " + cluster.AnnotationEvict, Until: "the pod is updated, or the update is undone",
		Wait: decision.On(decision.Topic(w.Ref), decision.NodeTopic(c.Pod.NodeName)),
	})
}
