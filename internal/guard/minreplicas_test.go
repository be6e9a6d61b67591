package guard

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestMinReplicas(t *testing.T) {
	const three, four = "{minReplicas: 3}", "{minReplicas: 4}"
	failed := fixture.Phase(corev1.PodFailed)
	run(t, minReplicas, decision.CheckProtection, []row{
		{name: "enough", evictor: three},
		{name: "too few", evictor: four, want: "has 3 of the 4 replicas that minReplicas asks for", never: true, topic: decision.Topic(web)},
		{name: "an expected replacement counts", evictor: four, moves: fakeMoves{expected: 1}},
		{name: "a failed sibling does not", evictor: three, objects: fixture.Objects{replica("web-1", "a", failed)}, want: "has 2 of the 3 replicas", never: true},
		{name: "failed pods count for each other", evictor: three, pods: failed},
		{name: "bare pod", evictor: four, app: fixture.Pods("web", "a")},
		{name: "waived", evictor: four, pods: waiver},
	})
}
