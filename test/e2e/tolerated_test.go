package e2e

import (
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

const spotTaint = "example.com/spot"

// spotOutage starts apps on a tainted spot node, takes it down so that they restart on two busier nodes, and brings
// it back. It returns the pods that were away.
func spotOutage(t *testing.T, p policy, apps map[string]int, options ...scenario.Option) (*scene, *reseat, []string) {
	t.Helper()
	s := begin(t, steady, "a", "b")
	s.addNodes(cluster.Node{
		Name: "spot", Labels: map[string]string{spotTaint: "true"},
		Taints: []corev1.Taint{{Key: spotTaint, Value: "true", Effect: corev1.TaintEffectNoSchedule}},
	})
	s.ballast("1", layout{"a": 1, "b": 1})
	var doomed, away []string
	for app, replicas := range apps {
		doomed = append(doomed, s.place(app, layout{"spot": replicas}, append(options, scenario.Tolerate(spotTaint))...)["spot"]...)
	}
	r := s.start(p)

	s.must(s.SetNodeReady(s.ctx, "spot", false))
	s.awaitTaint("spot", corev1.TaintNodeNotReady)
	for _, pod := range doomed {
		s.deletePod(pod) // as Kubernetes does five minutes later
	}
	for app, replicas := range apps {
		s.awaitReady(app, replicas)
		away = append(away, slices.Concat(slices.Collect(maps.Values(s.podsByNode(app)))...)...)
	}
	r.wantEvicted()

	from := r.Len()
	s.must(s.StartKubelet(s.ctx, "spot"))
	r.awaitFrom(from, "Evaluated", "trigger", "NodeReady")
	return s, r, away
}

func TestToleratedNodeReturns(t *testing.T) {
	t.Parallel()
	p := policy{strategy: tolerated}
	t.Run("lone replicas return", func(t *testing.T) {
		s, r, away := spotOutage(t, p, map[string]int{"one": 1, "two": 1})
		for _, app := range []string{"one", "two"} {
			r.wantWords(r.await("Evicted pod", "workload", workload(app), "destination", "spot", "downtime", "true"), "reason", spotTaint)
			s.awaitLayout(app, layout{"spot": 1})
		}
		r.wantEvicted(away...)
	})
	t.Run("the scheduler takes back one of three", func(t *testing.T) {
		s, r, away := spotOutage(t, p, map[string]int{"web": 3})
		r.await("Pod replaced", "node", "spot", "helped", "true")
		r.wantWords(r.await("Pod not evicted", "check", "placement"), "reason", "preferred node affinity", spotTaint+"=true")
		if got := scenario.LayoutOf(s.awaitReady("web", 3)); got["spot"] != 1 {
			t.Errorf("web is at %v, want one replica on spot", got)
		}
		r.wantRest(p)
		r.wantEvictedAmong(1, away)
	})
	t.Run("with that affinity all three return", func(t *testing.T) {
		s, r, away := spotOutage(t, p, map[string]int{"web": 3}, scenario.PreferNodes(spotTaint, "true"))
		s.awaitLayout("web", layout{"spot": 3})
		r.wantEvicted(away...)
	})
	t.Run("no taint is violated", func(t *testing.T) {
		s, r, away := spotOutage(t, onTaints, map[string]int{"one": 1})
		r.wantRest(onTaints)
		r.wantEvicted()

		r.setPolicy(p)
		s.awaitLayout("one", layout{"spot": 1})
		r.wantEvicted(away...)
	})
}
