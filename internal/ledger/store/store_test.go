package store

import (
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/reseat/reseat/internal/ledger"
)

var (
	ledgerName = types.NamespacedName{Namespace: "reseat", Name: "reseat-ledger"}
	forbidden  = apierrors.NewForbidden(corev1.Resource("configmaps"), ledgerName.Name, errors.New("no rule"))
	overloaded = apierrors.NewServiceUnavailable("overloaded")
)

func sample() ledger.Contents {
	return ledger.Contents{Paused: true, Policy: []byte("kind: DeschedulerPolicy\n"), Snapshot: ledger.Snapshot{Backoffs: []ledger.Backoff{{Node: "a"}}}}
}

// fixture is a Store on a fake API server. Its tests run in synctest, so their sleeps take no time.
type fixture struct {
	*Store
	t      *testing.T
	client *fake.Clientset
	logs   *observer.ObservedLogs
}

// newFixture starts with no ledger if state is empty.
func newFixture(t *testing.T, state string) fixture {
	core, logs := observer.New(zap.InfoLevel)
	f := fixture{t: t, client: fake.NewClientset(), logs: logs}
	f.Store = New(f.client, ledgerName, zap.New(core))
	if state != "" {
		if err := f.client.Tracker().Add(holding(state)); err != nil {
			t.Fatal(err)
		}
	}
	return f
}

func holding(state string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: ledgerName.Namespace, Name: ledgerName.Name}, Data: map[string]string{"ledger.json": state}}
}

// fail answers the verb with err for as long as the returned count, which each failure lowers, is above zero.
func (f fixture) fail(verb string, times int64, err error) *atomic.Int64 {
	var left atomic.Int64
	left.Store(times)
	f.client.PrependReactor(verb, "configmaps", func(clienttesting.Action) (bool, runtime.Object, error) {
		return left.Add(-1) >= 0, nil, err
	})
	return &left
}

func (f fixture) start() ledger.Contents {
	contents := f.Load(f.t.Context(), func() bool { return true })
	go f.Run(f.t.Context())
	return contents
}

func (f fixture) save(contents ledger.Contents) {
	f.Save(contents)
	synctest.Wait()
}

func (f fixture) wantStored(want ledger.Contents) {
	f.t.Helper()
	got, _, err := Read(f.t.Context(), f.client, ledgerName)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		f.t.Errorf("stored: %v (-want +got):\n%s", err, diff)
	}
}

func (f fixture) wantLogged(want ...string) {
	f.t.Helper()
	var got []string
	for _, entry := range f.logs.All() {
		got = append(got, entry.Message)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Errorf("log (-want +got):\n%s", diff)
	}
}

func TestMissingOrDamagedLedgerIsWrittenAfresh(t *testing.T) {
	for state, warning := range map[string]string{"": "Ledger not found", `{"version":1,"evic`: "Ledger not read"} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, state)
			if got := f.start(); !cmp.Equal(got, ledger.Contents{}) {
				t.Errorf("loaded %+v", got)
			}
			f.save(sample())
			f.wantStored(sample())
			f.wantLogged(warning)
		})
	}
}

func TestNewerLedgerIsNeverOverwritten(t *testing.T) {
	const newer = `{"version":2}`
	for state, log := range map[string][]string{newer: {"Ledger not read"}, `{"version":1}`: {"Ledger loaded", "Ledger not written"}} {
		synctest.Test(t, func(t *testing.T) {
			f := newFixture(t, state)
			f.start()
			if err := f.client.Tracker().Update(corev1.SchemeGroupVersion.WithResource("configmaps"), holding(newer), ledgerName.Namespace); err != nil {
				t.Fatal(err)
			}
			f.save(sample())
			time.Sleep(time.Minute)
			f.Close()
			synctest.Wait()
			for _, action := range f.client.Actions() {
				if action.GetVerb() != "get" {
					t.Errorf("asked to %s it", action.GetVerb())
				}
			}
			f.wantLogged(log...)
		})
	}
}

func TestUnwritableLedgerWarnsOnceAndCatchesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const plenty = 1000
		f := newFixture(t, `{"version":1}`)
		left := f.fail("update", plenty, forbidden)
		f.start()
		for range 59 {
			f.save(ledger.Contents{Paused: true})
			time.Sleep(time.Second)
		}
		f.save(sample())
		if attempts := plenty - left.Swap(0); attempts != 6 {
			t.Errorf("%d attempts in a minute, want one each %s", attempts, retryAfter)
		}
		time.Sleep(retryAfter)
		f.wantStored(sample())
		f.wantLogged("Ledger loaded", "Ledger not written", "Ledger written again")
		if rule := f.logs.All()[1].ContextMap()["rule"]; rule != "get, create and update on configmaps in namespace reseat" {
			t.Errorf("rule = %v", rule)
		}
	})
}

func TestCloseMakesALastAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, `{"version":1}`)
		f.fail("update", 1, overloaded)
		f.start()
		f.save(sample())
		f.Close()
		synctest.Wait()
		f.wantStored(sample())
	})
}

func TestConflictIsTriedAgainAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, `{"version":1}`)
		f.fail("update", 2, apierrors.NewConflict(corev1.Resource("configmaps"), ledgerName.Name, errors.New("changed")))
		f.start()
		f.save(sample())
		time.Sleep(time.Second)
		f.wantStored(sample())
		f.wantLogged("Ledger loaded")
	})
}

func TestLoadOutlastsOnlyFailuresThatMayPass(t *testing.T) {
	for name, test := range map[string]struct {
		failures  int64
		err       error
		reachable bool
		want      string
	}{
		"a hiccup":                 {readAttempts - 1, overloaded, true, "Ledger loaded"},
		"an outage":                {100, overloaded, false, "Ledger loaded"},
		"only the ledger fails":    {readAttempts, overloaded, true, "Ledger not read"},
		"no right, so no patience": {1, forbidden, false, "Ledger not read"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t, `{"version":1,"paused":true}`)
				f.fail("get", test.failures, test.err)
				if got := f.Load(t.Context(), func() bool { return test.reachable }); got.Paused != (test.want == "Ledger loaded") {
					t.Errorf("loaded %+v", got)
				}
				f.wantLogged(test.want)
			})
		})
	}
}
