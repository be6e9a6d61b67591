package engine_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

// alwaysA is a scheduler that something unseen draws to node a.
func alwaysA(*cluster.Pod, []*cluster.NodeInfo) string { return "a" }

func TestAnUnseenCauseBacksOffAndDoubles(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates), f.Nodes("a b"), f.App("web", "a a"))
	r.FakeCluster.Pick = alwaysA
	r.run(time.Minute)
	r.expectEvicted("web-0")
	expect(r, "outcome", fmt.Sprint(r.Outcomes[0].Helped, r.Outcomes[0].Predicted), "false false")
	r.expectExplained("web-1", "came back to node a")
	r.run(30 * time.Minute)
	expect(r, "times", fmt.Sprint(r.times), "[0s 5m0.05s 15m0.1s]")

	r.FakeCluster.Pick = nil
	for _, pod := range r.pods("web") {
		r.FakeCluster.Apply(cluster.Deleted{Object: pod.Ref()})
	}
	r.apply(f.App("web", "a a", f.Owner("ReplicaSet", "web-v2"), f.Label("pod-template-hash", "v2"))...)
	r.run(time.Minute)
	r.expectWhere("web", "a=1 b=1") // a new template starts afresh
}

func TestTheSameBadStateIsOneRoundThenBackOff(t *testing.T) {
	broken := f.App("web", "a a b", f.Phase(corev1.PodPending), f.Waiting("ImagePullBackOff"))
	r := newEnv(t, f.Policy("PodLifeTime {states: [ImagePullBackOff]}"), f.Nodes("a b"), broken)
	r.FakeCluster.Run = func(p *cluster.Pod) {
		p.Phase, p.Ready, p.Detail = corev1.PodPending, false, trim.Object(broken[0]).(*cluster.Pod).Detail
	}
	r.run(5 * time.Minute)
	r.expectEvicted("web-0 web-1 web-2")
	expect(r, "back-offs", len(r.Backoffs), 1)
	r.expectExplained(r.pods("web")[0].Name, "is no better: its container main reports ImagePullBackOff")
	r.run(10 * time.Minute)
	expect(r, "evictions after a second round", len(r.Evictions), 6)
}

func TestChurnEndsATugOfWar(t *testing.T) {
	r := newEnv(t, f.Policy(duplicates), f.Nodes("a b"), f.App("web", "a a"))
	for range 10 {
		r.run(10 * time.Minute)
		for _, pod := range r.pods("web") {
			if pod.NodeName == "b" {
				r.FakeCluster.Delete(pod, "a")
			}
		}
	}
	expect(r, "evictions", len(r.Evictions), 4)
	r.expectExplained(r.pods("web")[0].Name, "rebalanced 4 times in 6h")
	r.run(5 * time.Hour)
	r.expectWhere("web", "a=1 b=1")
}

func TestAScaleDownIsNotFutile(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a b b"))
	r.FakeCluster.Bind = time.Minute
	r.run(time.Second)
	expect(r, "slots taken", r.Engine.Load().InFlight, 1)
	r.apply(f.Deployment("web", 2))
	r.FakeCluster.Apply(cluster.Deleted{Object: r.FakeCluster.Objects().PodsOn("")[0].Ref()})
	r.run(0)
	expect(r, "slots taken after the scale-down", r.Engine.Load().InFlight, 0)
	expect(r, "pods on b, reservations included", len(r.Model().PodsOn("b")), 3)
	r.run(time.Hour)
	expect(r, "back-offs", len(r.Backoffs), 0)
}

func TestASlowImagePullIsNotFutile(t *testing.T) {
	r := newEnv(t, f.Policy(taints), brokenAndSpare(), f.App("web", "a a"))
	r.FakeCluster.Start = 8 * time.Minute
	r.run(7 * time.Minute)
	r.expectExplained("web-1", "1 of 2 replicas are Ready")
	r.run(time.Hour)
	expect(r, "times", fmt.Sprint(r.times), "[0s 8m0.05s]")
	expect(r, "back-offs", len(r.Backoffs), 0)
}
