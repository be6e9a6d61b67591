package triggers

import (
	"testing"
	"time"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/trim"
)

var inAWeek = decision.Wait{Time: f.Now().Add(7 * 24 * time.Hour)}

func TestNoTimerOutlivesItsNode(t *testing.T) {
	e := newEnv(t, on())
	e.park("a", inAWeek)
	e.park("b", inAWeek)
	e.update(gone(f.Node("b")))
	e.drain("b")
	e.update(gone(f.Node("a")))
	e.drain("") // its pod is still there
	e.update(gone(podP()))
	e.drain("a")
	equal(t, Load{}, e.Load())
}

func TestNoTimerOutlivesItsWorkload(t *testing.T) {
	e, web := newEnv(t, on()), f.App("web", "b c")
	e.apply(web[0])
	e.apply(web[1])
	e.Queue(Key{e.options.Policy.Strategies[0], cluster.Target(trim.Object(web[2]).Ref())}, cluster.PodChanged)
	e.step("web", Report{Waits: []decision.Wait{inAWeek}})
	e.update(gone(web[0]))
	e.drain("")
	e.update(gone(web[1]))
	e.drain("web")
	equal(t, Load{}, e.Load())
}
