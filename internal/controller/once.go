package controller

import (
	"errors"
	"time"
)

const (
	// linger is how long a single run waits for what its last eviction sets off, such as a PDB that opens again.
	linger = 3 * time.Second
	// patience is how long a single run waits for its caches to sync, at the start or after it has lost the API server.
	patience = 5 * time.Minute
)

// singleRun decides when --once is over.
type singleRun struct {
	// staleSince is zero while the caches are in sync.
	staleSince time.Time
	// busyAt is when evictions were last going on.
	busyAt time.Time
	busy   bool
}

// end is when the run will be over if nothing more happens; zero while that is open.
func (r *singleRun) end(c *Controller, now time.Time) (time.Time, error) {
	if !c.synced.Load() {
		if r.staleSince.IsZero() {
			r.staleSince = now
		}
		if now.Sub(r.staleSince) >= patience {
			return now, errors.New("the caches have been out of sync for " + patience.String())
		}
		return r.staleSince.Add(patience), nil
	}
	if r.staleSince = (time.Time{}); !c.deciding() {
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
