package guard

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestMaxUnavailable(t *testing.T) {
	siblingDown, wantsTwo := replica("web-1", "a", unready), fixture.Deployment("web", 2)
	run(t, maxUnavailable, decision.CheckAvailability, []row{
		{name: "all Ready"},
		{name: "a lone replica", app: fixture.App("web", "a")},
		{name: "a sibling is unready", objects: fixture.Objects{siblingDown},
			want: "2 of 3 replicas are Ready, and maxUnavailable allows 1 to be missing", line: decision.Topic(web)},
		{name: "a sibling's node is lost", objects: fixture.Nodes("b", fixture.Condition(corev1.ConditionUnknown)), want: "2 of 3 replicas are Ready"},
		{name: "a share is rounded up", objects: fixture.Objects{siblingDown}, policy: "safety: {maxUnavailable: 34%}"},
		{name: "an unready pod costs nothing", pods: unready},
		{name: "a PDB decides instead", objects: fixture.Objects{siblingDown, fixture.Budget("web", "web", 2, 1)}},
		{name: "scaling down", objects: fixture.Objects{wantsTwo}, want: "scaling down from 3 replicas to 2", line: decision.Topic(web)},
		{name: "a rollout's surge is no scale-down",
			objects: fixture.Objects{wantsTwo, replica("web-2", "b", fixture.Owner("ReplicaSet", "web-v2"), fixture.Label("pod-template-hash", "v2"))}},
	})
}
