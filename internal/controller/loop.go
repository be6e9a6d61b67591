package controller

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/steer"
	"github.com/reseat/reseat/internal/telemetry"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/watch"
)

// intake is how many inputs are taken between two pieces of work, so that neither starves the other.
const intake = 64

// loop is the one goroutine that decides. It sleeps until an input arrives or an exact deadline passes.
func (c *Controller) loop(ctx, helping context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	defer c.turnBegan.Store(0)
	now := make(chan time.Time)
	close(now)
	var run singleRun

	for ctx.Err() == nil {
		c.turnBegan.Store(time.Now().UnixNano())
		for range min(intake, len(c.messages)) {
			c.apply(<-c.messages)
		}
		wake := (<-chan time.Time)(now)
		worked := c.work()
		if worked {
			c.touchLedger()
		}
		// Also while out of sync, since the last evictions may not be in it yet.
		if due := c.ledgerDue(); !due.IsZero() && !due.After(time.Now()) {
			c.saveLedger()
		}
		if !worked {
			deadline := c.deadline()
			if c.Once {
				end, err := run.end(c, time.Now())
				if err != nil || (!end.IsZero() && !end.After(time.Now())) {
					return err
				}
				deadline = timers.Earliest(deadline, end)
			}
			if timer.Stop(); !deadline.IsZero() {
				timer.Reset(time.Until(deadline))
			}
			wake = timer.C
			c.turnBegan.Store(0)
		}
		c.publishState()
		if err := c.receive(ctx, helping, wake); err != nil {
			return err
		}
	}
	return nil
}

// receive takes one input, or returns when woken.
func (c *Controller) receive(ctx, helping context.Context, wake <-chan time.Time) error {
	var replies <-chan decision.Reply
	var ended <-chan struct{}
	var probes <-chan string
	var podMoves <-chan decision.PodMoveChange
	if c.deciding() { // a request is judged only on a model that is in sync
		podMoves = c.term.podMoveChanges
	}
	if c.term != nil {
		replies, ended, probes = c.term.replies, c.term.ctx.Done(), c.term.probes
	}
	var handle func()
	select {
	case <-ctx.Done():
		return nil
	case <-wake:
		return nil
	case err := <-c.failures:
		return err
	case message := <-c.messages:
		c.turnBegan.Store(time.Now().UnixNano())
		c.apply(message)
		return nil
	case message := <-c.samples:
		handle = func() { c.usage.polled = true; c.apply(message) }
	case reply := <-replies:
		handle = func() { c.term.answered(reply) }
	case change := <-podMoves:
		handle = func() { c.term.engine.PodMoveChanged(change) }
	case fresh := <-c.scrapes:
		c.scraped(fresh)
		return nil
	case down := <-probes:
		handle = func() { c.setWebhookDown(down) }
	case text := <-c.texts:
		handle = func() { c.reload(helping, text) }
	case next := <-c.terms:
		handle = func() { c.standBy(); c.term = next }
	case <-ended:
		handle = c.standBy
	}
	c.turnBegan.Store(time.Now().UnixNano())
	handle()
	c.touchLedger()
	return nil
}

// deciding is false before the caches have synced, and without the lease.
// A single run also waits for what it would otherwise be woken by.
func (c *Controller) deciding() bool {
	return c.term != nil && c.term.ctx.Err() == nil && c.synced.Load() &&
		(!c.Once || (c.usage.polled && (c.term.begun || !c.policy.Steers() || c.term.webhookDown != steer.Starting)))
}

func (c *Controller) work() bool {
	if !c.deciding() {
		return false
	}
	if !c.term.begun {
		c.begin()
	}
	return c.term.step() || c.measure()
}

func (c *Controller) deadline() time.Time {
	deadline := c.ledgerDue()
	if c.deciding() {
		deadline = timers.Earliest(deadline, c.term.deadline())
	}
	return deadline
}

func (c *Controller) apply(message watch.Message) {
	seen := message.At
	if c.UndatedIsOld {
		seen = time.Time{}
	}
	for _, update := range message.Updates {
		c.model.Apply(update, seen)
	}
	if changes := c.model.TakeChanges(); len(changes) > 0 {
		for _, change := range changes {
			c.dropSeries(change)
			if old, pod := change.Pods(); old == nil && pod != nil && c.janitor != nil {
				c.janitor.Notice(pod)
			}
		}
		if c.term != nil {
			c.term.notice(changes)
			c.touchLedger()
		}
	}
	switch message.Sync {
	case watch.SyncGained:
		if !c.loaded {
			c.loaded = true
			c.model.Loaded()
			c.noticeGates()
		}
		c.synced.Store(true)
		c.Log.Info("Caches synced", zap.Int("nodes", len(c.model.Nodes())), zap.Int("pods", c.model.PodCount()))
	case watch.SyncLost:
		c.synced.Store(false)
		c.Log.Warn("Caches out of sync", zap.String("effect", "nothing is evicted until they have caught up"))
	}
}

func (c *Controller) dropSeries(change cluster.Change) {
	if ref := change.Ref(); change.New == nil && ref.Kind == cluster.KindNode {
		c.Metrics.NodeRemoved(ref.Name)
	} else if change.New == nil && ref.Kind == cluster.KindNamespace {
		c.Metrics.NamespaceRemoved(ref.Name)
	}
}

func (c *Controller) publishState() {
	state := telemetry.State{Synced: c.synced.Load(), Leading: c.term != nil}
	if c.term != nil {
		load := c.term.load()
		state.Queued, state.Waiting, state.Timers, state.InFlight = load.Queued, load.Waiting, load.Timers, load.InFlight
		state.Detached, state.Proposed, state.WebhookReachable = load.Detached, load.Proposed, c.term.webhookDown == ""
	}
	c.Metrics.SetState(state)
}
