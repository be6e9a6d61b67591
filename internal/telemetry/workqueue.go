package telemetry

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/client-go/util/workqueue"
)

// workqueues serves client-go's standard workqueue metrics, under the names that Kubernetes' own controllers use.
type workqueues struct {
	factory       promauto.Factory
	depth         *prometheus.GaugeVec
	adds, retries *prometheus.CounterVec
	waited, took  *prometheus.HistogramVec

	mu      sync.Mutex
	workers map[string]*worker
}

// Workqueues returns the provider for the engines' queues.
func (m *Metrics) Workqueues() workqueue.MetricsProvider { return m.workqueues }

func newWorkqueues(factory promauto.Factory) *workqueues {
	name, buckets := []string{"name"}, prometheus.ExponentialBuckets(1e-8, 10, 10)
	histogram := func(metric, help string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(prometheus.HistogramOpts{Name: metric, Help: help, Buckets: buckets}, name)
	}
	return &workqueues{
		factory: factory, workers: map[string]*worker{},
		depth:   factory.NewGaugeVec(prometheus.GaugeOpts{Name: "workqueue_depth", Help: "Keys in the workqueue."}, name),
		adds:    factory.NewCounterVec(prometheus.CounterOpts{Name: "workqueue_adds_total", Help: "Keys added to the workqueue."}, name),
		retries: factory.NewCounterVec(prometheus.CounterOpts{Name: "workqueue_retries_total", Help: "Keys that the rate limiter delayed."}, name),
		waited:  histogram("workqueue_queue_duration_seconds", "Time that a key spent in the workqueue."),
		took:    histogram("workqueue_work_duration_seconds", "Time that the work on a key took."),
	}
}

// worker is a queue's one worker. The queue reports a key's wait when the work
// begins and its duration when it ends, so the age of unfinished work needs no ticker.
type worker struct{ began atomic.Pointer[time.Time] }

func (w *worker) busySeconds() float64 {
	if began := w.began.Load(); began != nil {
		return time.Since(*began).Seconds()
	}
	return 0
}

func (q *workqueues) worker(name string) *worker {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.workers[name] == nil {
		q.workers[name] = &worker{}
		for _, metric := range []string{"workqueue_unfinished_work_seconds", "workqueue_longest_running_processor_seconds"} {
			q.factory.NewGaugeFunc(prometheus.GaugeOpts{
				Name: metric, Help: "Time spent so far on the key that is being evaluated.", ConstLabels: prometheus.Labels{"name": name},
			}, q.workers[name].busySeconds)
		}
	}
	return q.workers[name]
}

func (q *workqueues) NewDepthMetric(name string) workqueue.GaugeMetric {
	return q.depth.WithLabelValues(name)
}

func (q *workqueues) NewAddsMetric(name string) workqueue.CounterMetric {
	return q.adds.WithLabelValues(name)
}

func (q *workqueues) NewRetriesMetric(name string) workqueue.CounterMetric {
	return q.retries.WithLabelValues(name)
}

func (q *workqueues) NewLatencyMetric(name string) workqueue.HistogramMetric {
	w, waited := q.worker(name), q.waited.WithLabelValues(name)
	return prometheus.ObserverFunc(func(seconds float64) {
		w.began.Store(new(time.Now()))
		waited.Observe(seconds)
	})
}

func (q *workqueues) NewWorkDurationMetric(name string) workqueue.HistogramMetric {
	w, took := q.worker(name), q.took.WithLabelValues(name)
	return prometheus.ObserverFunc(func(seconds float64) {
		w.began.Store(nil)
		took.Observe(seconds)
	})
}

func (*workqueues) NewUnfinishedWorkSecondsMetric(string) workqueue.SettableGaugeMetric {
	return readWhenScraped{}
}

func (*workqueues) NewLongestRunningProcessorSecondsMetric(string) workqueue.SettableGaugeMetric {
	return readWhenScraped{}
}

// readWhenScraped stands for a gauge that worker computes.
type readWhenScraped struct{}

func (readWhenScraped) Set(float64) {}
