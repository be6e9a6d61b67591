package triggers

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

// shiftsOn waits for scores, where only the pods of one node matter.
func shiftsOn(name string) decision.Wait {
	wait := decision.On(decision.AnyOf(decision.TopicScores, ""))
	wait.Shifts = []decision.ShiftTest{func(_ *cluster.Template, node *cluster.NodeInfo) bool { return node != nil && node.Name == name }}
	return wait
}

func TestANarrowWaitEndsOnlyForAPodThatMatters(t *testing.T) {
	e := newEnv(t, on())
	e.park("a", shiftsOn("b"))
	e.apply(f.Pod("unrelated", "c"))
	e.drain("")
	e.apply(f.Pod("related", "b"))
	e.drain("a")
}

func TestANarrowWaitEndsWhenANewNodeIsOldEnough(t *testing.T) {
	e := newEnv(t, on(cluster.NodeReady))
	e.apply(f.Node("d", f.Condition(corev1.ConditionTrue)))
	e.park("a", shiftsOn("b"))
	e.clock.Step(time.Minute)
	e.drain("d a")
}
