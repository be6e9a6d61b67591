package triggers

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

func TestAParkedKeyWakesOnlyForWhatItAwaits(t *testing.T) {
	anyOf := func(kind cluster.Kind, namespace string) decision.Wait {
		return decision.On(decision.AnyOf(kind, namespace))
	}
	object := func(o runtime.Object) cluster.Update { return trim.Object(o) }
	relabelled, restarted := object(f.Node("b", f.Zone("x"))), object(podP(f.Waiting("x")))
	for name, test := range map[string]struct {
		wait           decision.Wait
		ignored, wakes cluster.Update
	}{
		"one object": {decision.On(decision.NodeTopic("b")), object(f.Node("c", f.Zone("x"))), relabelled},
		"a workload": {
			decision.On(decision.Topic(trim.Object(f.Deployment("web", 1)).Ref())), object(f.App("db", "b")[0]), object(f.App("web", "b")[0]),
		},
		"a namespace's PDBs":   {anyOf(cluster.KindBudget, f.Namespace), object(f.Deployment("web", 1)), object(f.Budget("web", "web", 2, 1))},
		"a namespace's claims": {anyOf(cluster.KindClaim, f.Namespace), object(f.Volume("v", "")[0]), object(f.Volume("v", "")[1])},
		"readiness":            {anyOf(decision.TopicReadiness, f.Namespace), object(f.Pod("q", "b", f.Phase(corev1.PodPending))), object(f.Pod("q", "b"))},
		"pending pods":         {anyOf(decision.TopicPending, ""), object(f.Pod("q", "b")), object(f.Pod("r", ""))},
		"scores, by a pod":     {anyOf(decision.TopicScores, ""), restarted, gone(podP())},
		"scores, by a node":    {anyOf(decision.TopicScores, ""), restarted, relabelled},
		"scores, by usage":     {anyOf(decision.TopicScores, ""), restarted, &cluster.Usage{Source: cluster.MetricsAPI}},
		"a lost node":          {anyOf(cluster.KindNode, ""), relabelled, object(f.Node("b", f.Condition(corev1.ConditionUnknown)))},
		"a lost permission":    {decision.On(decision.Refunded), relabelled, &cluster.Unreadable{Kind: cluster.KindBudget}},
		"room, by a pod":       {roomFor("2"), restarted, gone(podP())},
		"room, by a new node":  {roomFor("5"), object(f.Node("d")), object(f.Node("e", f.Cores("8")))},
		"room, by a domain":    {roomFor("5", f.Spread("zone", corev1.DoNotSchedule)), restarted, relabelled},
		"room, by affinity":    {roomFor("5", f.Avoids("db", "zone")), object(f.App("web", "b")[0]), object(f.App("db", "b")[0])},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t, on())
			e.park("k", test.wait)
			e.update(test.ignored)
			e.drain("")
			e.update(test.wakes)
			e.drain("k")
		})
	}
}
