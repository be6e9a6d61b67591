package triggers

import (
	"strings"
	"testing"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

func roomFor(cpu string, options ...f.PodOption) decision.Wait {
	return decision.Wait{Room: trim.Pod(f.Pod("waits", "", append(options, f.Owner("ReplicaSet", "waits"), f.CPU(cpu))...)).Template}
}

func TestRoomIsOfferedKeyByKeyWhileItLasts(t *testing.T) {
	e := newEnv(t, on())
	e.park("huge", roomFor("5"))
	e.park("first", roomFor("3"))
	e.park("second", roomFor("3"))
	e.park("small", roomFor("1"))
	e.update(gone(podP()))
	e.step("first", Report{Evicted: 1})
	e.apply(f.Pod("replacement", "a", f.CPU("3")))
	e.drain("small")
	equal(t, Load{Waiting: 2}, e.Load())
}

func TestRechecksKeepToTheirBudgetAndHoldUpNoEvent(t *testing.T) {
	for unpaced, delay := range map[bool]time.Duration{false: time.Second, true: 0} {
		e := newEnv(t, on(), func(o *Options) { o.Unpaced = unpaced })
		for _, key := range strings.Fields("x y z") {
			e.park(key, decision.On(decision.AnyOf(decision.TopicScores, "")))
		}
		e.apply(f.Node("b", f.Zone("x")))
		e.step("x", Report{Effort: recheckBudget})
		e.step("y", Report{Effort: 10 * recheckBudget}) // no evaluation costs more than a second
		e.Queue(e.key("fresh"), cluster.PodChanged)
		e.step("fresh", Report{Effort: recheckBudget})
		e.drainAfter(delay, "z")
	}
}

func TestAnEventMakesItsKeysRecheckNeedless(t *testing.T) {
	e := newEnv(t, on(cluster.NodeChanged))
	e.park("b", decision.On(decision.AnyOf(decision.TopicScores, "")))
	e.apply(f.Node("b", f.Zone("x")))
	e.drain("b")
}
