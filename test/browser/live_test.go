package browser

import (
	"net/http"
	"testing"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const taintsPolicy = `apiVersion: descheduler/v1alpha2
triggers: [{event: NodeReady, after: 0s}]
profiles: [{name: p, pluginConfig: [{name: RemovePodsViolatingNodeTaints}], plugins: {deschedule: {enabled: [RemovePodsViolatingNodeTaints]}}}]
`

func TestThePageFollowsTheCluster(t *testing.T) {
	s := clusters.Borrow(t)
	s.SetPolicy(taintsPolicy + "safety: {mode: DryRun}\n")
	s.AddPlainNodes("a", "b")
	web := s.Place("web", scenario.Layout{"a": 1, "b": 1})["a"][0]
	proxy := s.NewProxy(s.Access)
	address, stop := serve(t, "--kubeconfig", proxy.Kubeconfig)
	b := open(t, address)
	b.says("#connection", "Live")
	b.says("#figures", "DryRun")
	b.lines()
	_, err := b.page.Eval(`() => { document.body.id = 'not-reloaded' }`)
	must(t, err)

	b.click(pod(web))
	b.says("#panel", "stays.")
	s.Taint("a")
	b.lines("a>b reseat")
	b.says("#panel", "would be evicted if not in DryRun: a → b")

	s.SetPolicy(taintsPolicy)
	b.says("#figures", "!DryRun")
	s.Launch(s.NewProxy(s.Installation.Access))
	b.has(on("a"), "data-pod")
	b.says("#panel", web+" is gone.")
	b.click(`#tabs [href*="view=history"]`)
	b.says("#view", web, "moved from a to b", "RemovePodsViolatingNodeTaints")

	proxy.Cut()
	b.says("#alerts", "The connection to the cluster is lost.")
	s.AddPlainNodes("c")
	proxy.Restore()
	b.says("#alerts", "!lost")
	b.says("#figures", "3 nodes")

	stop()
	b.says("#alerts", "The connection to reseat ui is lost.")
	b.has("body", "id", "not-reloaded")
	for _, write := range proxy.Requests(func(r cluster.Request) bool { return r.Method != http.MethodGet }) {
		t.Errorf("a write: %s %s", write.Method, write.Path)
	}
}
