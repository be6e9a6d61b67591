package triggers

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/strategies"
)

// byCPU takes a node for overloaded above its limit, in millicores.
type byCPU struct {
	*stub
	relative bool
	limit    int64
	broken   bool
}

func (g *byCPU) Relative() bool                 { return g.relative }
func (*byCPU) UsageSource() cluster.UsageSource { return "query" }

func (g *byCPU) Classifier(*strategies.Scene) func(*cluster.NodeInfo) strategies.Level {
	return func(node *cluster.NodeInfo) strategies.Level {
		if g.broken {
			panic("broken")
		}
		if node.Load.CPU > g.limit {
			return strategies.Over
		}
		return strategies.Normal
	}
}

func startGauge(t *testing.T, g *byCPU, changes ...func(*Options)) *env {
	g.stub = on(cluster.UtilizationChanged)
	e := newEnv(t, g, changes...)
	e.Start(cluster.Startup)
	e.drain("a b c")
	return e
}

func (e *env) overloaded() map[string]time.Time {
	return e.Scene(e.key("").Strategy).Levels[strategies.Over]
}

func TestANodeThatCrossesAThresholdIsDatedAndSignalledOnce(t *testing.T) {
	e := startGauge(t, &byCPU{limit: 3000})
	e.apply(f.Pod("q", "a"))
	e.clock.Step(20 * time.Second)
	e.apply(f.Pod("r", "a"))
	equal(t, map[string]time.Time{"a": f.Now()}, e.overloaded())
	e.drainAfter(40*time.Second, "a")
	e.update(gone(podP()))
	equal(t, map[string]time.Time{}, e.overloaded())
	equal(t, Load{}, e.Load())
}

func TestAnUndatedLevelCanBeOldEnough(t *testing.T) {
	e := startGauge(t, &byCPU{limit: 3000}, func(o *Options) { o.UndatedIsOld = true })
	e.apply(f.Pod("q", "a"))
	e.drain("a")
}

func TestRelativeThresholdsAreReadForAllNodesOnceASecond(t *testing.T) {
	g := &byCPU{limit: 3000, relative: true}
	e := startGauge(t, g)
	g.limit = 2000
	e.apply(f.Pod("q", "b"))
	e.drainAfter(rereadSpacing, "")
	equal(t, map[string]time.Time{"a": f.Now().Add(rereadSpacing)}, e.overloaded())
	e.update(gone(f.Node("a")))
	equal(t, map[string]time.Time{}, e.overloaded())
}

func TestOnlyItsOwnSourcesSamplesRereadAGauge(t *testing.T) {
	g := &byCPU{limit: 3000}
	e := startGauge(t, g)
	g.limit = 2000
	e.update(&cluster.Usage{Source: cluster.MetricsAPI})
	equal(t, map[string]time.Time{}, e.overloaded())
	e.update(&cluster.Usage{Source: "query"})
	equal(t, map[string]time.Time{"a": f.Now()}, e.overloaded())
}

func TestAGaugeThatPanicsLeavesNodesUnmeasured(t *testing.T) {
	g := &byCPU{limit: 2000}
	e := startGauge(t, g)
	g.broken = true
	e.update(&cluster.Usage{Source: "query"})
	equal(t, map[string]time.Time{}, e.overloaded())
	equal(t, 1, len(e.journal.Panics))
}
