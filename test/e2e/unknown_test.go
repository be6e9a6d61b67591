package e2e

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/test/cluster"
)

func onUnknown(after time.Duration) policy {
	return policy{strategy: lifetime, args: "states: [Unknown]", unknownAfter: after}
}

func TestUnknownPodIsReplaced(t *testing.T) {
	t.Parallel()
	const after = 3 * time.Second
	for _, state := range []cluster.PodState{cluster.PodUnknown, cluster.PodContainerStatusUnknown} {
		t.Run(string(state), func(t *testing.T) {
			s := begin(t, steady, "a", "b")
			pod := s.Place("web", layout{"a": 1, "b": 1})["a"][0]
			r := s.start(onUnknown(after))

			since := time.Now()
			s.setPodState(pod, state)
			evicted := r.Await("Evicted pod", "pod", pod, "trigger", "PodUnknown")
			wantAfter(t, evicted, since, after)
			r.WantWords(evicted, "reason", string(state))
			r.Await("Pod replaced", "pod", pod, "ready", "true")
			s.AwaitReady("web", 2)
			r.WantEvicted(pod)
		})
	}
}

func TestLostNodeIsLeftUnlessItIsBackSooner(t *testing.T) {
	const after = 8 * time.Second
	s := begin(t, fragile, "blinks", "lost", "c")
	pods := s.Place("web", layout{"blinks": 1, "lost": 1, "c": 1})
	r := s.start(onUnknown(after))

	s.Must(s.StopKubelet("blinks"))
	s.awaitTaint("blinks", corev1.TaintNodeUnreachable)
	s.Must(s.StartKubelet(s.Ctx, "blinks"))

	// The second node's wait ends later than the first's would have.
	since := time.Now()
	s.Must(s.StopKubelet("lost"))
	evicted := r.Await("Evicted pod", "pod", pods["lost"][0], "trigger", "PodUnknown")
	wantAfter(t, evicted, since, after)
	r.WantWords(evicted, "note", "Terminating", "out-of-service")
	r.Await("Pod replaced", "pod", pods["lost"][0], "ready", "true")
	s.AwaitReady("web", 3)
	r.WantEvicted(pods["lost"]...)
}

func TestLostMajorityEngagesTheBrake(t *testing.T) {
	s := begin(t, fragile, "a", "b", "c", "d")
	pods := s.Place("web", layout{"a": 1, "b": 1, "c": 1, "d": 1})
	r := s.start(onUnknown(6 * time.Second))

	for _, node := range []string{"a", "b", "c"} {
		s.Must(s.StopKubelet(node))
	}
	r.Await("Outage brake engaged", "unreadyNodes", "3", "nodes", "4")
	for _, node := range []string{"a", "b", "c"} {
		r.Await("Pod not evicted", "pod", pods[node][0], "check", "brake")
	}
	r.WantEvicted()

	// One lost node is no outage.
	s.Must(s.SetNodeReady(s.Ctx, "a", true))
	s.Must(s.SetNodeReady(s.Ctx, "b", true))
	r.Await("Outage brake released")
	r.Await("Pod replaced", "pod", pods["c"][0], "ready", "true")
	r.WantEvicted(pods["c"]...)
}
