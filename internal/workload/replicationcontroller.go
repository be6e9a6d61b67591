package workload

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

var replicationController = &Adapter{
	Kind:   cluster.KindReplicationController,
	Source: source(corev1.SchemeGroupVersion.WithResource("replicationcontrollers"), &corev1.ReplicationController{}, readReplicationController),
	Timing: AtOnce,
}

func readReplicationController(in *corev1.ReplicationController) *cluster.Owner {
	owner := newOwner(cluster.KindReplicationController, &in.ObjectMeta, in.Spec.Replicas)
	owner.MinReady = seconds(in.Spec.MinReadySeconds)
	return owner
}
