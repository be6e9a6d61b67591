package triggers

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/reseat/reseat/internal/cluster"
	f "github.com/reseat/reseat/internal/fixture"
)

func TestEventsOfAQueuedKeyCoalesceAndCostNoToken(t *testing.T) {
	e := newEnv(t, on(cluster.NodeChanged), withPolicy("queue: {evaluationsPerSecond: 1, burst: 2}"))
	for i, node := range strings.Fields("a a a b c") {
		e.apply(f.Node(node, f.Zone(fmt.Sprint(i))))
	}
	e.drain("a b")
	e.drainAfter(time.Second, "c")
}

func TestARepeatIsDelayedUnlessUnpacedOrQueuedDirectly(t *testing.T) {
	for name, test := range map[string]struct {
		unpaced, direct bool
		delay           time.Duration
	}{"paced": {delay: firstDelay}, "unpaced": {unpaced: true}, "queued directly": {direct: true}} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t, on(cluster.NodeChanged), func(o *Options) { o.Unpaced = test.unpaced })
			e.apply(f.Node("a", f.Zone("x")))
			e.drain("a")
			e.apply(f.Node("a", f.Zone("y")))
			if test.direct {
				e.Queue(e.key("a"), cluster.PodChanged)
			}
			e.drainAfter(test.delay, "a")
			equal(t, Load{}, e.Load())
		})
	}
}

// sums is a metrics provider that adds up each series.
type sums map[string]float64

type series struct {
	sums sums
	name string
}

func (s series) Inc()              { s.sums[s.name]++ }
func (s series) Dec()              { s.sums[s.name]-- }
func (s series) Observe(v float64) { s.sums[s.name] += v }
func (s series) Set(v float64)     { s.sums[s.name] = v }

func (s sums) NewDepthMetric(q string) workqueue.GaugeMetric       { return series{s, q + " depth"} }
func (s sums) NewAddsMetric(q string) workqueue.CounterMetric      { return series{s, q + " adds"} }
func (s sums) NewRetriesMetric(q string) workqueue.CounterMetric   { return series{s, q + " retries"} }
func (s sums) NewLatencyMetric(q string) workqueue.HistogramMetric { return series{s, q + " waited"} }

func (s sums) NewWorkDurationMetric(q string) workqueue.HistogramMetric {
	return series{s, q + " took"}
}

func (s sums) NewUnfinishedWorkSecondsMetric(string) workqueue.SettableGaugeMetric {
	return series{s, "ticked"}
}

func (s sums) NewLongestRunningProcessorSecondsMetric(string) workqueue.SettableGaugeMetric {
	return series{s, "ticked"}
}

// synctest fails the test if a goroutine outlives it.
func TestTheQueueHasStandardMetricsAndStopLeavesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := sums{}
		e := newEnv(t, on(cluster.NodeChanged), func(o *Options) { o.Name, o.Metrics = "q", got })
		for _, node := range strings.Fields("a b c") {
			e.apply(f.Node(node, f.Zone("x")))
		}
		e.clock.Step(500 * time.Millisecond)
		work, _ := e.Next()
		e.apply(f.Node("a", f.Zone("y")))
		e.clock.Step(2 * time.Second)
		e.Done(work, Report{})
		synctest.Wait()
		equal(t, sums{"q adds": 3, "q depth": 2, "q retries": 1, "q waited": 0.5, "q took": 2}, got)
		e.Stop()
		equal(t, 0, got["q depth"])
	})
}
