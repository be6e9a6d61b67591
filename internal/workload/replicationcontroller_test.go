package workload_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

func TestReplicationController(t *testing.T) {
	rc := &corev1.ReplicationController{ObjectMeta: meta("web"), Spec: corev1.ReplicationControllerSpec{Replicas: new(int32(3))}}
	wantOwner(t, rc, cluster.KindReplicationController, cluster.Owner{Replicas: 3})
	wantAwaited(t, cluster.KindReplicationController, false)
}
