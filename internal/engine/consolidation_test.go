package engine_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
)

func (r *env) consolidation() string {
	var steps []string
	for _, c := range r.Consolidations {
		steps = append(steps, c.Node+" "+string(c.Step))
	}
	return strings.Join(steps, ", ")
}

func (r *env) tainted() string {
	var names []string
	for _, node := range r.FakeCluster.Objects().Nodes() {
		if node.OwnTaint() != nil {
			names = append(names, node.Name)
		}
	}
	return strings.Join(names, " ")
}

func underutilized() f.Objects {
	third := f.CPU("330m")
	return slices.Concat(f.Nodes("a b c d"), f.App("api", "a b c d", third), f.App("db", "a b c d", third), f.App("web", "a b c d", third))
}

func TestEverythingUnderutilized(t *testing.T) {
	r := newEnv(t, f.Policy(high, "LowNodeUtilization {thresholds: {cpu: 60}, targetThresholds: {cpu: 80}}", duplicates, taints), underutilized())
	r.run(48 * time.Hour)
	expect(r, "steps", r.consolidation(), "a Started, b Queued, a Emptied, b Started, b Emptied")
	expect(r, "tainted", r.tainted(), "a b")
	r.expectWhere("web", "c=2 d=2")
	expect(r, "back-offs", len(r.Backoffs), 0)
	expect(r, "next timer", r.Deadline(), time.Time{})
	r.expectExplained(r.pods("web")[0].Name, "at least 2 nodes are kept")

	r.apply(f.Pod("newcomer", "a", f.Owner("Job", "job"), f.CPU("3")))
	r.run(time.Second)
	expect(r, "tainted after a pod needed the node", r.tainted(), "b")
	r.Engine.SetPaused(true)
	r.run(time.Second)
	expect(r, "tainted while paused", r.tainted(), "")
}

func TestAnEmptyNodeIsTaintedWithTheDrain(t *testing.T) {
	r := newEnv(t, f.Policy(high), f.Nodes("a b c empty"), f.App("web", "a"), f.App("base", "b c", f.CPU("3")))
	r.run(time.Hour)
	expect(r, "tainted", r.tainted(), "a empty")
	r.expectWhere("web", "b=1")
}

func TestAStalledConsolidationIsLifted(t *testing.T) {
	r := newEnv(t, f.Policy(high), f.Nodes("a b c"), f.App("web", "a a"), f.App("base", "b c", f.CPU("3")))
	r.run(time.Minute)
	r.expectEvicted("web-0")
	r.apply(f.Budget("guard", "web", 2, 2))
	r.run(5*time.Minute - time.Second)
	expect(r, "tainted before the timeout", r.tainted(), "a")
	r.run(time.Second)
	expect(r, "tainted after it", r.tainted(), "")
	r.apply(f.Budget("guard", "web", 2, 1))
	r.run(4 * time.Minute)
	r.expectEvicted("web-0")
	r.expectExplained("web-1", "was given up")
	r.run(2 * time.Minute)
	r.expectEvicted("web-0 web-1")
}

func TestAConsolidationOutlivesItsProcess(t *testing.T) {
	for policy, want := range map[string]string{high: "a: b=1 c=1", taints: ": a=1 b=1"} {
		r := newEnv(t, f.Policy(high), f.Nodes("a b c"), f.App("web", "a a"), f.App("base", "b c", f.CPU("3")))
		r.FakeCluster.Start = time.Minute
		r.run(time.Minute + 30*time.Second)
		r.policy = f.Policy(policy)
		r.start(r.FakeCluster.Objects(), nil)
		for _, pod := range r.pods("web") {
			r.FakeCluster.Apply(pod.With(func(p *cluster.Pod) { p.Ready = true }))
		}
		r.run(time.Hour)
		expect(r, "tainted: placement", r.tainted()+": "+r.where("web"), want)
	}
}

func TestWithoutThePermissionToTaintOnlyWhatHelpsMoves(t *testing.T) {
	for scheduler, want := range map[string]string{"": "a=1", "scheduler: {scoringStrategy: MostAllocated}": "b=1"} {
		r := newEnv(t, f.Policy(high, scheduler), f.Nodes("a b c"), f.App("web", "a"), f.App("base", "b c", f.CPU("2500m"), f.Memory("10Gi")))
		r.FakeCluster.RefuseTaints = true
		r.run(time.Hour)
		r.expectWhere("web", want)
		expect(r, "refused taints", len(r.Failures), 1)
	}
}

func TestAConsolidationThatKeepsFailingWaitsForTheClusterToChange(t *testing.T) {
	r := newEnv(t, f.Policy(high, "safety: {backoff: {initial: 0s}, churn: {movesPerReplica: 0}}"),
		f.Nodes("a b c"), f.App("web", "a"), f.App("base", "b c", f.CPU("3")))
	r.FakeCluster.Pick = alwaysA
	r.run(7 * 24 * time.Hour)
	expect(r, "steps", r.consolidation(), "a Started, a Lifted, a Started, a Lifted")
	r.expectExplained(r.pods("web")[0].Name, "given up 2 times with the same 3 nodes and 6 pods")
	r.FakeCluster.Pick = nil
	r.apply(f.App("api", "b")...)
	r.run(time.Minute)
	expect(r, "tainted", r.tainted(), "a")
}
