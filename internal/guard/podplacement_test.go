package guard

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestPodPlacement(t *testing.T) {
	const autoscaled = "{nodeFit: false}"
	full := fixture.App("db", "b c", fixture.CPU("4"))
	run(t, podPlacement, decision.CheckPlacement, []row{
		{name: "another node fits"},
		{name: "no node fits", objects: full, want: "no other node fits: 2 lack cpu (needs 100m"},
		{name: "a removal needs no room", objects: full, kind: decision.Removal},
		{name: "nor does a failed pod", objects: full, pods: fixture.Phase(corev1.PodFailed)},
		{name: "an autoscaler will add room", objects: full, evictor: autoscaled},
		{name: "for one replica at a time", objects: full, evictor: autoscaled, moves: fakeMoves{overdue: 1}, want: "moves one replica at a time", topic: decision.Topic(web)},
		{name: "an optional move helps", kind: decision.OptionalMove},
		{name: "it would come back", kind: decision.OptionalMove, app: fixture.App("web", "a b c"),
			want: "would come back to node a", topic: decision.AnyOf(decision.TopicScores, "")},
		{name: "a DaemonSet's pod must leave", pods: daemon, objects: fixture.Nodes("a", fixture.Tainted("broken"))},
		{name: "a DaemonSet's pod would come back", pods: daemon, want: "would create it again for the same node", never: true},
		{name: "a DaemonSet's pod under nodeFit", pods: daemon, kind: decision.Removal, evictor: "{nodeFit: true}", want: "no other node fits it", never: true},
		{name: "a DaemonSet's pod cannot be balanced", kind: decision.OptionalMove, pods: daemon, want: "would come back to the same node", never: true},
	})
}
