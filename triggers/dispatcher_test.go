package triggers

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/trim"
	"github.com/reseat/reseat/strategies"
)

func TestLanesAreServedInOrderOfUrgency(t *testing.T) {
	e := newEnv(t, on())
	limit := decision.Limit(decision.CheckRate)
	e.park("recheck", decision.On(decision.AnyOf(decision.TopicScores, "")))
	e.park("room", roomFor("2"))
	e.park("line", decision.Wait{Line: limit})
	e.Queue(e.key("unfinished"), cluster.PodChanged)
	e.step("unfinished", Report{Unfinished: true})
	e.update(gone(podP()))
	e.Start(cluster.Startup)
	e.Wake(limit)
	e.Queue(e.key("fresh"), cluster.PodChanged)
	e.drain("fresh line unfinished room a b c recheck")
	equal(t, Load{}, e.Load())
	equal(t, time.Time{}, e.Deadline())
}

func TestUnfinishedWorkContinuesUnlessAChangeRestartsIt(t *testing.T) {
	e := newEnv(t, on())
	e.Queue(e.key("a"), cluster.PodChanged)
	e.step("a", Report{Unfinished: true})
	equal(t, true, e.step("a", Report{Unfinished: true, Waits: []decision.Wait{decision.On(decision.Refunded)}}).Continues)
	e.Wake(decision.Refunded)
	equal(t, false, e.step("a", Report{}).Continues)
	e.drain("")
}

func TestStartAwaitsANodeThatIsTooNew(t *testing.T) {
	e := newEnv(t, on(cluster.NodeReady), func(o *Options) {
		o.Cluster.Apply(trim.Object(f.Node("d", f.Condition(corev1.ConditionTrue))), f.Now().Add(-5*time.Second))
	})
	e.Start(cluster.Startup)
	e.drain("a b c d")
	e.drainAfter(10*time.Second, "d")
}

func TestAStrategyThatDoesNotRunGetsNoWork(t *testing.T) {
	e := newEnv(t, on(cluster.TaintChanged), func(o *Options) { o.Runs = func(*policy.Strategy) bool { return false } })
	e.Start(cluster.Startup)
	e.apply(f.Node("a", f.Tainted("k")))
	e.drain("")
	equal(t, 0, len(e.journal.Evaluations))
}

type dependent struct{ *stub }

func (dependent) DependsOn(_ *strategies.Scene, ref cluster.Ref) strategies.Reach {
	return strategies.Reach{Targets: []cluster.Target{cluster.Target(ref)}}
}

func TestADependentStrategyHearsOfKindsThatHaveNoEvent(t *testing.T) {
	e := newEnv(t, dependent{on()})
	e.apply(f.Node("d"))
	e.apply(f.Deployment("web", 1))
	e.drain("web")
}
