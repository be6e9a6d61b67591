package workload_test

import (
	"testing"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/workload"
)

func TestDaemonSet(t *testing.T) {
	wantIdentity(t, cluster.KindDaemonSet, "5d4f", fixture.Owner("DaemonSet", "web"), fixture.Label("controller-revision-hash", "5d4f"))
	wantAwaited(t, cluster.KindDaemonSet, true)
	if !workload.For(cluster.KindDaemonSet).NoReplicaCount {
		t.Error("a DaemonSet is expected to replace every pod")
	}
}
