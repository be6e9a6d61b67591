package triggers

import (
	"strings"
	"testing"
	"time"

	"github.com/reseat/reseat/internal/decision"
	f "github.com/reseat/reseat/internal/fixture"
)

func TestTheFirstWakeTakesAKeyOffEveryList(t *testing.T) {
	e := newEnv(t, on())
	limit, hour := decision.Limit(decision.CheckRate), f.Now().Add(time.Hour)
	e.park("k", decision.Wait{Time: hour}, decision.Wait{Time: f.Now().Add(time.Minute)},
		decision.On(decision.Refunded, decision.Refunded), decision.Wait{Line: limit, Time: hour}, roomFor("2"))
	equal(t, Load{Waiting: 1, Timers: 2}, e.Load())
	equal(t, true, e.Awaited(limit) && e.Awaited(decision.Refunded))
	e.drainAfter(time.Minute, "k")
	equal(t, Load{}, e.Load())
	equal(t, false, e.Awaited(limit) || e.Awaited(decision.Refunded))
	equal(t, 0, len(e.waiting.rooms))
}

func TestALineReleasesKeysInOrderUntilOneIsRefusedAgain(t *testing.T) {
	for name, test := range map[string]struct {
		evicted int
		want    string
	}{"a refused key keeps its place": {0, "y z"}, "a key that evicted goes to the back": {1, "z y"}} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t, on())
			inASecond := func() decision.Wait {
				return decision.Wait{Line: decision.Limit(decision.CheckRate), Time: e.clock.Now().Add(time.Second)}
			}
			for _, key := range strings.Fields("x y z") {
				e.park(key, inASecond())
			}
			e.clock.Step(time.Second)
			e.step("x", Report{Evicted: 1})
			e.step("y", Report{Evicted: test.evicted, Waits: []decision.Wait{inASecond()}})
			e.drainAfter(time.Second, test.want)
		})
	}
}
