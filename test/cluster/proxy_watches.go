package cluster

import (
	"context"
	"io"
	"net/http"
	"sync"
)

// FreezeWatches withholds every watch event until ExpireWatches, so that what changes in between reaches the client
// only by a new list.
func (p *Proxy) FreezeWatches() {
	p.watches.mu.Lock()
	defer p.watches.mu.Unlock()
	p.watches.frozen = true
}

// ExpireWatches ends every watch, and answers the attempt to resume it with 410 Gone, so that the client lists again.
func (p *Proxy) ExpireWatches() {
	w := &p.watches
	w.mu.Lock()
	defer w.mu.Unlock()
	w.frozen = false
	for subject := range w.expired {
		w.expired[subject] = true
	}
	if w.expire != nil {
		w.expire()
		w.era, w.expire = nil, nil
	}
}

// watchSubject is what a list and the watch that follows it have in common.
type watchSubject struct{ path, labels, fields string }

func subjectOf(r Request) watchSubject {
	return watchSubject{path: r.Path, labels: r.Query.Get("labelSelector"), fields: r.Query.Get("fieldSelector")}
}

type watchControl struct {
	mu     sync.Mutex
	frozen bool
	// expired has a key for everything that was ever watched.
	expired map[watchSubject]bool
	// era ends when the watches that are open now expire.
	era    context.Context
	expire context.CancelFunc
}

// resumesExpired is true once for each expiry, and only if the client has not listed again of its own accord.
func (w *watchControl) resumesExpired(r Request) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r.Method != http.MethodGet || !w.expired[subjectOf(r)] {
		return false
	}
	w.expired[subjectOf(r)] = false
	return r.IsWatch() && r.Query.Get("resourceVersion") != "" && r.Query.Get("sendInitialEvents") != "true"
}

func (w *watchControl) open(ctx context.Context, r Request, body io.ReadCloser) io.ReadCloser {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.expired == nil {
		w.expired = map[watchSubject]bool{}
	}
	w.expired[subjectOf(r)] = false
	if w.era == nil {
		w.era, w.expire = context.WithCancel(context.Background())
	}
	// Closing the body is what interrupts a read.
	release := context.AfterFunc(w.era, func() { _ = body.Close() })
	context.AfterFunc(ctx, func() { release() })
	return &watchStream{ReadCloser: body, control: w, expired: w.era.Done(), abandoned: ctx.Done()}
}

func (w *watchControl) isFrozen() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.frozen
}

type watchStream struct {
	io.ReadCloser
	control            *watchControl
	expired, abandoned <-chan struct{}
}

// Read ends an expired stream cleanly: after a broken one, the client would list again without seeing the 410.
func (s *watchStream) Read(buffer []byte) (int, error) {
	n, err := s.ReadCloser.Read(buffer)
	if s.control.isFrozen() {
		select {
		case <-s.expired:
		case <-s.abandoned:
			return 0, context.Canceled
		}
	}
	select {
	case <-s.expired:
		return 0, io.EOF
	default:
		return n, err
	}
}

// replyExpired answers as the API server does: the watch opens, and its only event is the error.
func replyExpired(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, `{"type":"ERROR","object":{"apiVersion":"v1","kind":"Status","status":"Failure",`+
		`"reason":"Expired","code":410,"message":"too old resource version"}}`+"\n")
}
