package guard

import (
	"strings"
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
		{name: "stale status", objects: pdb(3, 2, stale), want: "has not yet updated the status of PodDisruptionBudget quorum"},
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

var broker = fixture.Owner("StrimziPodSet", "web")

// expecting is a PDB on web whose status has the expected count too.
func expecting(expected, healthy, desired int32) *policyv1.PodDisruptionBudget {
	pdb := fixture.Budget("quorum", "web", healthy, desired)
	pdb.Status.ExpectedPods = expected
	return pdb
}

func TestBudgetThatIsClosedOnPurpose(t *testing.T) {
	brokers, vm := fixture.Pods("web", "a a b", broker), fixture.Owner("VirtualMachineInstance", "web")
	another := func(name string, options ...fixture.PodOption) *corev1.Pod {
		return fixture.Pod(name, "b", append(options, fixture.Label("app", "web"))...)
	}
	stale := expecting(3, 3, 3)
	stale.Generation = 2
	run(t, budget, decision.CheckBudget, []row{
		{name: "brokers", app: brokers, objects: fixture.Objects{expecting(3, 3, 3)}},
		{name: "a VM", app: fixture.Pods("web", "a", vm), objects: fixture.Objects{expecting(1, 1, 1)}},
		{name: "a VM that has migrated before", app: fixture.Pods("web", "a", vm),
			objects: fixture.Objects{expecting(2, 1, 1), another("web-old", vm, fixture.Phase(corev1.PodSucceeded))}},
		{name: "request-evict-only", pods: fixture.Annotated(cluster.AnnotationRequestEvictOnly, ""), objects: fixture.Objects{expecting(3, 3, 3)}},
		{name: "no operator", objects: fixture.Objects{expecting(3, 3, 3)}, want: "allows no disruption"},
		{name: "stale status", app: brokers, objects: fixture.Objects{stale}, want: "not yet updated the status"},
		{name: "a broker is down", app: brokers, objects: fixture.Objects{expecting(3, 2, 3), another("web-2", broker, unready)}, want: "it needs 3 healthy pods, and has 2"},
		{name: "a broker is missing", app: brokers, objects: fixture.Objects{expecting(3, 3, 4)}, want: "it needs 4 healthy pods, and has 3"},
		{name: "another pool's broker is being rolled", app: brokers,
			objects: fixture.Objects{expecting(4, 4, 4), another("pool-0", fixture.Owner("StrimziPodSet", "pool"))},
			given:   func(e *env) { e.Cluster.SetEvicting(e.pod("pool-0"), true) },
			want:    "it needs 4 healthy pods, and has 3", topic: decision.AnyOf(decision.TopicReadiness, "default")},
		{name: "closed until a broker is Ready", app: brokers, objects: fixture.Objects{expecting(3, 2, 2), another("web-2", broker, unready)}, want: "it needs 2 healthy pods, and has 2"},
		{name: "closed until a broker exists", app: brokers, objects: fixture.Objects{expecting(4, 3, 3)}, want: "it needs 3 healthy pods, and has 3"},
	})
	run(t, maxUnavailable, decision.CheckAvailability, []row{
		{name: "maxUnavailable still applies", app: brokers, objects: fixture.Objects{expecting(3, 3, 3)}, moves: fakeMoves{expected: 1}, want: "3 of 4 replicas are Ready"},
	})
}

func TestBudgetHintsAtAlwaysAllow(t *testing.T) {
	for want, pods := range map[bool]fixture.PodOption{true: unready, false: nil} {
		e := (&row{pods: pods, objects: fixture.Objects{expecting(3, 0, 3)}}).build()
		got := e.judge().Refusals[0]
		if got.Check != decision.CheckBudget || strings.Contains(got.Setting, "unhealthyPodEvictionPolicy: AlwaysAllow") != want {
			t.Errorf("unready: %t, got %s with the setting %q", want, got.Check, got.Setting)
		}
	}
}
