package lease

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
)

const (
	leaseRule   = `{apiGroups: ["coordination.k8s.io"], resources: [leases], verbs: [get, create, update]}`
	releaseTime = 3 * time.Second
)

// lock is client-go's, with a deadline on each request and an eye on the answers, which the elector keeps to itself.
// While an elector runs, only its goroutine touches the fields.
type lock struct {
	resourcelock.Interface
	log     *zap.Logger
	timeout time.Duration

	// abort ends the current round, and its term.
	abort context.CancelFunc
	fatal error
	// holding is set from a write of our own until another holder is read.
	holding bool
	// reached is set once the lease has been read or written, and claimed once it may have been written.
	reached, claimed bool
	// leader, denied and failing hold what has been logged.
	leader          string
	denied, failing bool
}

func newLock(client kubernetes.Interface, options Options, log *zap.Logger) *lock {
	host, _ := os.Hostname() // only for people; the rest makes it unique
	inner := &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: options.Namespace, Name: options.Name},
		Client:     client.CoordinationV1(),
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()},
	}
	// One request that hangs must leave time for another before the deadline.
	return &lock{Interface: inner, log: log.With(zap.String("lease", inner.Describe())), timeout: max(options.RenewDeadline/2, time.Second)}
}

func (l *lock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	record, raw, err := l.Interface.Get(ctx)
	if err != nil {
		l.failed(err)
		return nil, nil, err
	}
	l.reached = true
	if holder := record.HolderIdentity; holder != "" && holder != l.Identity() {
		if l.holding {
			l.abort() // the elector would lead on until its renew deadline
		}
		if holder != l.leader {
			l.log.Info("Standing by", zap.String("leader", holder))
		}
		l.holding, l.leader, l.failing = false, holder, false
	}
	return record, raw, nil
}

func (l *lock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

func (l *lock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *lock) write(ctx context.Context, record resourcelock.LeaderElectionRecord, do func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	l.claimed = true
	if err := do(ctx, record); err != nil {
		l.failed(err)
		return err
	}
	l.reached, l.holding, l.leader, l.denied, l.failing = true, true, "", false, false
	return nil
}

func (l *lock) failed(err error) {
	switch {
	case apierrors.IsForbidden(err) && !l.reached:
		l.fatal = fmt.Errorf("cannot use the lease %s without the RBAC rule %s in its namespace: %w", l.Describe(), leaseRule, err)
		l.abort()
	case apierrors.IsForbidden(err):
		if !l.denied {
			l.log.Error("Missing permission", zap.String("rule", leaseRule), zap.String("consequence", "this replica cannot lead"), zap.Error(err))
		}
		l.denied = true
	case errors.Is(err, context.Canceled), apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), leaseAbsent(err):
		// These are part of any election.
	case !l.failing:
		l.log.Warn("Cannot reach the lease", zap.Error(err))
		l.failing = true
	}
}

// leaseAbsent is false for the 404 of a namespace that does not exist.
func leaseAbsent(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && (status.ErrStatus.Details == nil || status.ErrStatus.Details.Kind != "namespaces")
}

// release lets a standby take over at once, if the lease is still ours.
func (l *lock) release(ctx context.Context) {
	if !l.claimed || l.fatal != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTime)
	defer cancel()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		record, _, err := l.Interface.Get(ctx)
		if err != nil || record.HolderIdentity != l.Identity() {
			return err
		}
		record.HolderIdentity, record.LeaseDurationSeconds, record.RenewTime = "", 1, metav1.Now()
		return l.Interface.Update(ctx, *record)
	})
	if err != nil && l.holding {
		l.log.Warn("Lease not released", zap.String("consequence", "a standby takes over when it expires"), zap.Error(err))
	}
}
