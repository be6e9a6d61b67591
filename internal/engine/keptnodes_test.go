package engine_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

const (
	scaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
	controlPlaneRole  = "node-role.kubernetes.io/control-plane"
)

func busyWorkers() f.Objects {
	return slices.Concat(f.Nodes("w1 w2"), f.App("base", "w1 w2", f.CPU("3")))
}

func TestANodeThatNoAutoscalerRemovesIsNotEmptied(t *testing.T) {
	row := func(name, why string, options ...f.NodeOption) state {
		s := state{name, []string{high}, []f.Objects{busyWorkers(), f.Nodes("a", options...), f.App("web", "a", f.Tolerates(controlPlaneRole))}, "", "a=1", "web-0", why}
		if why == "" {
			s.evicted, s.web, s.stays = "web-0", "w1=1", ""
		}
		return s
	}
	checkStates(t, []state{
		row("control: a plain node", ""),
		row("a control-plane taint", "control-plane node", f.Tainted(controlPlaneRole)),
		row("the older label, without a taint", "control-plane node", f.Labelled("node-role.kubernetes.io/master", "")),
		row("do-not-disrupt", `annotated karpenter.sh/do-not-disrupt: "true"`, annotated(cluster.AnnotationDoNotDisrupt, "true")),
		row("with a duration", "do-not-disrupt", annotated(cluster.AnnotationDoNotDisrupt, "1m")),
		row("scale-down-disabled", "scale-down-disabled", annotated(scaleDownDisabled, "true")),
		row("with no value", "scale-down-disabled", annotated(scaleDownDisabled, "")),
		row("with a slip", "scale-down-disabled", annotated(scaleDownDisabled, "flase")),
		row("one no does not undo the other key", "scale-down-disabled", annotated(cluster.AnnotationDoNotDisrupt, "false"), annotated(scaleDownDisabled, "yes")),
		row("control: False", "", annotated(scaleDownDisabled, "False")),
		row("control: off", "", annotated(cluster.AnnotationDoNotDisrupt, " off")),
		{"a tainted control plane is not one of the two nodes that are kept", []string{high},
			[]f.Objects{f.Nodes("a b"), f.Nodes("m", f.Tainted(controlPlaneRole)), f.App("dns", "m", f.Tolerates(controlPlaneRole)), f.App("web", "a"), f.App("base", "b", f.CPU("3"))},
			"", "a=1", "web-0", "at least 2 nodes are kept"},
	})
}

func TestAnEmptyNodeThatIsKeptTakesPodsAndNoTaint(t *testing.T) {
	r := newEnv(t, f.Policy(high), busyWorkers(), f.Nodes("a idle"), f.Nodes("kept", annotated(scaleDownDisabled, "true")), f.App("web", "a"))
	r.run(time.Hour)
	r.expectWhere("web", "kept=1")
	for node, want := range map[string]bool{"a": true, "idle": true, "kept": false} {
		expect(r, node+" was tainted", slices.ContainsFunc(r.Consolidations, func(c decision.Consolidation) bool { return c.Node == node }), want)
	}
}

func TestRemovingANodesAnnotationIsAnEvent(t *testing.T) {
	r := newEnv(t, f.Policy(high), busyWorkers(), f.Nodes("a", annotated(cluster.AnnotationDoNotDisrupt, "true")), f.App("web", "a"))
	r.run(time.Hour)
	r.expectEvicted("")
	r.apply(f.Node("a"))
	r.run(time.Second)
	r.expectEvicted("web-0")
}

// keep annotates a node, and leaves its taints as they are.
func (r *env) keep(node string) {
	r.FakeCluster.Apply(r.FakeCluster.Objects().Node(node).With(func(n *cluster.Node) {
		n.Kept = cluster.NewNode(f.Node(node, annotated(scaleDownDisabled, "true"))).Kept
	}))
}

func (r *env) expectTainted(node string, want bool) {
	r.t.Helper()
	expect(r, node+" is tainted", r.FakeCluster.Objects().Node(node).Consolidating(), want)
}

func TestAnnotatingANodeStopsItsDrain(t *testing.T) {
	r := newEnv(t, f.Policy(high), busyWorkers(), f.Nodes("a idle"), f.App("web", "a a a"))
	r.run(61 * time.Second)
	r.expectEvicted("web-0")
	r.expectTainted("idle", true)
	r.keep("a")
	r.run(time.Second)
	r.expectTainted("a", false)
	r.expectTainted("idle", false)
	expect(r, "the lift names the annotation", slices.ContainsFunc(r.Consolidations, func(c decision.Consolidation) bool {
		return c.Node == "a" && c.Step == decision.ConsolidationLifted && strings.Contains(c.Reason, scaleDownDisabled)
	}), true)
	r.run(time.Hour)
	expect(r, "web-1 and web-2 stay", strings.Contains(r.where("web"), "a=2"), true)
	r.expectTainted("a", false)
}

func TestAnnotatingAnEmptiedNodeLiftsItsTaint(t *testing.T) {
	r := newEnv(t, f.Policy(high), busyWorkers(), f.Nodes("a"), f.App("web", "a"))
	r.run(time.Hour)
	r.expectEvicted("web-0")
	r.expectTainted("a", true)
	r.keep("a")
	r.run(time.Second)
	r.expectTainted("a", false)
}
