package guard

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestBudget(t *testing.T) {
	pdb := func(healthy, desired int32, changes ...func(*policyv1.PodDisruptionBudget)) fixture.Objects {
		b := fixture.Budget("quorum", "web", healthy, desired)
		for _, change := range changes {
			change(b)
		}
		return fixture.Objects{b}
	}
	stale := func(b *policyv1.PodDisruptionBudget) { b.Generation = 2 }
	alwaysAllow := func(b *policyv1.PodDisruptionBudget) { b.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow) }
	budgets := decision.AnyOf(cluster.KindBudget, "default")
	run(t, budget, decision.CheckBudget, []row{
		{name: "another app's", objects: fixture.Objects{fixture.Budget("db", "db", 1, 1)}},
		{name: "allows one", objects: pdb(3, 2)},
		{name: "allows none", objects: pdb(3, 3), want: "PodDisruptionBudget quorum allows no disruption: it needs 3 healthy pods, and has 3", topic: budgets},
		{name: "the only replica", app: fixture.App("web", "a"), objects: pdb(1, 1), want: "it needs 1 healthy pod, and has 1"},
		{name: "the status trails an eviction", objects: pdb(3, 2), given: func(e *env) { e.Cluster.SetEvicting(e.pod("web-1"), true) },
			want: "it needs 2 healthy pods, and has 2", topic: decision.AnyOf(decision.TopicReadiness, "default")},
		{name: "the status trails a recovery", objects: pdb(2, 2), want: "allows no disruption", topic: budgets},
		{name: "stale status", objects: pdb(3, 2, stale), want: "the status of PodDisruptionBudget quorum is older than its spec"},
		{name: "two select it", objects: append(pdb(3, 1), fixture.Budget("extra", "web", 3, 1)),
			want: "PodDisruptionBudgets extra and quorum select the same pod", never: true, topic: budgets},
		{name: "Pending pod", pods: fixture.Phase(corev1.PodPending), objects: pdb(0, 3)},
		{name: "failed pod", pods: fixture.Phase(corev1.PodFailed), objects: pdb(0, 3)},
		{name: "unready pod, budget met", objects: append(pdb(2, 2), replica("web-0", "a", unready))},
		{name: "unready pod, budget not met", pods: unready, objects: pdb(0, 2), want: "it needs 2 healthy pods, and has 0"},
		{name: "unready pod, AlwaysAllow", pods: unready, objects: pdb(0, 2, alwaysAllow)},
		{name: "Ready pod, AlwaysAllow", objects: pdb(3, 3, alwaysAllow), want: "allows no disruption"},
	})
}
