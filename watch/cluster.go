package watch

import (
	"context"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/expression"
)

// timing holds the waits of a watch, so that tests can shorten them.
type timing struct {
	// retry paces the attempts after a failure.
	retry wait.Backoff
	// backlog is what a resumed watch gets to deliver the events that were missed.
	backlog time.Duration
	// reopen is how long a watch may stay closed after its routine time-out before the model counts as stale.
	reopen time.Duration
	// denial is how long a 403 must last to be believed once the server has been seen to work or to be down:
	// an API server that has just started refuses everyone until it has loaded the roles.
	denial time.Duration
	// recheck is how often a missing permission is tried again.
	recheck time.Duration
	// silence is how long a streaming list may send nothing before a plain one is asked for.
	silence time.Duration
}

func defaultTiming() timing {
	return timing{
		retry:   wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 2 * time.Second},
		backlog: 500 * time.Millisecond,
		reopen:  time.Second,
		denial:  5 * time.Second,
		recheck: 30 * time.Second,
		silence: pageTimeout,
	}
}

// Cluster lists and watches every kind that the model holds, until ctx ends. It rides out every failure but one:
// it returns an error if pods or nodes are forbidden before the first sync. The caller must not close out.
func Cluster(ctx context.Context, client kubernetes.Interface, log *zap.Logger, out chan<- Message) error {
	return follow(ctx, client, log, nil, out, defaultTiming())
}

// ClusterWith is Cluster for Reseat's own use, which also evaluates a policy's expressions.
// It waits for their first set. Each later one has the kinds whose expressions differ listed again.
func ClusterWith(ctx context.Context, client kubernetes.Interface, log *zap.Logger, expressions <-chan expression.Set, out chan<- Message) error {
	return follow(ctx, client, log, expressions, out, defaultTiming())
}

func follow(ctx context.Context, client kubernetes.Interface, log *zap.Logger, expressions <-chan expression.Set, out chan<- Message, waits timing) error {
	group, ctx := errgroup.WithContext(ctx)
	evaluated := evaluations{cluster.KindPod: {kind: cluster.KindPod, log: log}, cluster.KindNode: {kind: cluster.KindNode, log: log}}
	if expressions != nil && evaluated.receive(ctx, expressions) {
		group.Go(func() error { evaluated.follow(ctx, expressions); return nil })
	}
	state := newSyncState(log, func(change Sync) { send(ctx, out, Message{Sync: change, At: time.Now()}) })
	defer state.close()
	emit := func(updates ...cluster.Update) { send(ctx, out, Message{Updates: updates, At: time.Now()}) }
	var devices *deviceUse
	start := func(r resource, emit func(...cluster.Update)) {
		f := &feed{resource: r, client: client, log: log, state: state, waits: waits, emit: emit, needed: devices.needs}
		f.evaluation = evaluated[r.kind]
		group.Go(func() error { return f.run(ctx) })
	}
	emitDevices := func(updates ...cluster.Update) {
		for _, update := range updates {
			devices.notice(update)
		}
		emit(updates...)
	}
	devices = newDeviceUse(func(r resource) { state.stale(r.kind); start(r, emitDevices) })
	scales := newScaleFeed(newScaleReader(client, log, waits.recheck), state, emit)
	group.Go(func() error { scales.run(ctx); return nil })
	custom := newCustomOwners(func(r resource) { state.stale(r.kind); start(r, emit) }, scales.refresh)
	emitPods := func(updates ...cluster.Update) {
		for _, update := range updates {
			custom.notice(update)
		}
		emitDevices(updates...)
	}
	for _, r := range resources {
		if r.kind == cluster.KindPod {
			start(r, emitPods)
		} else {
			start(r, emit)
		}
	}
	return group.Wait()
}
