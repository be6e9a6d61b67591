package workload

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
)

var deployment = &Adapter{
	Kind:            cluster.KindDeployment,
	Source:          source(appsv1.SchemeGroupVersion.WithResource("deployments"), &appsv1.Deployment{}, readDeployment),
	RevisionLabel:   appsv1.DefaultDeploymentUniqueLabelKey,
	OwnsReplicaSets: true,
	Timing:          AtOnce,
	RolloutEnds:     "the rollout ends or passes its deadline",
}

func readDeployment(in *appsv1.Deployment) *cluster.Owner {
	owner := newOwner(cluster.KindDeployment, &in.ObjectMeta, in.Spec.Replicas)
	owner.MinReady = seconds(in.Spec.MinReadySeconds)
	overdue := slices.ContainsFunc(in.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentProgressing && c.Status == corev1.ConditionFalse
	})
	owner.RollingOut = in.Status.Replicas > in.Status.UpdatedReplicas && !overdue && !in.Spec.Paused
	return owner
}
