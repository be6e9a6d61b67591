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
	// taken is the key that is being evaluated, if it came from here.
	taken *Key
}

// delaying is the workqueue's delay layer on the loop's own timers.
// client-go's needs a goroutine and a heartbeat ticker.
type delaying struct {
	workqueue.TypedInterface[Key]
	clock   clock.PassiveClock
	delayed *timers.Heap[Key]
	// retries is nil without metrics.
	retries workqueue.CounterMetric
}

func (q delaying) AddAfter(key Key, delay time.Duration) {
	if delay <= 0 {
		q.Add(key)
		return
	}
	q.delayed.Set(key, q.clock.Now().Add(delay))
	if q.retries != nil {
		q.retries.Inc()
	}
}

// tickless is the workqueue's clock. A queue with metrics would tick twice a second to
// update two gauges, which the provider can work out when it is scraped.
type tickless struct {
	clock.RealClock
	passive clock.PassiveClock
}

func (c tickless) Now() time.Time                     { return c.passive.Now() }
func (c tickless) Since(t time.Time) time.Duration    { return c.passive.Since(t) }
func (tickless) NewTicker(time.Duration) clock.Ticker { return stoppedTicker{} }

type stoppedTicker struct{}

func (stoppedTicker) C() <-chan time.Time { return nil }
func (stoppedTicker) Stop()               {}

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
	keys := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[Key]{Name: options.Name, MetricsProvider: options.Metrics, Clock: tickless{passive: options.Clock}})
	delays := delaying{TypedInterface: keys, clock: options.Clock, delayed: &q.delayed}
	if options.Metrics != nil {
		delays.retries = options.Metrics.NewRetriesMetric(options.Name)
	}
	q.keys = workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[Key]{DelayingQueue: delays})
	return q
}

// stop empties the queue first, so that the next one of its name starts at a depth of zero.
func (q *queue) stop() {
	for more := true; more; {
		_, _, more = q.take()
	}
	q.keys.ShutDown()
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
	if q.done(); q.keys.Len() == 0 {
		return Key{}, nil, false
	}
	key, _ := q.keys.Get()
	q.taken = &key
	c := q.causes[key]
	delete(q.causes, key)
	return key, c, true
}

// done ends the work on the key that was taken last.
func (q *queue) done() {
	if q.taken != nil {
		q.keys.Done(*q.taken)
		q.taken = nil
	}
}
