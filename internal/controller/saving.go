package controller

import (
	"reflect"
	"time"

	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/ledger/store"
)

// saveSpacing bounds the ledger's writes. A crash forgets at most this much.
const saveSpacing = time.Second

// saver writes the ledger when its contents differ from those last written. No code has to say that it changed something.
type saver struct {
	store *store.Store
	// stored is closed when the store has stopped.
	stored <-chan struct{}

	last       *ledger.Contents
	comparedAt time.Time
	// touched is set when the loop has done anything at all since then.
	touched bool
}

// activeSaver is nil while there is nothing to save, or nowhere.
func (c *Controller) activeSaver() *saver {
	if c.term == nil || c.term.engine == nil {
		return nil
	}
	return c.term.saver
}

func (c *Controller) touchLedger() {
	if s := c.activeSaver(); s != nil {
		s.touched = true
	}
}

// ledgerDue is when the contents should next be compared; zero for never.
func (c *Controller) ledgerDue() time.Time {
	if s := c.activeSaver(); s != nil && s.touched {
		return s.comparedAt.Add(saveSpacing)
	}
	return time.Time{}
}

// saveLedger hands the store a copy, which it writes on a goroutine of its own.
func (c *Controller) saveLedger() {
	s := c.activeSaver()
	if s == nil {
		return
	}
	contents := &ledger.Contents{Snapshot: *c.term.engine.Snapshot(), Paused: c.paused, Policy: c.policy.Text}
	if !reflect.DeepEqual(contents, s.last) {
		s.store.Save(*contents)
	}
	s.last, s.comparedAt, s.touched = contents, time.Now(), false
}
