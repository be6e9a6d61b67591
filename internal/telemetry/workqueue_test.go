package telemetry

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"
)

func TestTheSevenWorkqueueSeriesOutliveAQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewMetrics("test")
		newQueue := func() workqueue.TypedDelayingInterface[string] {
			return workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[string]{Name: "reseat", MetricsProvider: m.Workqueues()})
		}
		shows := func(want map[string]int) {
			t.Helper()
			page := scrape(m)
			for series, value := range want {
				if line := fmt.Sprintf("\nworkqueue_%s{name=\"reseat\"} %d\n", series, value); !strings.Contains(page, line) {
					t.Errorf("/metrics lacks %q", line)
				}
			}
		}
		newQueue().ShutDown() // a policy change makes another queue of the same name
		queue := newQueue()
		defer queue.ShutDown()
		queue.Add("a")
		queue.Add("b")
		queue.AddAfter("c", time.Hour)
		<-time.After(2 * time.Second) // on synctest's fake clock
		key, _ := queue.Get()
		<-time.After(3 * time.Second)
		shows(map[string]int{
			"depth": 1, "adds_total": 2, "retries_total": 1, "queue_duration_seconds_sum": 2, "work_duration_seconds_count": 0,
			"unfinished_work_seconds": 3, "longest_running_processor_seconds": 3,
		})
		queue.Done(key)
		shows(map[string]int{"work_duration_seconds_sum": 3, "unfinished_work_seconds": 0, "longest_running_processor_seconds": 0})
	})
}
