package simulate

import (
	"testing"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

// mirror changes the real cluster, and returns the simulated one's pods.
func (e *env) mirror(update cluster.Update) string {
	e.source.Apply(update, e.time.Now())
	for _, change := range e.source.TakeChanges() {
		e.Mirror(change)
	}
	return e.run(0)
}

func TestAnEvictedPodStaysEvictedUntilTheRealOneLeaves(t *testing.T) {
	for name, test := range map[string]struct {
		leaves func(*cluster.Pod) cluster.Update
		want   string
	}{
		"deleted":     {func(p *cluster.Pod) cluster.Update { return cluster.Deleted{Object: p.Ref()} }, "y@b"},
		"terminating": {func(p *cluster.Pod) cluster.Update { return p.With(func(p *cluster.Pod) { p.Terminating = true }) }, "x-0@a:Terminating y@b"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(Behaviour{}, threeNodes(), f.App("x", "a"))
			e.evict("x-0", "b")
			equal(t, "x-0~2@c", e.evict("x-0~1", "c"))
			equal(t, "x-0~2@c", e.mirror(trim.Object(f.App("x", "a", f.Waiting("restart"))[0])))
			equal(t, "x-0~2@c y@b", e.mirror(trim.Object(f.Pod("y", "b"))))
			equal(t, test.want, e.mirror(test.leaves(e.source.Pod(f.Namespace, "x-0"))))
			equal(t, 0, len(e.hidden)+len(e.origin))
		})
	}
}

func TestASimulatedTaintLastsAsLongAsItsNode(t *testing.T) {
	e := newEnv(Behaviour{}, threeNodes())
	e.Taint(decision.TaintRequest{Node: "a", Key: cluster.ConsolidatingTaint})
	e.run(0)
	e.mirror(trim.Object(f.Node("a", f.Labelled("k", "v"))))
	node := e.objects.Node("a")
	equal(t, []any{"v", true}, []any{node.Labels["k"], node.Consolidating()})
	e.mirror(cluster.Deleted{Object: node.Ref()})
	e.mirror(trim.Object(f.Node("a")))
	equal(t, false, e.objects.Node("a").Consolidating())
}
