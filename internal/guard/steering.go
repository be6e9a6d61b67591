package guard

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/workload"
)

// noSteering is why a pod's replacement cannot be steered, or nil. It has only a setting where that alone is in the way.
func noSteering(s *State, strategy *policy.Strategy, pod *cluster.Pod) *decision.Refusal {
	off := &decision.Refusal{}
	switch {
	case len(pod.Owners) == 0 || pod.Marks.Has(cluster.MarkNoController) || workload.Evacuates(pod.Template):
		off.Reason = "no controller creates its replacement, or its operator moves it"
	case pod.Namespace == metav1.NamespaceSystem || pod.Namespace == s.Self.Namespace:
		off.Reason = "the webhook leaves out namespace " + pod.Namespace
	case s.Forecaster.OtherScheduler(pod.Template):
		off.Reason, off.Setting = fmt.Sprintf("scheduler %s may not honour a nomination", pod.Scheduler), "scheduler.names"
	case !strategy.Moves.Steer:
		off.Setting = "moves.steer"
	case s.WebhookDown != "":
		off.Reason, off.Setting, off.Wait = s.WebhookDown, "the chart's permissions.steer, or --webhook-url", decision.On(decision.SteeringWorks)
	case s.Moves.SteeringSuspended():
		off.Reason, off.Wait = "steering is suspended after repeated misses", decision.On(decision.SteeringWorks)
	default:
		return nil
	}
	return off
}
