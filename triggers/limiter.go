package triggers

import (
	"time"

	"golang.org/x/time/rate"
	"k8s.io/utils/clock"
)

const (
	// coolDown is how long a key must be quiet for its next event to pass at once.
	coolDown   = time.Second
	firstDelay = 2 * time.Millisecond
)

// limiter passes a first event at once, doubles the delay of a key that keeps firing, and bounds the total.
type limiter struct {
	clock    clock.PassiveClock
	bucket   *rate.Limiter
	maxDelay time.Duration
	hot      map[Key]heat
	// purgeAt is the size at which keys that have cooled are dropped.
	purgeAt int
}

type heat struct {
	repeats  int
	delay    time.Duration
	released time.Time
}

func (l *limiter) When(key Key) time.Duration {
	now := l.clock.Now()
	var h heat
	if last, ok := l.hot[key]; ok && now.Sub(last.released) < coolDown {
		h = heat{repeats: last.repeats + 1, delay: min(max(2*last.delay, firstDelay), l.maxDelay)}
	}
	delay := max(h.delay, l.bucket.ReserveN(now, 1).DelayFrom(now))
	h.released = now.Add(delay)
	l.hot[key] = h
	if len(l.hot) > l.purgeAt {
		for key, h := range l.hot {
			if now.Sub(h.released) >= coolDown {
				l.Forget(key)
			}
		}
		l.purgeAt = 2*len(l.hot) + 64
	}
	return delay
}

func (l *limiter) Forget(key Key)          { delete(l.hot, key) }
func (l *limiter) NumRequeues(key Key) int { return l.hot[key].repeats }
