package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const spotTaint = "example.com/spot"

// spotOutage starts apps on a tainted spot node, takes it down so that they restart on two busier nodes, and brings
// it back. It returns the pods that were away.
func spotOutage(t *testing.T, p policy, apps map[string]int, options ...fixture.PodOption) (*environment, *scenario.Reseat, []string) {
	t.Helper()
	s := begin(t, steady, "a", "b")
	s.AddNodes(cluster.Node{
		Name: "spot", Labels: map[string]string{spotTaint: "true"},
		Taints: []corev1.Taint{{Key: spotTaint, Value: "true", Effect: corev1.TaintEffectNoSchedule}},
	})
	s.ballast("1", layout{"a": 1, "b": 1})
	var doomed, away []string
	for app, replicas := range apps {
		doomed = append(doomed, s.Place(app, layout{"spot": replicas}, append(options, fixture.Tolerates(spotTaint))...)["spot"]...)
	}
	r := s.start(p)

	s.Must(s.SetNodeReady(s.Ctx, "spot", false))
	s.awaitTaint("spot", corev1.TaintNodeNotReady)
	for _, pod := range doomed {
		s.deletePod(pod) // as Kubernetes does five minutes later
	}
	for app, replicas := range apps {
		s.AwaitReady(app, replicas)
		away = append(away, s.PodNames(app)...)
	}
	r.WantEvicted()

	from := r.Len()
	s.Must(s.StartKubelet(s.Ctx, "spot"))
	r.AwaitFrom(from, "Evaluated", "trigger", "NodeReady")
	return s, r, away
}

func TestToleratedNodeReturns(t *testing.T) {
	t.Parallel()
	p := policy{strategy: tolerated}
	t.Run("lone replicas return", func(t *testing.T) {
		s, r, away := spotOutage(t, p, map[string]int{"one": 1, "two": 1})
		for _, app := range []string{"one", "two"} {
			r.WantWords(r.Await("Evicted pod", "workload", workload(app), "destination", "spot", "downtime", "true"), "reason", spotTaint)
			s.AwaitLayout(app, layout{"spot": 1})
		}
		r.WantEvicted(away...)
	})
	t.Run("the scheduler takes back one of three", func(t *testing.T) {
		s, r, away := spotOutage(t, p, map[string]int{"web": 3})
		r.Await("Pod replaced", "node", "spot", "helped", "true")
		r.WantWords(r.Await("Pod not evicted", "check", "placement"), "reason", "preferred node affinity", spotTaint+"=true")
		if got := scenario.LayoutOf(s.AwaitReady("web", 3)); got["spot"] != 1 {
			t.Errorf("web is at %v, want one replica on spot", got)
		}
		r.WantRest(p)
		r.WantEvictedAmong(1, away)
	})
	t.Run("with that affinity all three return", func(t *testing.T) {
		s, r, away := spotOutage(t, p, map[string]int{"web": 3}, fixture.Prefers(spotTaint, "true"))
		s.AwaitLayout("web", layout{"spot": 3})
		r.WantEvicted(away...)
	})
	t.Run("no taint is violated", func(t *testing.T) {
		s, r, away := spotOutage(t, onTaints, map[string]int{"one": 1})
		r.WantRest(onTaints)
		r.WantEvicted()

		r.SetPolicy(p.String())
		s.AwaitLayout("one", layout{"spot": 1})
		r.WantEvicted(away...)
	})
}
