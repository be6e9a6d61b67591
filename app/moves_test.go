package app

import (
	"strings"
	"testing"

	"github.com/reseat/reseat/internal/report"
)

// loneReplica is a Deployment of one pod on a tainted node, behind a budget that never opens.
var loneReplica = taintedPair + `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, uid: deployment}
spec: {replicas: 1, strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}
status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web-h, uid: web, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: deployment, controller: true}]}
spec: {replicas: 1}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
status: {currentHealthy: 1, desiredHealthy: 1, expectedPods: 1, disruptionsAllowed: 0}
` + strings.NewReplacer("labels: {", "labels: {pod-template-hash: h, ", `name: "web",`, "name: web-h,").Replace(podsYAML("web", "", "a"))

func TestPlanNamesSurgeForABudgetThatNeverOpens(t *testing.T) {
	dump := loneReplica + installed(taintsPolicy)
	equal(t, []string{"default/web-0 pdb"}, holds(askJSON[report.Plan](t, dump, "plan")))
	says(t, ask(t, dump, "plan").stdout, "will never allow one", "moves.surge", "!cannot help")
	says(t, ask(t, dump, "explain", "pod", "web-0").stdout, "moves.surge")
}

func TestPlanShowsASteeredSurge(t *testing.T) {
	dump := loneReplica + installed(taintsPolicy+"moves: {surge: WhenNeeded, steer: true}\n")
	plan := askJSON[report.Plan](t, dump, "plan")
	equal(t, []string{"default/web-0 a>b"}, moves(plan))
	for _, e := range plan.Evictions {
		if !e.Surge || !e.Steered || e.Downtime {
			t.Errorf("want a steered surge with no downtime: %+v", e)
		}
	}
	says(t, ask(t, dump, "plan", "-o", "json").stdout, `"surge": true`, `"steered": true`)
	says(t, ask(t, dump, "plan").stdout, "surge", "steered", "!downtime:")
	says(t, ask(t, dump, "explain", "pod", "web-0").stdout, "surge", "steered")
}

func TestExplainSaysThatAPodIsOutOfScope(t *testing.T) {
	scoped := strings.Replace(taintsPolicy, "name: p,", "name: p, scope: {podSelector: app=api},", 1)
	says(t, ask(t, oneToMove+installed(scoped), "explain", "pod", "default/web-0").stdout, "outside the scope of profile p", "!is held", "!would evict")
	says(t, ask(t, oneToMove+installed(scoped), "plan").stdout, "nothing to evict", "!web-0")
}
