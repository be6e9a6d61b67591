package controller

import (
	"context"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/telemetry"
	"github.com/reseat/reseat/internal/timers"
	"github.com/reseat/reseat/watch"
)

const (
	// intake is how many inputs are taken between two pieces of work, so that neither starves the other.
	intake = 64
	// linger is how long a single run waits for what its last eviction sets off, such as a PDB that opens again.
	linger = 3 * time.Second
	// patience is how long a single run waits for an API server that it has lost.
	patience = 2 * time.Minute
)

// loop is the one goroutine that decides. It sleeps until an input arrives or an exact deadline passes.
func (c *Controller) loop(ctx, helping context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	defer c.turnBegan.Store(0)
	now := make(chan time.Time)
	close(now)
	run := singleRun{heardAt: time.Now()}

	for ctx.Err() == nil {
		c.turnBegan.Store(time.Now().UnixNano())
		for range min(intake, len(c.messages)) {
			c.apply(<-c.messages)
		}
		wake := (<-chan time.Time)(now)
		if !c.work() {
			deadline := c.deadline()
			if c.Once {
				end, err := run.end(c)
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
	if c.term != nil {
		replies, ended = c.term.replies, c.term.ctx.Done()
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
		handle = func() { c.apply(message) }
	case message := <-c.samples:
		handle = func() { c.usage.polled = true; c.apply(message) }
	case reply := <-replies:
		handle = func() { c.term.answered(reply) }
	case text := <-c.texts:
		handle = func() { c.reload(helping, text) }
	case next := <-c.terms:
		handle = func() { c.standBy(); c.term = next }
	case <-ended:
		handle = c.standBy
	}
	c.turnBegan.Store(time.Now().UnixNano())
	handle()
	return nil
}

// deciding is false before the caches have synced, and without the lease.
func (c *Controller) deciding() bool {
	return c.term != nil && c.term.ctx.Err() == nil && c.synced.Load() && (!c.Once || c.usage.polled)
}

func (c *Controller) work() bool {
	if !c.deciding() {
		return false
	}
	if !c.term.begun {
		c.begin()
	}
	worked := c.term.step()
	c.saveLedger(false)
	return worked
}

func (c *Controller) deadline() time.Time {
	if !c.deciding() {
		return time.Time{}
	}
	return c.term.deadline()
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
		}
		if c.term != nil {
			c.term.notice(changes)
		}
	}
	switch message.Sync {
	case watch.SyncGained:
		if !c.loaded {
			c.loaded = true
			c.model.Loaded()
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
	}
	c.Metrics.SetState(state)
}

// singleRun decides when --once is over.
type singleRun struct {
	// heardAt is when the caches were last in sync; busyAt, when evictions were last going on.
	heardAt, busyAt time.Time
	busy            bool
}

// end is when the run will be over if nothing more happens; zero while that is open.
func (r *singleRun) end(c *Controller) (time.Time, error) {
	now := time.Now()
	if c.loaded && !c.synced.Load() {
		if now.Sub(r.heardAt) >= patience {
			return now, errors.New("the caches have been out of sync for " + patience.String())
		}
		return r.heardAt.Add(patience), nil
	}
	if r.heardAt = now; !c.deciding() {
		return time.Time{}, nil
	}
	busy := c.term.busy()
	if busy || r.busy {
		r.busyAt = now
	}
	if r.busy = busy; busy {
		return now.Add(linger), nil // a move also stops counting by growing old, which no timer marks
	}
	if c.term.load().Waiting == 0 || r.busyAt.IsZero() {
		return now, nil
	}
	return r.busyAt.Add(linger), nil
}
