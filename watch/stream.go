package watch

import (
	"context"
	"errors"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiwatch "k8s.io/apimachinery/pkg/watch"
)

const (
	// openTimeout bounds the wait for the server to accept a watch.
	openTimeout = 30 * time.Second
	// overdue is how long past its time-out a watch is taken for a dead connection.
	overdue = 15 * time.Second
)

var errNoAnswer = errors.New("no answer to a watch request within " + openTimeout.String())

// watchFunc makes one attempt to open a watch.
type watchFunc func(context.Context, metav1.ListOptions) (apiwatch.Interface, error)

// stream is a watch that shows its events to an inspector, passes on those that it lets through, and tells how it ended.
type stream struct {
	events chan apiwatch.Event
	// Stop is called by the informer after the last event that it takes.
	stop func()
}

func (s *stream) ResultChan() <-chan apiwatch.Event { return s.events }
func (s *stream) Stop()                             { s.stop() }

// openStream makes one attempt. The options must have a time-out, as an informer's do.
func openStream(ctx context.Context, open watchFunc, options metav1.ListOptions, inspect func(apiwatch.Event) (pass bool), ended func(routine bool)) (apiwatch.Interface, error) {
	due := time.Now().Add(time.Duration(*options.TimeoutSeconds) * time.Second)
	ctx, cancel := context.WithDeadline(ctx, due.Add(overdue))
	giveUp := time.AfterFunc(openTimeout, cancel)
	opened, err := open(ctx, options)
	if inTime := giveUp.Stop(); err != nil && !inTime {
		err = errNoAnswer
	}
	if err != nil {
		cancel()
		return nil, err
	}
	s, forwarded := &stream{events: make(chan apiwatch.Event)}, make(chan struct{})
	go func() {
		defer close(forwarded)
		defer close(s.events)
		for event := range opened.ResultChan() {
			if ctx.Err() == nil && inspect(event) {
				send(ctx, s.events, event)
			}
		}
	}()
	s.stop = sync.OnceFunc(func() {
		opened.Stop()
		cancel()
		<-forwarded
		late := time.Since(due)
		ended(late > -time.Second && late < overdue)
	})
	return s, nil
}
