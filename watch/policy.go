package watch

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
	Paused  bool
	Missing bool
	Err     error
	// Object is the ConfigMap, for Events about it. It is nil for a file.
	Object *corev1.ObjectReference
}

func (p *PolicyText) equal(q *PolicyText) bool {
	return bytes.Equal(p.Text, q.Text) && p.Paused == q.Paused && p.Missing == q.Missing &&
		fmt.Sprint(p.Err) == fmt.Sprint(q.Err) && ptr.Equal(p.Object, q.Object)
}

// policyChanges passes on the states that differ from the one before.
type policyChanges struct {
	out  chan<- PolicyText
	last *PolicyText
}

func (c *policyChanges) offer(ctx context.Context, state PolicyText) {
	if c.last == nil || !c.last.equal(&state) {
		c.last = &state
		send(ctx, c.out, state)
	}
}
