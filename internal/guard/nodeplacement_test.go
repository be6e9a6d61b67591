package guard

import (
	"testing"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

const consolidate = "HighNodeUtilization {thresholds: {cpu: 60}}"

func TestNodePlacement(t *testing.T) {
	two := fixture.App("web", "a a", fixture.CPU("1"))
	// Each of these nodes has room for one of the two.
	busy := func(nodes string) fixture.Objects { return fixture.App("db", nodes, fixture.CPU("2500m")) }
	run(t, nodePlacement, decision.CheckPlacement, []row{
		{name: "room for both", plan: true, strategy: consolidate, app: two, objects: busy("b c")},
		{name: "the first takes the only room", plan: true, strategy: consolidate, app: two, objects: append(busy("b"), fixture.Pod("big", "c", fixture.CPU("4"))),
			want: "node a would not be freed, as pod default/web-1 stays: no other node fits", topic: decision.AnyOf(decision.TopicScores, "")},
	})
	small, half := fixture.App("web", "a"), fixture.App("db", "b", fixture.CPU("3"))
	idle := func(e *env) {
		e.proposal.Drain.With = func() []*decision.Drain { return []*decision.Drain{{Node: "c"}} }
	}
	run(t, nodePlacement, decision.CheckPlacement, []row{
		{name: "an empty node is tainted too", plan: true, strategy: consolidate, app: small, objects: half, given: idle},
		{name: "an empty node is left open", plan: true, strategy: consolidate, app: small, objects: half, want: "would put its replacement on node c"},
		{name: "an empty node cannot be tainted", plan: true, strategy: consolidate, app: small, objects: half, given: idle, moves: fakeMoves{cannotTaint: true},
			want: "node c, which is being emptied", topic: decision.NodeTopic("a")},
	})
}
