package workload

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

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
	owner.Surge = readSurge(in, owner.Replicas).Shared()
	return owner
}

func readSurge(in *appsv1.Deployment, replicas int) *cluster.Surge {
	surge := &cluster.Surge{Recreate: in.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType}
	surge.Annotation, surge.Annotated = in.Annotations[cluster.AnnotationSurge]
	maxSurge := intstr.FromString("25%") // the API's default, for a hand-written dump
	if rolling := in.Spec.Strategy.RollingUpdate; rolling != nil {
		maxSurge = ptr.Deref(rolling.MaxSurge, maxSurge)
	}
	if !surge.Recreate {
		surge.Max, _ = intstr.GetScaledValueFromIntOrPercent(&maxSurge, replicas, true) // an error gives zero
	}
	for _, c := range in.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue && c.Reason != "FailedDelete" {
			surge.ReplicaFailure = cmp.Or(c.Message, c.Reason, string(c.Type))
		}
	}
	return surge
}
