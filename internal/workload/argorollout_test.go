package workload_test

import (
	"testing"

	"github.com/reseat/reseat/internal/fixture"
)

func TestArgoRollout(t *testing.T) {
	wantIdentity(t, "Rollout.argoproj.io", "5d4f", fixture.Owner("ReplicaSet", "web-5d4f"), fixture.Label("rollouts-pod-template-hash", "5d4f"))
	wantAwaited(t, "Rollout.argoproj.io", false)
}
