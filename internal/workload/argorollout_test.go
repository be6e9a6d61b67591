package workload_test

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/workload"
)

func TestArgoRollout(t *testing.T) {
	wantIdentity(t, "Rollout.argoproj.io", "5d4f", fixture.Owner("ReplicaSet", "web-5d4f"), fixture.Label("rollouts-pod-template-hash", "5d4f"))
	wantAwaited(t, "Rollout.argoproj.io", false)
}

func TestReadRollout(t *testing.T) {
	for fields, want := range map[string]cluster.Owner{
		"": {Replicas: 1},
		"spec: {replicas: 4, minReadySeconds: 30}\nstatus: {stableRS: a, currentPodHash: a}": {Replicas: 4, MinReady: 30 * time.Second},
		"status: {stableRS: a, currentPodHash: b}":                                           {Replicas: 1, RollingOut: true},
		"status: {stableRS: a, currentPodHash: b, abort: true}":                              {Replicas: 1},
	} {
		wantOwner(t, fixture.Custom("argoproj.io/v1alpha1", "Rollout", "web", fields), "Rollout.argoproj.io", want)
	}
	if got := workload.ReadOwner(fixture.Custom("rollouts.kruise.io/v1beta1", "Rollout", "web", "")); got != nil {
		t.Errorf("another project's Rollout was read as %+v", got)
	}
}
