package triggers

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/strategies"
)

func TestAnEventIsDeliveredOnceItsAfterHasPassed(t *testing.T) {
	taintedAgo := func(age time.Duration) f.NodeOption {
		return func(n *corev1.Node) {
			n.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeDiskPressure, TimeAdded: new(metav1.NewTime(f.Now().Add(-age)))}}
		}
	}
	for name, test := range map[string]struct {
		event  cluster.Event
		object runtime.Object
		after  time.Duration
		want   string
	}{
		"a taint":                    {cluster.TaintChanged, f.Node("a", f.Tainted("k")), 0, "a"},
		"an event that is not asked": {cluster.NodeChanged, f.Node("a", f.Tainted("k")), 0, ""},
		"a transient taint":          {cluster.TaintChanged, f.Node("a", f.Cordoned), 5 * time.Minute, "a"},
		"one with a timestamp":       {cluster.TaintChanged, f.Node("a", taintedAgo(time.Minute)), 4 * time.Minute, "a"},
		"one that is old enough":     {cluster.TaintChanged, f.Node("a", taintedAgo(time.Hour)), 0, "a"},
		"a new node":                 {cluster.NodeReady, f.Node("d", f.Condition(corev1.ConditionTrue)), 15 * time.Second, "d"},
		"an Unknown pod":             {cluster.PodUnknown, podP(f.Phase(corev1.PodUnknown)), 30 * time.Second, "a"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t, on(test.event))
			e.apply(test.object)
			e.drainAfter(test.after, test.want)
			equal(t, Load{}, e.Load())
		})
	}
}

func TestADisabledEventIsCountedAndQueuesNothing(t *testing.T) {
	e := newEnv(t, on(cluster.NodeChanged), withPolicy("triggers: [{event: NodeChanged, enabled: false}]"))
	e.apply(f.Node("a", f.Zone("x")))
	equal(t, Load{}, e.Load())
	equal(t, 1, e.journal.Signals[cluster.NodeChanged])
}

func TestAStateThatEndsEarlyIsNotDelivered(t *testing.T) {
	e := newEnv(t, on(cluster.TaintChanged))
	e.apply(f.Node("a", f.Cordoned))
	e.apply(f.Node("b", f.Cordoned))
	e.apply(f.Node("a"))
	e.update(gone(f.Node("b")))
	e.drain("a") // for the taint's removal
	e.drainAfter(5*time.Minute, "")
}

func TestAFlappingNodeStartsItsAfterAgain(t *testing.T) {
	e := newEnv(t, on(cluster.NodeReady))
	for range 2 {
		e.clock.Step(10 * time.Second)
		e.apply(f.Node("a", f.Cordoned))
		e.apply(f.Node("a"))
	}
	e.drainAfter(15*time.Second, "a")
}

func TestABusyPodKeepsItsFirstDeadlineAndItsFirstState(t *testing.T) {
	var versions []string
	s := on(cluster.PodChanged)
	s.affected = func(signal *cluster.Signal) strategies.Reach {
		versions = append(versions, signal.OldPod.Labels.Get("v"), signal.Pod.Labels.Get("v"))
		return on().Affected(nil, signal)
	}
	e := newEnv(t, s, withPolicy("triggers: [{event: PodChanged, after: 10s}]"))
	e.apply(podP(f.Label("v", "1")))
	e.clock.Step(6 * time.Second)
	e.apply(podP(f.Label("v", "2")))
	e.drainAfter(4*time.Second, "a")
	equal(t, []string{"", "2"}, versions)
}

func TestALateLabelSelectsALongerAfter(t *testing.T) {
	e := newEnv(t, on(cluster.NodeReady), withPolicy("triggers: [{event: NodeReady, after: 1m, nodeSelector: pool=spot}]"))
	e.apply(f.Node("d", f.Condition(corev1.ConditionTrue)))
	e.apply(f.Node("d", f.Condition(corev1.ConditionTrue), f.Labelled("pool", "spot")))
	e.clock.Step(15 * time.Second)
	e.drainAfter(45*time.Second, "d")
}

func TestAStrategyThatPanicsOnAnEventIsSwept(t *testing.T) {
	s := on(cluster.NodeChanged)
	s.affected = func(*cluster.Signal) strategies.Reach { panic("broken") }
	e := newEnv(t, s)
	e.apply(f.Node("b", f.Zone("x")))
	e.drain("a b c")
	equal(t, 1, len(e.journal.Panics))
}
