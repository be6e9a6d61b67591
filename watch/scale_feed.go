package watch

import (
	"context"
	"sync"

	"k8s.io/client-go/util/workqueue"

	"github.com/reseat/reseat/internal/cluster"
)

// kindScale stands for all scales in the sync state.
const kindScale cluster.Kind = "Scale"

// scaleAttempts bounds the tries at one scale. The owner's next pod brings more.
const scaleAttempts = 5

// scaleFeed keeps replica counts current. The first sync waits for one attempt at each.
type scaleFeed struct {
	reader *scaleReader
	state  *syncState
	emit   func(...cluster.Update)
	queue  workqueue.TypedRateLimitingInterface[cluster.Ref]

	mu sync.Mutex
	// awaited holds the owners that the first sync waits for.
	awaited map[cluster.Ref]bool
}

func newScaleFeed(reader *scaleReader, state *syncState, emit func(...cluster.Update)) *scaleFeed {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[cluster.Ref](scaleTimeout/10, scaleTimeout))
	return &scaleFeed{reader: reader, state: state, emit: emit, queue: queue, awaited: map[cluster.Ref]bool{}}
}

func (f *scaleFeed) refresh(owner cluster.Ref) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.state.everSynced() {
		f.awaited[owner] = true
		f.state.stale(kindScale)
	}
	f.queue.Add(owner)
}

func (f *scaleFeed) run(ctx context.Context) {
	defer context.AfterFunc(ctx, f.queue.ShutDown)()
	for {
		owner, stopped := f.queue.Get()
		if stopped {
			return
		}
		update, err := f.reader.read(ctx, owner)
		if err != nil && f.queue.NumRequeues(owner) < scaleAttempts {
			f.queue.AddRateLimited(owner)
		} else {
			f.queue.Forget(owner)
			f.emit(update)
		}
		f.attempted(owner, err)
		f.queue.Done(owner)
	}
}

func (f *scaleFeed) attempted(owner cluster.Ref, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.awaited[owner] {
		return
	}
	if delete(f.awaited, owner); err != nil {
		clear(f.awaited) // an API that does not answer must not hold the start once for each owner
	}
	if len(f.awaited) == 0 {
		f.state.current(kindScale, 0)
	}
}
