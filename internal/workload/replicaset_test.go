package workload_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/workload"
)

func TestReadReplicaSet(t *testing.T) {
	under := func(apiVersion string) *appsv1.ReplicaSet {
		rs := &appsv1.ReplicaSet{ObjectMeta: meta("web"), Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(3))}}
		if apiVersion != "" {
			rs.OwnerReferences = []metav1.OwnerReference{{APIVersion: apiVersion, Kind: "Deployment", Name: "parent", Controller: new(true)}}
		}
		return rs
	}
	wantOwner(t, under(""), cluster.KindReplicaSet, cluster.Owner{Replicas: 3})
	wantOwner(t, under("example.com/v1"), cluster.KindReplicaSet, cluster.Owner{Replicas: 3})
	if got := workload.ReadOwner(under("apps/v1")); got != nil {
		t.Errorf("a Deployment's ReplicaSet was read as %+v", got)
	}
}

func TestReplicaSetReplacesAtOnce(t *testing.T) { wantAwaited(t, cluster.KindReplicaSet, false) }
