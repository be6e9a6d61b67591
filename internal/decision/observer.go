package decision

import (
	"fmt"
	"runtime/debug"
	"time"

	"github.com/reseat/reseat/internal/cluster"
)

// Observer hears of everything that the engine decides. It is called on the
// deciding goroutine, so it must not block.
type Observer interface {
	// Evaluated follows each NodeReady, TaintChanged and PodUnknown event, the start and a policy change.
	Evaluated(Evaluation)
	Evicted(Eviction)
	// Held reports a refusal, and again only when it changes.
	Held(Hold)
	// Progressed follows each move from when it waits until it ends.
	Progressed(Progress)
	// EvictionFailed reports a request that was not accepted.
	EvictionFailed(Case, Reply)
	Surging(Surge)
	Steered(Steering)
	Replaced(Outcome)
	BackedOff(Backoff)
	Consolidating(Consolidation)
	// TaintFailed reports a refused change of the consolidation taint.
	TaintFailed(Reply)
	// Braked reports that the outage brake went on or off.
	Braked(on bool, notReady, inService int)
	// Signalled counts every event.
	Signalled(cluster.Event)
	// Timed reports how long one evaluation took.
	Timed(Strategy, time.Duration)
	// Panicked reports a panic that cost one call into a strategy.
	Panicked(strategy Strategy, target cluster.Target, cause string, stack []byte)
}

// Contain runs a call into a strategy, and reports whether it returned. A panic costs only that call.
func Contain(observer Observer, s Strategy, target cluster.Target, call func()) (returned bool) {
	defer func() {
		if cause := recover(); cause != nil {
			observer.Panicked(s, target, fmt.Sprint(cause), debug.Stack())
		}
	}()
	call()
	return true
}
