// Package evict makes every write to the cluster: evictions, the patches of surge and steering, Reseat's taints and Events.
package evict

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/reseat/reseat/internal/decision"
)

const (
	// controllerName signs evictions and Events.
	controllerName = "reseat"
	requestTimeout = 10 * time.Second
	// headStart is how long an eviction has the API server to itself. Sent together, the evictions
	// of a whole node would all finish as late as the last; sent strictly in turn, one that hangs would hold up the rest.
	headStart = 20 * time.Millisecond
	// taintsAtOnce keeps a plan for hundreds of nodes from timing out in the client's rate limiter, ahead of every eviction.
	taintsAtOnce = 8
)

// conflictBackoff paces the tries at an object that others write to as well.
var conflictBackoff = wait.Backoff{Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 1, Steps: 10}

// Writer runs requests beside the goroutine that decides. Each yields one Reply, unless its context ends first.
type Writer struct {
	client   kubernetes.Interface
	replies  chan<- decision.Reply
	timeout  time.Duration
	underWay sync.WaitGroup
	tainting chan struct{}

	mu sync.Mutex
	// nextTurn is closed when the latest eviction has been answered or has had its head start.
	nextTurn chan struct{}
	// lastTaint is closed when the node's latest request has been answered. A node with none under way has no entry.
	lastTaint map[string]chan struct{}
}

// New returns a Writer that answers on replies.
func New(client kubernetes.Interface, replies chan<- decision.Reply) *Writer {
	return &Writer{client: client, replies: replies, timeout: requestTimeout, tainting: make(chan struct{}, taintsAtOnce), lastTaint: map[string]chan struct{}{}}
}

// Wait returns when no request is under way. Until their contexts end, that needs their replies to be received.
func (w *Writer) Wait() { w.underWay.Wait() }

// takeTurn keeps evictions in the order of the calls. The function that it returns waits for the turn.
func (w *Writer) takeTurn() (await func() (done func())) {
	w.mu.Lock()
	defer w.mu.Unlock()
	previous, next := w.nextTurn, make(chan struct{})
	w.nextTurn = next
	return func() func() {
		if previous != nil {
			<-previous
		}
		pass := sync.OnceFunc(func() { close(next) })
		timer := time.AfterFunc(headStart, pass)
		return func() {
			timer.Stop()
			pass()
		}
	}
}

// attempt runs a write under the deadline and sends the reply, completed by the result.
func (w *Writer) attempt(ctx context.Context, reply decision.Reply, write func(context.Context) error) {
	bounded, cancel := context.WithTimeout(ctx, w.timeout)
	defer cancel()
	err := write(bounded)
	if ctx.Err() != nil && err != nil {
		return
	}
	reply.Result, reply.RetryAfter = classify(err)
	if err != nil {
		reply.Message = describe(err)
	}
	select {
	case w.replies <- reply:
	case <-ctx.Done():
	}
}
