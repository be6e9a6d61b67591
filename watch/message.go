// Package watch fills the cluster model from the API server, and follows the policy's ConfigMap.
package watch

import (
	"context"
	"time"

	"github.com/reseat/reseat/internal/cluster"
)

// Message is one input to the goroutine that owns the model.
type Message struct {
	Updates []cluster.Update
	// Sync holds once the updates of this and all earlier messages have been applied.
	Sync Sync
	// At is when the updates were received.
	At time.Time
}

// Sync is a change in whether the model can be trusted. It starts out lost.
type Sync uint8

// The changes. SyncGained and SyncLost alternate.
const (
	SyncUnchanged Sync = iota
	SyncGained
	SyncLost
)

// send gives up when ctx ends.
func send[T any](ctx context.Context, out chan<- T, value T) {
	if ctx.Err() != nil {
		return
	}
	select {
	case out <- value:
	case <-ctx.Done():
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
