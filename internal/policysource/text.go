// Package policysource follows the policy's text as it changes.
package policysource

import (
	"bytes"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// PolicyText is one state of the policy's source. Text counts only when neither Missing nor Err is set.
type PolicyText struct {
	Text []byte
	// Paused keeps its last value while the ConfigMap is missing or cannot be read.
	Paused bool
	// PauseReason names the annotation or label that pauses, with its value.
	PauseReason string
	Missing     bool
	Err         error
	// Object is the ConfigMap, for Events about it. It is nil for a file.
	Object *corev1.ObjectReference
}

func (p *PolicyText) equal(q *PolicyText) bool {
	return bytes.Equal(p.Text, q.Text) && p.Paused == q.Paused && p.PauseReason == q.PauseReason && p.Missing == q.Missing &&
		fmt.Sprint(p.Err) == fmt.Sprint(q.Err) && ptr.Equal(p.Object, q.Object)
}

// Changes passes on the states that differ from the one before. It is for one goroutine.
type Changes struct {
	out  chan<- PolicyText
	last *PolicyText
}

// NewChanges returns a Changes that sends to out.
func NewChanges(out chan<- PolicyText) *Changes { return &Changes{out: out} }

// Last is the latest state, or nil before the first.
func (c *Changes) Last() *PolicyText { return c.last }

// Offer sends the state if it is new. It gives up when ctx ends.
func (c *Changes) Offer(ctx context.Context, state PolicyText) {
	if c.last != nil && c.last.equal(&state) {
		return
	}
	c.last = &state
	if ctx.Err() != nil {
		return
	}
	select {
	case c.out <- state:
	case <-ctx.Done():
	}
}
