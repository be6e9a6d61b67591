package guard

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestCaps(t *testing.T) {
	const total, perNode, perNamespace = "maxNoOfPodsToEvictTotal: 2", "maxNoOfPodsToEvictPerNode: 2", "maxNoOfPodsToEvictPerNamespace: 2"
	twice := func(pod string) func(*env) { return spent(pod, 2*time.Minute, time.Minute) }
	nodeLimit := func(profile string) func(*env) {
		return func(e *env) {
			twice("web-1")(e)
			e.strategy.ID.Profile, e.proposal.NodeLimit = profile, new(uint(2))
		}
	}
	run(t, caps, decision.CheckCap, []row{
		{name: "no cap", given: twice("web-1")},
		{name: "one left", policy: total, given: spent("web-1", time.Minute)},
		{name: "one has left the window", policy: total, given: spent("web-1", 5*time.Minute, time.Minute)},
		{name: "total", policy: total, given: twice("web-2"),
			want: "Reseat evicted 2 pods from the cluster in the last 5m0s, and maxNoOfPodsToEvictTotal is 2", until: now.Add(3 * time.Minute), topic: decision.Refunded},
		{name: "zero", policy: "maxNoOfPodsToEvictTotal: 0", want: "maxNoOfPodsToEvictTotal is 0", never: true},
		{name: "another node", policy: perNode, given: twice("web-2")},
		{name: "its node", policy: perNode, given: twice("web-1"), want: "Reseat evicted 2 pods from node a",
			line: decision.Topic{Kind: decision.TopicLimit, Namespace: "maxNoOfPodsToEvictPerNode of node a", Name: "cap"}},
		{name: "another namespace", policy: perNamespace, objects: fixture.App("web", "a", fixture.In("shop")), given: func(e *env) {
			twice("web-1")(e)
			e.proposal.Pod = e.Cluster.Pod("shop", "web-0")
		}},
		{name: "its namespace", policy: perNamespace, given: twice("web-2"), want: "Reseat evicted 2 pods from namespace default"},
		{name: "another profile's limit", given: nodeLimit("other")},
		{name: "its strategy's limit", given: nodeLimit("test"), want: `node a by profile "test" in the last 5m0s, and evictionLimits.node is 2`},
	})
}
