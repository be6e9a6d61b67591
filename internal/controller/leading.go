package controller

import (
	"context"
	"time"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/evict"
	"github.com/reseat/reseat/internal/lease"
	"github.com/reseat/reseat/internal/ledger/store"
)

// shutdownTimeout is how long shutting down waits for replies, and then for the ledger.
const shutdownTimeout = 5 * time.Second

// campaign sends the loop a term for each time that this replica leads.
func (c *Controller) campaign(ctx context.Context) error {
	if c.Lease == nil {
		c.offerTerm(ctx)
		return nil
	}
	won := make(chan context.Context)
	c.helpers.Go(func() {
		for {
			select {
			case leading := <-won:
				c.offerTerm(leading)
			case <-ctx.Done():
				return
			}
		}
	})
	return lease.Campaign(ctx, c.Client, *c.Lease, c.Log, won)
}

// offerTerm reads the ledger first, since the last leader has written it until now.
func (c *Controller) offerTerm(ctx context.Context) {
	t := &term{ctx: ctx, replies: make(chan decision.Reply)}
	t.writer = evict.New(c.Client, t.replies)
	c.leadWebhook(t)
	if c.Ledger.Name != "" && !c.DryRun {
		configMap, stored := store.New(c.Client, c.Ledger, c.Log), make(chan struct{})
		t.saver, t.restored = &saver{store: configMap, stored: stored}, new(configMap.Load(ctx, c.synced.Load).Snapshot)
		c.helpers.Go(func() {
			defer close(stored)
			configMap.Run(ctx)
		})
	}
	select {
	case c.terms <- t:
	case <-ctx.Done():
	}
}

// standBy ends a term. The model stays warm, without the marks and reservations that were the term's.
func (c *Controller) standBy() {
	if c.term == nil {
		return
	}
	if c.term.stop(); c.term.engine != nil {
		c.model = c.model.Clone()
	}
	c.term = nil
}

// resign takes in the last replies, so that every eviction is logged and in the ledger.
func (c *Controller) resign() {
	t := c.term
	if t == nil {
		return
	}
	defer t.stop()
	waiting, cancel := context.WithTimeout(t.ctx, shutdownTimeout)
	defer cancel()
	for t.asked > 0 && waiting.Err() == nil {
		select {
		case reply := <-t.replies:
			t.answered(reply)
		case <-waiting.Done():
		}
	}
	c.saveLedger()
	if t.podMoves != nil {
		t.podMoves.Flush(waiting)
	}
	if t.saver == nil {
		return
	}
	t.saver.store.Close()
	select {
	case <-t.saver.stored:
	case <-time.After(shutdownTimeout):
	}
}
