package simulate

import (
	"testing"
	"time"

	testingclock "k8s.io/utils/clock/testing"

	"github.com/reseat/reseat/internal/engine"
	f "github.com/reseat/reseat/internal/fixture"
)

func TestTheEngineActsOnACopyAndSeesTheResult(t *testing.T) {
	source, clock := f.Cluster(f.Objects{f.Node("a", f.Tainted("k")), f.Node("b")}, f.App("x", "a")), testingclock.NewFakeClock(f.Now())
	var journal f.Journal
	s := New(engine.Options{Cluster: source, Clock: clock, Observer: &journal}, f.Policy("RemovePodsViolatingNodeTaints"), false, nil, Behaviour{Bind: time.Second})
	settle := func() string {
		for s.Step() {
			continue
		}
		return podsOf(s.Model())
	}
	equal(t, "x-0~1@:Pending", settle())
	equal(t, f.Now().Add(time.Second), s.Deadline())
	clock.Step(time.Second)
	equal(t, "x-0~1@b", settle())
	equal(t, 1, len(journal.Evictions))
	equal(t, "x-0@a", podsOf(source))
}
