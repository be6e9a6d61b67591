// Package lease elects the one replica that evicts.
package lease

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"go.uber.org/zap"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/klog/v2"
)

// Options name the Lease and hold client-go's three timings.
type Options struct {
	Namespace, Name                      string
	Duration, RenewDeadline, RetryPeriod time.Duration
}

func (o Options) validate() error {
	switch {
	case o.Namespace == "" || o.Name == "":
		return errors.New("the lease needs a namespace and a name")
	case o.RetryPeriod <= 0:
		return fmt.Errorf("the lease's retry period (%s) must be above zero", o.RetryPeriod)
	case float64(o.RenewDeadline) <= leaderelection.JitterFactor*float64(o.RetryPeriod):
		return fmt.Errorf("the lease's renew deadline (%s) must be more than %v times its retry period (%s)",
			o.RenewDeadline, leaderelection.JitterFactor, o.RetryPeriod)
	case o.Duration.Truncate(time.Second) <= o.RenewDeadline:
		return fmt.Errorf("the lease's duration (%s), in whole seconds, must be more than its renew deadline (%s)", o.Duration, o.RenewDeadline)
	}
	return nil
}

// Campaign competes for the lease until ctx ends, and then releases it. For each win it sends a context that ends
// with the term. It returns an error for bad options, and for a 403 before the lease was ever read or written.
func Campaign(ctx context.Context, client kubernetes.Interface, options Options, log *zap.Logger, terms chan<- context.Context) error {
	if err := options.validate(); err != nil {
		return err
	}
	lock := newLock(client, options, log)
	defer lock.release(ctx)
	for ctx.Err() == nil {
		if err := serveTerm(ctx, lock, options, terms); err != nil {
			return err
		}
	}
	return nil
}

// serveTerm waits as a standby, leads, and returns when the lease is lost.
func serveTerm(ctx context.Context, lock *lock, options Options, terms chan<- context.Context) error {
	won := make(chan context.Context, 1)
	// ReleaseOnCancel stays off: it would keep a lost term alive for as long as the attempt to release takes.
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: options.Duration, RenewDeadline: options.RenewDeadline, RetryPeriod: options.RetryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { won <- term },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}
	// The elector would log each failed try. The lock logs the first.
	round, abort := context.WithCancel(klog.NewContext(ctx, logr.Discard()))
	defer abort()
	lock.abort, lock.holding = abort, false
	over := make(chan struct{})
	go func() {
		defer close(over)
		elector.Run(round)
	}()

	select {
	case <-over:
	case term := <-won:
		lock.log.Info("Lease acquired", zap.String("identity", lock.Identity()))
		select {
		case terms <- term:
		case <-over:
		}
		if <-over; ctx.Err() == nil {
			lock.log.Warn("Lease lost")
		}
	}
	return lock.fatal
}
