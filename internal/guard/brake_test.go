package guard

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestBrake(t *testing.T) {
	down := func(nodes, withPods string) fixture.Objects {
		return append(fixture.Nodes(nodes, fixture.Condition(corev1.ConditionFalse)), fixture.App("db", withPods)...)
	}
	run(t, brake, decision.CheckBrake, []row{
		{name: "two nodes are never an outage", objects: down("x y", "x y")},
		{name: "a node without workload pods does not count", objects: down("x y z", "x y")},
		{name: "at the limit", objects: down("x y z", "x y z"), policy: "safety: {maxUnreadyNodes: 50%}"},
		{name: "over the limit", objects: down("x y z", "x y z"),
			want: "3 of 6 nodes are unready and still have pods, and the limit is 20%", line: decision.Limit(decision.CheckBrake)},
		{name: "a share is not rounded up", objects: down("x y z", "x y z"), policy: "safety: {maxUnreadyNodes: 49%}", want: "the limit is 49%"},
		{name: "a plan", objects: down("x y z", "x y z"), plan: true, want: "3 of 6 nodes"},
	})
}

func TestZoneFailover(t *testing.T) {
	const failover = "safety: {zoneFailover: true}"
	down := func(zone, nodes string) fixture.Objects {
		return append(fixture.Nodes(nodes, fixture.Zone(zone), fixture.Condition(corev1.ConditionUnknown)), fixture.App("db-"+zone, nodes)...)
	}
	up := fixture.Nodes("a b c", fixture.Zone("up"))
	run(t, brake, decision.CheckBrake, []row{
		{name: "off", objects: slices.Concat(up, down("one", "x y z")), want: "3 of 6 nodes"},
		{name: "a whole zone", policy: failover, objects: slices.Concat(up, down("one", "x y z"))},
		{name: "most of a zone", policy: failover, objects: slices.Concat(up, down("one", "x y z"), fixture.Nodes("w", fixture.Zone("one"))), want: "3 of 7 nodes"},
		{name: "two zones", policy: failover, objects: slices.Concat(up, down("one", "x y"), down("two", "z")), want: "3 of 6 nodes"},
		{name: "another zone is unwell", policy: failover, objects: slices.Concat(up, down("one", "x y z"), down("up", "u v w")), want: "6 of 9 nodes"},
		{name: "nodes without zones", policy: failover, objects: down("one", "x y z"), want: "3 of 6 nodes"},
	})
}
