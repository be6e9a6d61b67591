package guard

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestMaxInFlight(t *testing.T) {
	full := fakeMoves{inFlight: 20}
	run(t, maxInFlight, decision.CheckInFlight, []row{
		{name: "one slot left", moves: fakeMoves{inFlight: 19}},
		{name: "full", moves: full, want: "Reseat waits for 20 replacements to get a node, and maxInFlight is 20", line: decision.Limit(decision.CheckInFlight)},
		{name: "nothing replaces a failed pod", moves: full, pods: fixture.Phase(corev1.PodFailed)},
		{name: "a pod without a node takes no slot", moves: full, objects: fixture.Objects{replica("web-0", "")}},
	})
}
