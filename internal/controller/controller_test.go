package controller

import (
	"errors"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reseat/reseat/internal/lease"
	"github.com/reseat/reseat/internal/ledger/store"
)

// TestMain fails if any test's shutdown leaves a goroutine. This one starts the most.
func TestShutdownWritesTheLedgerAndReleasesTheLease(t *testing.T) {
	_, options := serve(t)
	options.Lease = &lease.Options{Namespace: "reseat", Name: "reseat", Duration: time.Hour, RenewDeadline: time.Minute, RetryPeriod: time.Second}
	r := start(t, options)
	r.logged("Evaluated", 1)
	if err := errors.Join(r.Ready(), r.Healthy(), r.stop()); err != nil {
		t.Fatal(err)
	}
	if stored, _, err := store.Read(t.Context(), options.Client, options.Ledger); err != nil || string(stored.Policy) != goodPolicy {
		t.Errorf("the ledger has the policy %q: %v", stored.Policy, err)
	}
	held, err := options.Client.CoordinationV1().Leases("reseat").Get(t.Context(), "reseat", metav1.GetOptions{})
	if err != nil || (held.Spec.HolderIdentity != nil && *held.Spec.HolderIdentity != "") {
		t.Errorf("the lease is %v: %v", held, err)
	}
}

func TestHealthFailsOnlyWhileTheLoopIsStuck(t *testing.T) {
	_, options := serve(t)
	// The loop sticks as it does when nothing reads its standard error.
	release := make(chan struct{})
	r := start(t, options, zap.Hooks(func(entry zapcore.Entry) error {
		if entry.Message == "Caches synced" {
			<-release
		}
		return nil
	}))
	r.logged("Caches synced", 1)
	later := time.Now().Add(stuckAfter + time.Second)
	if err := r.Healthy(); err != nil {
		t.Errorf("a turn that has just begun: %v", err)
	}
	if r.healthyAt(later) == nil {
		t.Error("a stuck loop is healthy")
	}
	close(release)
	r.until("an idle loop to stay healthy", func() bool { return r.healthyAt(later.Add(time.Hour)) == nil })
}

func TestBadPolicyAtStart(t *testing.T) {
	for name, bad := range map[string]*corev1.ConfigMap{"broken": policyMap("profiles: 7", true), "deleted": nil} {
		t.Run(name, func(t *testing.T) {
			api, options := serve(t)
			api.setPolicy(bad)
			if err := start(t, options).wait(); err == nil || !strings.Contains(err.Error(), "reseat/reseat-policy") {
				t.Errorf("with no ledger: %v", err)
			}

			api.setPolicy(policyMap(goodPolicy, true))
			first := start(t, options)
			first.logged("Evaluated", 1)
			if err := first.stop(); err != nil {
				t.Fatal(err)
			}
			api.setPolicy(bad)
			second := start(t, options)
			if kept, want := second.logged("Policy rejected", 1)["keeping"], first.logged("Policy loaded", 1)["hash"]; kept != want {
				t.Errorf("keeps policy %v, want %v", kept, want)
			}
			if second.count("Paused") != 1 {
				t.Error("the restart lifted the pause")
			}

			options.Once = true
			if start(t, options).wait() == nil {
				t.Error("a single run fell back on the ledger, so its Job would not fail")
			}
		})
	}
}

func TestPauseCountsWhateverStateThePolicyIsIn(t *testing.T) {
	api, options := serve(t)
	r := start(t, options)
	r.logged("Evaluated", 1)
	api.edits <- policyMap("", true)
	r.logged("Policy rejected", 1)
	if r.count("Paused") != 1 {
		t.Error("a ConfigMap without the policy's key did not pause")
	}
	mistyped := policyMap(goodPolicy, false)
	mistyped.Labels = map[string]string{"reseat/paused": "flase"}
	api.edits <- mistyped
	const want = `the policy ConfigMap is labelled reseat/paused: "flase", which is neither a clear yes nor a clear no`
	if got := r.logged("Paused", 2)["reason"]; got != want || r.count("Resumed") > 0 {
		t.Errorf("a mistyped resume gave the reason %q and %d resumptions", got, r.count("Resumed"))
	}
	api.edits <- policyMap(goodPolicy, false)
	r.logged("Resumed", 1)
	r.logged("Policy loaded", 2)
}

func TestDryRunWritesNothing(t *testing.T) {
	api, options := serve(t)
	options.DryRun, options.Once = true, true
	r := start(t, options)
	if err := r.wait(); err != nil || r.count("Evaluated") != 1 {
		t.Errorf("ended with %v after %v", err, r.logs.All())
	}
	for path := range api.objects {
		t.Errorf("wrote %s", path)
	}
}

func TestSingleRunGivesUpOnCachesThatDoNotSync(t *testing.T) {
	c, run, now := &Controller{}, singleRun{}, time.Now()
	for i, step := range []struct {
		after         time.Duration
		synced, fails bool
	}{
		{0, false, false},
		{patience - time.Second, false, false},
		{0, true, false},
		{time.Hour, false, false}, // the wait as a standby does not count
		{patience, false, true},
	} {
		now = now.Add(step.after)
		c.synced.Store(step.synced)
		if end, err := run.end(c, now); (err != nil) != step.fails || end.IsZero() != step.synced {
			t.Errorf("step %d: ends at %v with %v", i, end, err)
		}
	}
}
