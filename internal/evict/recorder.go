package evict

import (
	"cmp"
	"context"
	"hash/maphash"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/lru"
)

// ActionDescheduled is the action of an Event about an eviction, as it is upstream.
const ActionDescheduled = "Descheduled"

const (
	queueLength = 1024
	// repeatAfter is how long the API server keeps an Event by default.
	repeatAfter = time.Hour
	remembered  = 16384
	flushTime   = 2 * time.Second

	// The API's limits, in bytes. A name may have 253, with the suffix that the server adds.
	maxNote, maxWord, maxNamePrefix = 1024, 128, 200
)

// Recorder writes Events in the background. It only ever creates them, which upstream's role allows.
type Recorder struct {
	client   kubernetes.Interface
	log      *zap.Logger
	instance string
	now      func() time.Time
	// bulk takes what is said of pods that stay, so that it cannot crowd out the rest.
	urgent, bulk lane

	seed maphash.Seed
	// recent maps an event's hash to when it was last queued.
	recent *lru.Cache
	// denied and failing are set once that has been logged, until a write succeeds.
	denied, failing atomic.Bool
}

type lane struct {
	queue   chan datedEvent
	limiter *rate.Limiter
}

// ReasonDowntime marks the warning that goes with the eviction of a last available replica.
const ReasonDowntime = "Downtime"

type event struct {
	regarding                       corev1.ObjectReference
	eventType, reason, action, note string
}

type datedEvent struct {
	event
	at time.Time
}

// NewRecorder returns a Recorder that signs as the given instance, such as the pod's name.
func NewRecorder(client kubernetes.Interface, log *zap.Logger, instance string) *Recorder {
	return &Recorder{
		client: client, log: log, instance: cut(cmp.Or(instance, controllerName), maxWord), now: time.Now,
		urgent: lane{make(chan datedEvent, queueLength), rate.NewLimiter(50, 100)},
		bulk:   lane{make(chan datedEvent, queueLength), rate.NewLimiter(5, 25)},
		seed:   maphash.MakeSeed(), recent: lru.New(remembered),
	}
}

// Record queues an Event and never blocks. It drops a repeat within the hour, and what the queue has no room for.
func (r *Recorder) Record(regarding corev1.ObjectReference, eventType, reason, action, note string) {
	e := datedEvent{event{regarding, eventType, reason, action, note}, r.now()}
	key := maphash.Comparable(r.seed, e.event)
	if last, ok := r.recent.Get(key); ok && e.at.Sub(last.(time.Time)) < repeatAfter {
		return
	}
	queue := r.urgent.queue
	if evicted := action == ActionDescheduled && (eventType == corev1.EventTypeNormal || reason == ReasonDowntime); regarding.Kind == "Pod" && !evicted {
		queue = r.bulk.queue
	}
	r.recent.Add(key, e.at)
	select {
	case queue <- e:
	default:
		r.recent.Remove(key)
		r.log.Debug("Event dropped", zap.String("reason", reason), zap.String("regarding", regarding.Name))
	}
}

// Run writes until ctx ends, and then for up to two seconds more if any Events are left.
func (r *Recorder) Run(ctx context.Context) {
	writing, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	var lanes sync.WaitGroup
	for _, l := range []lane{r.urgent, r.bulk} {
		lanes.Go(func() {
			for writing.Err() == nil && (ctx.Err() == nil || len(l.queue) > 0) {
				select {
				case e := <-l.queue:
					_ = l.limiter.Wait(ctx) // it fails at once during the flush, which is not paced
					r.write(writing, e)
				case <-ctx.Done():
				}
			}
		})
	}
	<-ctx.Done()
	defer time.AfterFunc(flushTime, stop).Stop()
	lanes.Wait()
}

func (r *Recorder) write(ctx context.Context, e datedEvent) {
	bounded, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := r.client.EventsV1().Events(cmp.Or(e.regarding.Namespace, metav1.NamespaceDefault)).Create(bounded, &eventsv1.Event{
		ObjectMeta:          metav1.ObjectMeta{GenerateName: strings.TrimRight(cut(e.regarding.Name, maxNamePrefix), ".-") + "-"},
		EventTime:           metav1.NewMicroTime(e.at),
		ReportingController: controllerName,
		ReportingInstance:   r.instance,
		Regarding:           e.regarding,
		Type:                e.eventType,
		Reason:              cut(e.reason, maxWord),
		Action:              cut(e.action, maxWord),
		Note:                cut(e.note, maxNote),
	}, metav1.CreateOptions{})
	switch {
	case err == nil:
		r.denied.Store(false)
		r.failing.Store(false)
	case ctx.Err() != nil, apierrors.IsNotFound(err), apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		// Nobody is left to read it.
	case apierrors.IsForbidden(err):
		if !r.denied.Swap(true) {
			r.log.Warn("Missing permission", zap.String("rule", `{apiGroups: ["events.k8s.io"], resources: [events], verbs: [create]}`),
				zap.String("consequence", "no Events are written"), zap.Error(err))
		}
	default:
		r.recent.Remove(maphash.Comparable(r.seed, e.event))
		if !r.failing.Swap(true) {
			r.log.Warn("Cannot write Events", zap.Error(err))
		}
	}
}

// cut shortens text to a number of bytes, between runes.
func cut(text string, limit int) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "")
}
