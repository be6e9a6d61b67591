package guard

import (
	"fmt"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/workload"
)

var sparedFromOptionalMoves = check{decision.CheckProtection, everyStage, eachPod, checkSparedFromOptionalMoves}

func checkSparedFromOptionalMoves(_ *State, c *Candidate) (answer status) {
	if c.Kind != decision.OptionalMove || c.waived() {
		return answer
	}
	if workload.RunsOnce(c.Pod.Template) {
		answer.refuse(c.protection("it is a running Job's pod, whose work a move for balance would throw away", "annotate the pod "+cluster.AnnotationEvict))
	}
	if c.Pod.Marks.Has(cluster.MarkNotSafeToEvict) {
		answer.refuse(c.protection(fmt.Sprintf(`it is annotated %s: "false", which rules out a move for balance`, cluster.AnnotationSafeToEvict), "remove the annotation"))
	}
	return answer
}
