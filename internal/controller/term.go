package controller

import (
	"context"
	"slices"
	"time"

	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/engine"
	"github.com/reseat/reseat/internal/evict"
	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/simulate"
	"github.com/reseat/reseat/internal/steer"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/internal/tracing"
)

// term is one stretch of time as the leader.
type term struct {
	// ctx ends with the lease, and takes the requests under way with it.
	ctx     context.Context
	writer  *evict.Writer
	replies chan decision.Reply
	// asked counts the requests that have no reply yet.
	asked int

	// webhook and probes are nil without one. webhookDown is why new pods cannot be gated, if they cannot.
	webhook     *steer.Webhook
	probes      chan string
	webhookDown string

	begun bool
	// engine is nil under --dry-run. simulation is nil unless some strategy runs dry;
	// it has a model of its own, so that no pretence can sway a real eviction.
	engine     *engine.Engine
	simulation *simulate.Simulation

	// podMoves and podMoveChanges are nil without an engine, and traces also without a collector.
	podMoves       *podmove.Writer
	podMoveChanges chan decision.PodMoveChange
	traces         *tracing.Moves
	gauges         gauges

	// saver is nil when there is no ledger. restored is what it held, until the engine has it.
	saver    *saver
	restored *ledger.Snapshot
}

// Evict implements engine.Actor.
func (t *term) Evict(request decision.Request) {
	t.asked++
	t.writer.Evict(t.ctx, request)
}

// Taint implements engine.Actor.
func (t *term) Taint(request decision.TaintRequest) {
	t.asked++
	t.writer.Taint(t.ctx, request)
}

// Detach implements engine.Actor.
func (t *term) Detach(request decision.DetachRequest) {
	t.asked++
	t.writer.Detach(t.ctx, request)
}

// Attach implements engine.Actor.
func (t *term) Attach(request decision.AttachRequest) {
	t.asked++
	t.writer.Attach(t.ctx, request)
}

func (t *term) answered(reply decision.Reply) {
	t.asked--
	t.engine.Reply(reply)
}

func (c *Controller) runsDry(s *policy.Strategy) bool { return c.DryRun || s.Mode == policy.DryRun }

func (c *Controller) engineOptions() engine.Options {
	return engine.Options{Settings: c.Settings, Cluster: c.model, Clock: clock.RealClock{}, Observer: c.reporter, QueueMetrics: c.Metrics.Workqueues()}
}

// begin starts deciding, once the term has both the lease and a synced model.
func (c *Controller) begin() {
	t := c.term
	t.begun = true
	c.simulate(cluster.Startup)
	if !c.DryRun {
		options := c.engineOptions()
		options.Actor, options.Runs = t, func(s *policy.Strategy) bool { return !c.runsDry(s) }
		options.Observer, options.WebhookDown = c.keepPodMoves(t, probeAfterMiss{c.reporter, t.webhook}), t.webhookDown
		options.AwaitsPodMoves = true
		if t.webhook == nil {
			c.warnOfWebhook()
		}
		t.engine = engine.New(options, c.policy, c.paused, t.restored)
		t.restored = nil
		c.saveLedger()
	}
}

// simulate starts the dry run afresh from the real cluster.
func (c *Controller) simulate(occasion cluster.Event) {
	if c.term.simulation != nil {
		c.term.simulation.Engine.Stop()
		c.term.simulation = nil
	}
	if !c.DryRun && !slices.ContainsFunc(c.policy.Strategies, c.runsDry) {
		return
	}
	options := c.engineOptions()
	options.Runs, options.DryRun, options.Occasion = c.runsDry, true, occasion
	if options.Observer = (pretending{c.reporter}); !c.DryRun {
		options.Observer = besideReal{options.Observer}
	}
	c.term.simulation = simulate.New(options, c.policy, c.paused, nil, simulate.Behaviour{})
}

// pretending marks the summaries of a dry run, which the triggers make.
type pretending struct{ decision.Observer }

func (p pretending) Evaluated(e decision.Evaluation) {
	e.DryRun = true
	p.Observer.Evaluated(e)
}

// besideReal leaves it to the real engine to report on the cluster itself.
type besideReal struct{ decision.Observer }

func (besideReal) Braked(bool, int, int)   {}
func (besideReal) Signalled(cluster.Event) {}

func (t *term) engines() []*engine.Engine {
	var engines []*engine.Engine
	if t.engine != nil {
		engines = append(engines, t.engine)
	}
	if t.simulation != nil {
		engines = append(engines, t.simulation.Engine)
	}
	return engines
}

func (t *term) stop() {
	if t.webhook != nil {
		t.webhook.Clear()
	}
	if t.traces != nil {
		t.traces.Stop()
	}
	for _, e := range t.engines() {
		e.Stop()
	}
}

func (t *term) notice(changes []cluster.Change) {
	if t.simulation != nil {
		for _, change := range changes {
			t.simulation.FakeCluster.Mirror(change)
		}
	}
	if t.engine != nil {
		t.engine.Notice(changes)
	}
}

func (t *term) step() bool {
	return (t.engine != nil && t.engine.Step()) || (t.simulation != nil && t.simulation.Step())
}

func (t *term) deadline() time.Time {
	var deadline time.Time
	if t.simulation != nil {
		deadline = t.simulation.Deadline()
	}
	if t.engine != nil {
		deadline = timers.Earliest(deadline, t.engine.Deadline())
	}
	return deadline
}

func (t *term) busy() bool {
	return t.asked > 0 || slices.ContainsFunc(t.engines(), (*engine.Engine).Busy)
}

func (t *term) load() engine.Load {
	var sum engine.Load
	for _, e := range t.engines() {
		load := e.Load()
		sum.Queued, sum.Waiting, sum.Timers = sum.Queued+load.Queued, sum.Waiting+load.Waiting, sum.Timers+load.Timers
		if e == t.engine {
			sum.InFlight, sum.Detached, sum.Proposed = load.InFlight, load.Detached, load.Proposed
		}
	}
	return sum
}
