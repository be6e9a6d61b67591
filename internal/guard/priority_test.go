package guard

import (
	"testing"

	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
)

func TestPriority(t *testing.T) {
	const byValue, byName = "{priorityThreshold: {value: 100}}", "{priorityThreshold: {name: high}}"
	high := fixture.Objects{&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "high"}, Value: 500}}
	critical, class := fixture.Priority(2_000_000_000), decision.Topic{Kind: cluster.KindPriorityClass, Name: "high"}
	run(t, priority, decision.CheckProtection, []row{
		{name: "below system-critical", pods: fixture.Priority(1_999_999_999)},
		{name: "system-critical", pods: critical, want: "its priority 2000000000 is system-critical", never: true},
		{name: "system-critical, disabled", pods: critical, evictor: "{podProtections: {defaultDisabled: [SystemCriticalPods]}}"},
		{name: "below the value", pods: fixture.Priority(99), evictor: byValue},
		{name: "at the value, despite the annotation", app: fixture.App("web", "a", fixture.Priority(100), waiver), evictor: byValue,
			want: "its priority 100 is not below the threshold 100", never: true},
		{name: "below the class", pods: fixture.Priority(499), evictor: byName, objects: high},
		{name: "above the class", pods: fixture.Priority(501), evictor: byName, objects: high, want: "501 is not below the threshold 500", never: true, topic: class},
		{name: "the class is missing", evictor: byName, want: "PriorityClass high, which sets the priority threshold, does not exist", never: true, topic: class},
	})
}
