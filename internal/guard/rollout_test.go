package guard

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestRollout(t *testing.T) {
	rolling := fixture.Deployment("web", 3)
	rolling.Status = appsv1.DeploymentStatus{Replicas: 3, UpdatedReplicas: 1}
	run(t, rollout, decision.CheckRollout, []row{
		{name: "at rest"},
		{name: "rolling out", objects: fixture.Objects{rolling}, want: "Deployment web is rolling out", topic: decision.Topic(web)},
		{name: "a removal goes on", objects: fixture.Objects{rolling}, kind: decision.Removal},
	})
}
