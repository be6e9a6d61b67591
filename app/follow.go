package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/klog/v2"

	"github.com/reseat/reseat/internal/podmove"
	"github.com/reseat/reseat/internal/report"
)

const (
	// answerWithin is how long a controller gets to show that it runs.
	answerWithin = 3 * time.Second
	// probeAfter is how long a command waits with nothing to tell, before it asks that again.
	probeAfter = time.Minute
)

var errNoController = fmt.Errorf("no Reseat controller answered within %s, so nothing was changed; "+
	"it is not running, runs with --dry-run, is not in sync yet, or may not write PodMoves (see its log)", answerWithin)

// follower watches objects for a command, and prints each change to a PodMove.
type follower struct {
	*podMoveFlags
	cmd *cobra.Command
	// ctx ends the informers.
	ctx     context.Context
	changed chan struct{}
	moves   cache.Store
	// said holds the last sentence about each PodMove.
	said   map[types.UID]string
	status *status
	// probed is the pod that the first probe has named.
	probed types.NamespacedName
	// clockAhead is how far the API server's clock is ahead of this machine's, as far as a probe has shown.
	clockAhead time.Duration
}

// follow returns once it has the PodMoves of a namespace, or with none of all. stop ends it.
func (f *podMoveFlags) follow(cmd *cobra.Command, namespace string) (_ *follower, stop func(), err error) {
	if err := f.api.Served(cmd.Context()); err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithCancel(klog.NewContext(cmd.Context(), logr.Discard()))
	w := &follower{podMoveFlags: f, cmd: cmd, ctx: ctx, changed: make(chan struct{}, 1), said: map[types.UID]string{}}
	if w.moves, err = w.watch(f.api.Informer(namespace)); err != nil {
		cancel()
		return nil, nil, err
	}
	w.status = showStatus(cmd.ErrOrStderr(), "Waiting")
	return w, func() { w.status.stop(); cancel() }, nil
}

// watch returns an informer's store once that is filled. A missing permission is an error at once, and any other fault is tried again.
func (w *follower) watch(informer cache.SharedIndexInformer) (cache.Store, error) {
	filling, fail := context.WithCancelCause(w.ctx)
	defer fail(nil)
	poke := func() {
		select {
		case w.changed <- struct{}{}:
		default:
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: func(any) { poke() }, UpdateFunc: func(_, _ any) { poke() }, DeleteFunc: func(any) { poke() },
	})
	err = errors.Join(err, informer.SetWatchErrorHandlerWithContext(func(_ context.Context, _ *cache.Reflector, err error) {
		if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			fail(err)
		}
	}))
	if err != nil {
		return nil, err
	}
	go informer.RunWithContext(w.ctx)
	if !cache.WaitFor(filling, "", informer.HasSyncedChecker()) {
		return nil, context.Cause(filling)
	}
	return informer.GetStore(), nil
}

func (w *follower) where(matches func(*podmove.PodMove) bool) []*podmove.PodMove {
	var all []*podmove.PodMove
	for _, item := range w.moves.List() {
		all = append(all, item.(*podmove.PodMove))
	}
	return podmove.Where(all, matches)
}

// probe asks whether a controller runs. It names a pod, since only who may evict that can make a PodMove.
func (w *follower) probe(pod types.NamespacedName) error {
	w.probed = pod
	api := w.api.In(pod.Namespace)
	probe := &podmove.PodMove{ObjectMeta: metav1.ObjectMeta{GenerateName: "probe-"}, Spec: podmove.Spec{Pod: pod.Name, Origin: podmove.Probe}}
	probe, err := api.Create(w.ctx, probe, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	w.clockAhead = time.Until(probe.CreationTimestamp.Time)
	if w.deleted(probe) {
		return nil
	}
	ctx, cancel := lasting(w.ctx)
	defer cancel()
	if _ = api.Delete(ctx, probe.Name, metav1.DeleteOptions{}); w.ctx.Err() != nil { // one that stays does nothing, and the next controller deletes it
		return exitError{exitInterrupted}
	}
	return errNoController
}

// deleted reports whether a controller deletes the probe in time.
func (w *follower) deleted(probe *podmove.PodMove) bool {
	ctx, cancel := context.WithTimeout(w.ctx, answerWithin)
	defer cancel()
	events, err := w.api.In(probe.Namespace).Watch(ctx, metav1.SingleObject(probe.ObjectMeta))
	if err == nil {
		_, err = watchtools.UntilWithoutRetry(ctx, events, func(event watch.Event) (bool, error) { return event.Type == watch.Deleted, nil })
	}
	return err == nil
}

// tell prints what is new about the moves.
func (w *follower) tell(moves []*podmove.PodMove) {
	for _, m := range moves {
		if standing := report.Standing(m); m.Status.Phase != "" && w.said[m.UID] != standing {
			w.said[m.UID] = standing
			w.status.erase()
			w.say(w.cmd, "%s/%s: %s", m.Namespace, m.Spec.Pod, standing)
		}
	}
}

// await calls done after each change, and at the time that it last returned. It returns the exit code if it stops waiting, else zero.
func (w *follower) await(done func() (finished bool, again time.Duration)) int {
	defer w.status.stop()
	var timeout <-chan time.Time
	if w.timeout > 0 {
		timeout = time.After(w.timeout)
	}
	silence, told := time.NewTimer(probeAfter), 0
	defer silence.Stop()
	for {
		finished, again := done()
		if finished {
			return 0
		}
		var later <-chan time.Time
		if again > 0 {
			later = time.After(again)
		}
		select {
		case <-w.changed:
			if len(w.said) != told {
				told = len(w.said)
				silence.Reset(probeAfter)
			}
		case <-later:
		case <-silence.C:
			if w.probed.Name != "" && errors.Is(w.probe(w.probed), errNoController) {
				w.status.erase()
				note(w.cmd.ErrOrStderr(), "warning: no Reseat controller answers now; the moves go on when one is back")
			}
			silence.Reset(probeAfter)
		case <-timeout:
			return exitTimedOut
		case <-w.ctx.Done():
			return exitInterrupted
		}
	}
}
