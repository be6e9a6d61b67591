package workload_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
	"github.com/reseat/reseat/internal/workload"
)

func TestALargeWorkloadsRunningCountMatchesARecount(t *testing.T) {
	for seed := range uint64(10) {
		random := rand.New(rand.NewPCG(seed, 0))
		c := f.Cluster(f.Nodes("a b"), f.App("web", strings.Repeat("a b ", 40)), f.App("db", "a b"))
		web := c.Pod(f.Namespace, "web-0").Workload
		check := func() {
			t.Helper()
			running, recounted := workload.Of(c, web), workload.Of(c, web)
			recounted.Keeps = func(*cluster.Owner, *cluster.Pod) bool { return true } // which rules a running count out
			if got, want := running.Replicas(f.Now()), recounted.Replicas(f.Now()); got != want {
				t.Fatalf("seed %d: got %+v, want %+v", seed, got, want)
			}
		}
		for range 200 {
			pod := c.Pod(f.Namespace, fmt.Sprint([]string{"web-", "web-", "db-"}[random.IntN(3)], random.IntN(2)))
			switch whatIf := c.WhatIf(); random.IntN(7) {
			case 0:
				c.Apply(trim.Object(f.Node("b", f.Condition([]corev1.ConditionStatus{corev1.ConditionTrue, corev1.ConditionUnknown}[random.IntN(2)]))), time.Time{})
			case 1:
				c.Apply(pod.With(func(p *cluster.Pod) { p.Ready, p.NodeName = !p.Ready, []string{"", "a", "b", "gone"}[random.IntN(4)] }), time.Time{})
			case 2:
				c.SetEvicting(pod, !pod.Evicting)
			case 3:
				c.SetSurging(pod, !pod.Surging)
			case 4:
				hash := fmt.Sprint("v", 1+random.IntN(2))
				c.Apply(trim.Pod(f.Pod("web-0", "a", f.Owner("ReplicaSet", "web-"+hash), f.Label("pod-template-hash", hash))), time.Time{})
			default:
				whatIf.Reserve(whatIf.Detach(pod), "a")
				check()
				whatIf.Undo()
			}
			check()
		}
	}
}
