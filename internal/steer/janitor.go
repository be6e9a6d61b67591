package steer

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"go.uber.org/zap"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/evict"
)

const (
	// gateLasts is the longest that a gate waits for its move, and the time between tries at lifting it.
	gateLasts = 5 * time.Second
	// settling is how long after the webhook's answer a pod is taken to exist.
	settling = 500 * time.Millisecond
)

// Janitor lifts the gates that no move has lifted. It has a goroutine of its own, and asks the API
// server for the pods, so that it also works while the rest of the process is stuck.
type Janitor struct {
	client kubernetes.Interface
	log    *zap.Logger
	clock  clock.Clock
	wake   chan struct{}

	mu sync.Mutex
	// due holds when to look at each namespace, and lastGated when the webhook last gated a pod.
	due       map[string]time.Time
	lastGated time.Time
	// firstSeen holds the gated pods that a look has found too young, by namespace.
	firstSeen map[string]map[types.UID]time.Time
	failing   bool
}

// NewJanitor returns a Janitor that does nothing until Run.
func NewJanitor(client kubernetes.Interface, log *zap.Logger, clock clock.Clock) *Janitor {
	return &Janitor{client: client, log: log, clock: clock, wake: make(chan struct{}, 1), due: map[string]time.Time{}, firstSeen: map[string]map[types.UID]time.Time{}}
}

// Notice hears of a pod that the model has for the first time. A gate that is old already is lifted at once.
func (j *Janitor) Notice(pod *cluster.Pod) {
	if pod.Marks.Has(cluster.MarkSteerGate) && !pod.Terminating {
		j.lookAt(pod.Namespace, expiry(pod.Created.Time(), j.clock.Now()))
	}
}

// expiry allows for an API server whose clock is ahead.
func expiry(created, firstSeen time.Time) time.Time {
	if firstSeen.Before(created) {
		created = firstSeen
	}
	return created.Add(gateLasts)
}

func (j *Janitor) gated(namespace string) {
	j.mu.Lock()
	j.lastGated = j.clock.Now()
	j.mu.Unlock()
	j.lookAt(namespace, j.clock.Now().Add(gateLasts))
}

func (j *Janitor) lookAt(namespace string, at time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if earlier, ok := j.due[namespace]; !ok || at.Before(earlier) {
		j.due[namespace] = at
	}
	select {
	case j.wake <- struct{}{}:
	default:
	}
}

// Run works until ctx ends.
func (j *Janitor) Run(ctx context.Context) {
	for ctx.Err() == nil {
		namespace, at := j.next()
		if wait := at.Sub(j.clock.Now()); namespace == "" || wait > 0 {
			j.sleep(ctx, namespace != "", wait)
			continue
		}
		j.sweep(ctx, namespace, false)
	}
}

func (j *Janitor) next() (namespace string, at time.Time) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for name, due := range j.due {
		if namespace == "" || due.Before(at) {
			namespace, at = name, due
		}
	}
	return namespace, at
}

func (j *Janitor) sleep(ctx context.Context, timed bool, wait time.Duration) {
	var expired <-chan time.Time
	if timed {
		timer := j.clock.NewTimer(wait)
		defer timer.Stop()
		expired = timer.C()
	}
	select {
	case <-ctx.Done():
	case <-j.wake:
	case <-expired:
	}
}

// LiftAll lifts every gate that it knows of, whatever its age. Call it once Run has returned and the webhook is closed.
func (j *Janitor) LiftAll(ctx context.Context) {
	j.mu.Lock()
	due, wait := maps.Clone(j.due), j.lastGated.Add(settling).Sub(j.clock.Now())
	j.mu.Unlock()
	if wait > 0 {
		j.clock.Sleep(wait)
	}
	for namespace := range due {
		j.sweep(ctx, namespace, true)
	}
}

// sweep lifts a namespace's gates that are old enough, and comes back for the rest.
func (j *Janitor) sweep(ctx context.Context, namespace string, all bool) {
	j.mu.Lock()
	delete(j.due, namespace)
	lastGated := j.lastGated
	j.mu.Unlock()
	bounded, cancel := context.WithTimeout(ctx, gateLasts)
	defer cancel()
	now, young := j.clock.Now(), map[types.UID]time.Time{}
	if now.Sub(lastGated) < settling { // that pod may not be in this list yet
		j.lookAt(namespace, lastGated.Add(gateLasts))
	}
	pods, err := j.client.CoreV1().Pods(namespace).List(bounded, metav1.ListOptions{FieldSelector: "spec.nodeName="})
	for i := 0; pods != nil && i < len(pods.Items); i++ {
		pod := &pods.Items[i]
		if !evict.Gated(pod) || pod.DeletionTimestamp != nil {
			continue
		}
		seen, known := j.firstSeen[namespace][pod.UID]
		if !known {
			seen = now
		}
		if at := expiry(pod.CreationTimestamp.Time, seen); at.After(now) && !all {
			young[pod.UID] = seen
			j.lookAt(namespace, at)
			continue
		}
		name := types.NamespacedName{Namespace: namespace, Name: pod.Name}
		failure := evict.LiftGate(bounded, j.client, name, pod.UID)
		if err = errors.Join(err, failure); failure == nil {
			j.log.Info("Gate lifted", zap.String("pod", name.String()))
		}
	}
	if j.firstSeen[namespace] = young; len(young) == 0 {
		delete(j.firstSeen, namespace)
	}
	if err != nil {
		j.lookAt(namespace, now.Add(gateLasts))
	}
	if err != nil && !j.failing && ctx.Err() == nil {
		j.log.Error("Cannot lift gates", zap.String("namespace", namespace), zap.Error(err))
	}
	j.failing = err != nil
}
