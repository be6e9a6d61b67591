package workload_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/fixture"
)

func TestReadDeployment(t *testing.T) {
	progressing := func(status corev1.ConditionStatus) func(*appsv1.Deployment) {
		return func(d *appsv1.Deployment) {
			d.Status.Conditions = []appsv1.DeploymentCondition{{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionFalse}, {Type: appsv1.DeploymentProgressing, Status: status}}
		}
	}
	for name, test := range map[string]struct {
		change func(*appsv1.Deployment)
		want   cluster.Owner
	}{
		"rolling out":       {change: progressing(corev1.ConditionTrue), want: cluster.Owner{Replicas: 3, RollingOut: true}},
		"past its deadline": {change: progressing(corev1.ConditionFalse), want: cluster.Owner{Replicas: 3}},
		"paused":            {change: func(d *appsv1.Deployment) { d.Spec.Paused = true }, want: cluster.Owner{Replicas: 3}},
		"rolled out":        {change: func(d *appsv1.Deployment) { d.Status.UpdatedReplicas = 3 }, want: cluster.Owner{Replicas: 3}},
		"default replicas":  {change: func(d *appsv1.Deployment) { d.Spec.Replicas = nil }, want: cluster.Owner{Replicas: 1, RollingOut: true}},
		"being deleted":     {change: func(d *appsv1.Deployment) { d.DeletionTimestamp = &metav1.Time{} }, want: cluster.Owner{RollingOut: true}},
	} {
		t.Run(name, func(t *testing.T) {
			d := fixture.Deployment("web", 3)
			d.Status = appsv1.DeploymentStatus{Replicas: 3, UpdatedReplicas: 1}
			test.change(d)
			test.want.Surge = &cluster.Surge{Max: min(1, test.want.Replicas)}
			wantOwner(t, d, cluster.KindDeployment, test.want)
		})
	}
}

func TestDeploymentPods(t *testing.T) {
	wantIdentity(t, cluster.KindDeployment, "5d4f", fixture.Owner("ReplicaSet", "web-5d4f"), fixture.Label("pod-template-hash", "5d4f"))
	wantAwaited(t, cluster.KindDeployment, false)
}
