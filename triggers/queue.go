package triggers

import (
	"time"

	"golang.org/x/time/rate"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/timers"
)

// queue is client-go's rate-limited workqueue, with a cause for each key.
type queue struct {
	keys workqueue.TypedRateLimitingInterface[Key]
	// causes has an entry for each key that is queued or delayed.
	causes  map[Key]*cause
	delayed timers.Heap[Key]
}

// delaying is the workqueue's delay layer on the loop's own timers.
// client-go's needs a goroutine and a heartbeat ticker.
type delaying struct {
	workqueue.TypedInterface[Key]
	clock   clock.PassiveClock
	delayed *timers.Heap[Key]
}

func (q delaying) AddAfter(key Key, delay time.Duration) {
	if delay <= 0 {
		q.Add(key)
	} else {
		q.delayed.Set(key, q.clock.Now().Add(delay))
	}
}

func newQueue(options Options) *queue {
	config := options.Policy.Queue
	limiter := &limiter{
		clock: options.Clock, maxDelay: config.MaxKeyDelay, hot: map[Key]heat{},
		bucket: rate.NewLimiter(rate.Limit(config.EvaluationsPerSecond), config.Burst),
	}
	if options.Unpaced {
		limiter.maxDelay, limiter.bucket = 0, rate.NewLimiter(rate.Inf, 0)
	}
	q := &queue{causes: map[Key]*cause{}}
	q.keys = workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[Key]{
		DelayingQueue: delaying{workqueue.NewTyped[Key](), options.Clock, &q.delayed},
	})
	return q
}

// addRateLimited is for events. One that finds its key queued costs no token.
func (q *queue) addRateLimited(key Key, c *cause) {
	queued := q.causes[key]
	q.causes[key] = queued.merge(c)
	if queued == nil {
		q.keys.AddRateLimited(key)
	}
}

// add is for a key whose wait is over, which no limit should prolong.
func (q *queue) add(key Key, c *cause) {
	q.causes[key] = q.causes[key].merge(c)
	q.delayed.Stop(key)
	q.keys.Add(key)
}

func (q *queue) fire(now time.Time) {
	for key, ok := q.delayed.Due(now); ok; key, ok = q.delayed.Due(now) {
		q.keys.Add(key)
	}
}

func (q *queue) take() (Key, *cause, bool) {
	if q.keys.Len() == 0 {
		return Key{}, nil, false
	}
	key, _ := q.keys.Get()
	q.keys.Done(key) // with one worker, nothing else can take the key meanwhile
	c := q.causes[key]
	delete(q.causes, key)
	return key, c, true
}
