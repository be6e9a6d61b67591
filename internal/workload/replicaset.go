package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
)

var replicaSet = &Adapter{
	Kind:   cluster.KindReplicaSet,
	Source: source(appsv1.SchemeGroupVersion.WithResource("replicasets"), &appsv1.ReplicaSet{}, readReplicaSet),
	Timing: AtOnce,
}

func readReplicaSet(in *appsv1.ReplicaSet) *cluster.Owner {
	if parent := metav1.GetControllerOfNoCopy(in); parent != nil && cluster.OwnerKind(parent.APIVersion, parent.Kind) == cluster.KindDeployment {
		return nil // its Deployment is the workload
	}
	owner := newOwner(cluster.KindReplicaSet, &in.ObjectMeta, in.Spec.Replicas)
	owner.MinReady = seconds(in.Spec.MinReadySeconds)
	return owner
}
