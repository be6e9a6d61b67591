package podmove

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"

	"github.com/reseat/reseat/internal/decision"
	"github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/trim"
)

// writerEnv runs a Writer against a server that holds each write until the test takes it.
type writerEnv struct {
	*Writer
	clock  *clocktesting.FakeClock
	writes chan string
}

func startWriter(t *testing.T, existing ...*PodMove) *writerEnv {
	t.Helper()
	e := &writerEnv{clock: clocktesting.NewFakeClock(noon), writes: make(chan string)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		body, _ := io.ReadAll(r.Body)
		switch query := r.URL.Query(); {
		case query.Has("sendInitialEvents"):
			w.WriteHeader(http.StatusBadRequest)
		case query.Has("watch"):
			<-r.Context().Done()
		case r.Method == http.MethodGet:
			_ = json.NewEncoder(w).Encode(ListOf(existing))
		default:
			select {
			case e.writes <- fmt.Sprintf("%s %s %s", r.Method, path.Base(r.URL.Path), body):
			case <-r.Context().Done():
			}
			_ = json.NewEncoder(w).Encode((&PodMove{}).Typed())
		}
	}))
	client, err := NewClient(&rest.Config{Host: server.URL, QPS: -1})
	if err != nil {
		t.Fatal(err)
	}
	e.Writer = NewWriter(client, zap.NewNop(), e.clock)
	e.SetHistory(policy.History{Keep: time.Hour, Max: 10})
	ctx, cancel := context.WithCancel(t.Context())
	changes, stopped := make(chan decision.PodMoveChange), make(chan struct{})
	go func() { defer close(stopped); e.Run(ctx, changes) }()
	t.Cleanup(func() { cancel(); <-stopped; server.Close() })
	for change := range changes {
		if change.Listed {
			break
		}
	}
	return e
}

func (e *writerEnv) want(t *testing.T, words ...string) {
	t.Helper()
	got := <-e.writes
	for _, word := range words {
		if !strings.Contains(got, word) {
			t.Fatalf("%q is not in the write %s", word, got)
		}
	}
}

func progressOf(name string, strategy decision.Strategy, phase decision.Phase) decision.Progress {
	c := decision.Case{Proposal: decision.Proposal{Pod: trim.Pod(fixture.Pod("web-0", "a"))}, Strategy: strategy}
	return decision.Progress{Case: c, Object: types.NamespacedName{Namespace: fixture.Namespace, Name: name}, Phase: phase, At: noon}
}

func TestRecordingDoesNotWaitForTheAPIServer(t *testing.T) {
	e := startWriter(t)
	for i := range 2 * maxUnwritten {
		e.Record(progressOf(fmt.Sprint("move-", i), decision.Strategy{Name: "S"}, decision.PhaseSucceeded))
	}
	e.mu.Lock()
	kept := len(e.unwritten)
	e.mu.Unlock()
	if kept != maxUnwritten {
		t.Errorf("%d wait to be written, want %d", kept, maxUnwritten)
	}
	e.want(t, "POST podmoves", `"origin":"Controller"`, `"reseat/node":"a"`)
}

func TestARequestIsNeverCreated(t *testing.T) {
	e := startWriter(t)
	e.Record(progressOf("deleted", decision.RequestedMove, decision.PhasePending))
	e.want(t, "PATCH status", `"phase":"Pending"`, `"message":null`)
}

func TestATimerPrunes(t *testing.T) {
	ended := func(name string, age time.Duration) *PodMove {
		meta := metav1.ObjectMeta{Namespace: fixture.Namespace, Name: name, UID: types.UID(name)}
		return &PodMove{ObjectMeta: meta, Status: Status{Phase: decision.PhaseSucceeded, FinishedAt: metav1.NewTime(noon.Add(-age))}}
	}
	e := startWriter(t, ended("young", time.Minute))
	// The timer is set on another goroutine, so time passes until it has fired.
	for {
		select {
		case got := <-e.writes:
			if early := e.clock.Since(noon) < 59*time.Minute; early || !strings.Contains(got, `DELETE young`) || !strings.Contains(got, `"uid":"young"`) {
				t.Errorf("after %s, got %s", e.clock.Since(noon), got)
			}
			return
		case <-time.After(time.Millisecond):
			e.clock.Step(time.Minute)
		}
	}
}
