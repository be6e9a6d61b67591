package triggers

import (
	"fmt"
	"testing"
	"time"

	"golang.org/x/time/rate"
	testingclock "k8s.io/utils/clock/testing"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
)

func newLimiter(perSecond rate.Limit, burst int) (*limiter, *testingclock.FakeClock) {
	clock := testingclock.NewFakeClock(f.Now())
	return &limiter{clock: clock, bucket: rate.NewLimiter(perSecond, burst), maxDelay: 10 * time.Millisecond, hot: map[Key]heat{}}, clock
}

func numbered(i int) Key { return Key{Target: cluster.NodeTarget(fmt.Sprint(i))} }

func TestAHotKeysDelayDoublesToTheMaximumUntilItCools(t *testing.T) {
	l, clock := newLimiter(rate.Inf, 0)
	var delays []time.Duration
	for range 6 {
		delays = append(delays, l.When(numbered(0)))
	}
	equal(t, "[0s 2ms 4ms 8ms 10ms 10ms]", fmt.Sprint(delays))
	equal(t, 5, l.NumRequeues(numbered(0)))
	equal(t, 0, l.When(numbered(1)))
	clock.Step(l.maxDelay + coolDown)
	equal(t, 0, l.When(numbered(0)))
}

func TestTheBucketBoundsAllKeysTogether(t *testing.T) {
	l, _ := newLimiter(10, 2)
	for i, want := range []time.Duration{0, 0, 100 * time.Millisecond, 200 * time.Millisecond} {
		equal(t, want, l.When(numbered(i)))
	}
}

func TestCooledKeysAreDropped(t *testing.T) {
	l, clock := newLimiter(rate.Inf, 0)
	for i := range 1000 {
		l.When(numbered(i))
		clock.Step(coolDown)
	}
	if len(l.hot) > 100 {
		t.Errorf("the limiter holds %d keys", len(l.hot))
	}
}
