package triggers

import (
	"strings"
	"testing"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

func TestASweepYieldsToFreshEventsAndIsSummedUp(t *testing.T) {
	e := newEnv(t, on(cluster.NodeChanged))
	e.Start(cluster.Startup)
	e.step("a", Report{Examined: 1})
	equal(t, Load{Queued: 2}, e.Load())
	e.apply(f.Node("c", f.Zone("x")))
	e.drain("c b c")
	equal(t, []decision.Evaluation{{Trigger: cluster.Startup, Target: "cluster", Strategies: []string{"Stub"}, Examined: 3}}, e.journal.Evaluations)
}

func TestSweepsMergeOnlyUntilTheyStart(t *testing.T) {
	e := newEnv(t, on())
	all := Key{Strategy: e.key("").Strategy}
	for _, next := range strings.Fields("a b c") {
		e.Queue(all, cluster.NodeReady)
		e.step(next, Report{})
	}
	e.drain("a b c")
}
