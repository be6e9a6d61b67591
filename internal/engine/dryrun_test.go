package engine_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/simulate"
	"github.com/reseat/reseat/internal/trim"
)

func TestADryRunReportsEachEvictionOnce(t *testing.T) {
	app := slices.Concat(f.App("web", "a a"), f.App("db", "a"), f.Objects{f.Budget("guard", "db", 1, 1)})
	r := newEnv(t, f.Policy(taints, "PodLifeTime {maxPodLifeTimeSeconds: 60, labelSelector: {matchLabels: {app: web}}}"), brokenAndSpare(), app)
	r.FakeCluster.Behaviour = simulate.Behaviour{}
	live := f.Cluster(brokenAndSpare(), app)
	mirror := func(updates ...cluster.Update) {
		for _, update := range updates {
			live.Apply(update, r.clock.Now())
		}
		for _, change := range live.TakeChanges() {
			r.FakeCluster.Mirror(change)
		}
		r.run(time.Hour)
	}
	mirror()
	mirror(trim.Object(f.App("web", "a a", f.Container(corev1.ContainerStatus{RestartCount: 1}))[0]))
	r.expectEvicted("web-0 web-1")
	r.expectHeld(decision.CheckBudget, "PodDisruptionBudget guard")
	r.expectExplained("db-0", "PodDisruptionBudget guard allows no disruption")
	r.expectWhere("web", "b=2")
	mirror(cluster.Deleted{Object: trim.Object(app[0]).Ref()})
	r.expectWhere("web", "b=1") // the stand-in goes with the real pod
}
