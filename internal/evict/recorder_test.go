package evict

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

var web = corev1.ObjectReference{Kind: "Pod", Namespace: "ns", Name: "web"}

func collectingRecorder(t *testing.T) (*Recorder, chan eventsv1.Event) {
	written := make(chan eventsv1.Event, 2*queueLength)
	return NewRecorder(serve(t, func(w http.ResponseWriter, r *http.Request) {
		var event eventsv1.Event
		if err := json.NewDecoder(r.Body).Decode(&event); err != nil || r.Method != http.MethodPost {
			t.Errorf("%s: %v", r.Method, err)
		}
		written <- event
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(event)
	}), zap.NewNop(), "reseat-0"), written
}

func flush(r *Recorder) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	r.Run(ctx)
}

func TestRepeatsAreDroppedForAnHour(t *testing.T) {
	recorder, written := collectingRecorder(t)
	start := time.Now()
	for _, c := range []struct {
		after time.Duration
		note  string
		want  int
	}{{0, "a", 1}, {59 * time.Minute, "a", 1}, {59 * time.Minute, "b", 2}, {time.Hour, "a", 3}} {
		recorder.now = func() time.Time { return start.Add(c.after) }
		recorder.Record(web, corev1.EventTypeNormal, "NotEvicted", "Held", c.note)
		if flush(recorder); len(written) != c.want {
			t.Errorf("%d Events after %q at %s, want %d", len(written), c.note, c.after, c.want)
		}
	}
}

func TestHeldPodsCannotStarveEvictions(t *testing.T) {
	recorder, written := collectingRecorder(t)
	for i := range 2 * remembered {
		recorder.Record(web, corev1.EventTypeNormal, "NotEvicted", "Held", strconv.Itoa(i))
	}
	recorder.Record(web, corev1.EventTypeNormal, "PodLifeTime", ActionDescheduled, strings.Repeat("€", 400))
	if recorder.recent.Len() > remembered {
		t.Errorf("%d Events remembered", recorder.recent.Len())
	}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() { recorder.Run(ctx); close(ended) }()
	defer func() { cancel(); <-ended }()

	for range 60 {
		if event := <-written; event.Action == ActionDescheduled {
			if event.Note != strings.Repeat("€", 341) {
				t.Errorf("the note was cut to %d bytes", len(event.Note))
			}
			return
		}
	}
	t.Error("the eviction's Event waits behind the others")
}

func TestMissingPermissionWarnsOnce(t *testing.T) {
	core, logs := observer.New(zap.InfoLevel)
	recorder := NewRecorder(serve(t, func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, apierrors.NewForbidden(eventsv1.Resource("events"), "", errors.New("no")))
	}), zap.New(core), "")
	for _, note := range []string{"a", "b", "c"} {
		recorder.Record(web, corev1.EventTypeNormal, "PodLifeTime", ActionDescheduled, note)
	}
	flush(recorder)
	if all := logs.All(); len(all) != 1 || !strings.Contains(all[0].ContextMap()["rule"].(string), "events.k8s.io") {
		t.Errorf("log: %v", all)
	}
}
