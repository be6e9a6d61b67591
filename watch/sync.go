package watch

import (
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/reseat/reseat/internal/cluster"
)

// syncState sums up the kinds: the model is in sync while every one is current.
type syncState struct {
	log *zap.Logger

	// mu is held across announce. So changes go out in order, and no kind starts
	// to send a list until the loss of sync that covers it has gone out.
	mu       sync.Mutex
	announce func(Sync)
	// outdated holds the kinds that are not current.
	outdated map[cluster.Kind]bool
	// timers holds each kind's delayed change, which any later change cancels.
	timers map[cluster.Kind]*time.Timer
	synced bool
	ever   bool
	// outage is set from the first failure that is logged until sync is gained.
	outage bool
}

func newSyncState(log *zap.Logger, announce func(Sync)) *syncState {
	s := &syncState{log: log, announce: announce, outdated: map[cluster.Kind]bool{}, timers: map[cluster.Kind]*time.Timer{}}
	for _, r := range resources {
		s.outdated[r.kind] = true
	}
	return s
}

func (s *syncState) stale(kind cluster.Kind) { s.change(kind, false, 0) }

func (s *syncState) staleAfter(kind cluster.Kind, delay time.Duration) { s.change(kind, false, delay) }

func (s *syncState) current(kind cluster.Kind, delay time.Duration) { s.change(kind, true, delay) }

func (s *syncState) change(kind cluster.Kind, fresh bool, delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if timer := s.timers[kind]; timer != nil {
		timer.Stop()
		delete(s.timers, kind)
	}
	if delay == 0 {
		s.set(kind, fresh)
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(delay, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.timers[kind] == timer {
			s.set(kind, fresh)
		}
	})
	s.timers[kind] = timer
}

func (s *syncState) set(kind cluster.Kind, fresh bool) {
	if fresh {
		delete(s.outdated, kind)
	} else {
		s.outdated[kind] = true
	}
	synced := len(s.outdated) == 0
	if synced == s.synced {
		return
	}
	s.synced = synced
	if !synced {
		s.announce(SyncLost)
		return
	}
	if s.outage {
		s.log.Info("API server readable again")
	}
	s.ever, s.outage = true, false
	s.announce(SyncGained)
}

// failed logs the first failure of an outage, whichever kind meets it.
func (s *syncState) failed(resource string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	level := zap.ErrorLevel
	if s.outage {
		level = zap.DebugLevel
	}
	s.outage = true
	s.log.Log(level, "Cannot read from the API server", zap.String("resource", resource),
		zap.String("consequence", "nothing is evicted until it answers"), zap.Error(err))
}

func (s *syncState) everSynced() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ever
}

func (s *syncState) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, timer := range s.timers {
		timer.Stop()
	}
	clear(s.timers)
}
