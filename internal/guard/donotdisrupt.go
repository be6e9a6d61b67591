package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
)

var doNotDisrupt = check{decision.CheckProtection, everyStage, eachPod, checkDoNotDisrupt}

// checkDoNotDisrupt follows Karpenter's annotation, which no setting overrides. A finished pod has nothing left to disrupt.
func checkDoNotDisrupt(s *State, c *Candidate) status {
	pod := c.Pod
	if !pod.Marks.Has(cluster.MarkDoNotDisrupt) || pod.Finished() {
		return status{}
	}
	refusal := c.protection(fmt.Sprintf("it is annotated %s: %q", cluster.AnnotationDoNotDisrupt, pod.Annotations[cluster.AnnotationDoNotDisrupt]), "remove the annotation")
	lasts, timed := pod.DoNotDisruptFor()
	switch started := pod.Started.Time(); {
	case !timed:
	case started.IsZero():
		refusal.Reason += ", which runs from its start, and it has not started"
		refusal.Never, refusal.Until = false, "it has run for "+lasts.String()
	case started.Add(lasts).After(s.Now):
		refusal.Reason += ", which runs from its start at " + decision.Timestamp(started)
		refusal.Never, refusal.Wait.Time = false, started.Add(lasts)
	default:
		return status{}
	}
	return refuse(refusal)
}
