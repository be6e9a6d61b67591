package io_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/reseat/reseat/internal/lease"
	testcluster "github.com/reseat/reseat/test/cluster"
)

type candidate struct {
	terms chan context.Context
	logs  *observer.ObservedLogs
	stop  func()
}

func leaseOptions(t *testing.T, duration, renewDeadline time.Duration) lease.Options {
	return lease.Options{Namespace: namespace(t), Name: "reseat", Duration: duration, RenewDeadline: renewDeadline, RetryPeriod: 100 * time.Millisecond}
}

func campaign(t *testing.T, client kubernetes.Interface, options lease.Options) candidate {
	core, logs := observer.New(zap.InfoLevel)
	terms := make(chan context.Context)
	return candidate{terms, logs, background(t, func(ctx context.Context) {
		if err := lease.Campaign(ctx, client, options, zap.New(core), terms); err != nil {
			t.Error(err)
		}
	})}
}

func (c candidate) awaitStandby(t *testing.T) {
	t.Helper()
	eventually(t, func(context.Context) error {
		if c.logs.FilterMessage("Standing by").Len() == 0 {
			return errors.New("it has not seen a leader")
		}
		return nil
	})
}

func TestReleasedLeasePassesOnAtOnce(t *testing.T) {
	t.Parallel()
	options := leaseOptions(t, time.Hour, time.Minute)
	first := campaign(t, shared.Client, options)
	term := receive(t, first.terms)
	second := campaign(t, shared.Client, options)
	second.awaitStandby(t)
	if first.stop(); term.Err() == nil {
		t.Error("the term outlived the campaign")
	}
	receive(t, second.terms)
}

func TestCutOffLeaderStepsDownFirstAndStandsBy(t *testing.T) {
	t.Parallel()
	options, proxy := leaseOptions(t, 4*time.Second, 2500*time.Millisecond), startProxy(t)
	first := campaign(t, proxy.Client, options)
	term := receive(t, first.terms)
	second := campaign(t, shared.Client, options)
	second.awaitStandby(t)

	reconnect := proxy.Intercept(func(testcluster.Request) bool { return true }, -1, testcluster.Hang)
	if receive(t, second.terms); term.Err() == nil {
		t.Error("both lead")
	}
	reconnect()
	first.awaitStandby(t)
	second.stop()
	receive(t, first.terms)
	if got := first.logs.FilterMessage("Cannot reach the lease").Len(); got != 1 {
		t.Errorf("the outage was logged %d times", got)
	}
}

func TestTermEndsWhenAnotherHolderIsSeen(t *testing.T) {
	t.Parallel()
	options := leaseOptions(t, 2*time.Hour, time.Hour)
	leader := campaign(t, shared.Client, options)
	term := receive(t, leader.terms)
	leases := shared.Client.CoordinationV1().Leases(options.Namespace)
	_, err := leases.Patch(t.Context(), options.Name, types.MergePatchType, []byte(`{"spec":{"holderIdentity":"other"}}`), metav1.PatchOptions{})
	must(t, err)
	receive(t, term.Done())

	leader.stop()
	after, err := leases.Get(t.Context(), options.Name, metav1.GetOptions{})
	must(t, err)
	if *after.Spec.HolderIdentity != "other" {
		t.Error("it released another's lease")
	}
}

func TestForbiddenLeaseIsAnError(t *testing.T) {
	for _, verbs := range []string{"create", "get"} {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		client := account(t, allow("coordination.k8s.io", "leases", verbs)).Client
		err := lease.Campaign(ctx, client, leaseOptions(t, time.Hour, time.Minute), zap.NewNop(), nil)
		if cancel(); err == nil || !strings.Contains(err.Error(), "resources: [leases]") {
			t.Errorf("with only %s: got %v, want the rule", verbs, err)
		}
	}
}
