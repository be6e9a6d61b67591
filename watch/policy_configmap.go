package watch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	apiwatch "k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"github.com/reseat/reseat/internal/policysource"
)

const policyKey = "policy.yaml"

// PolicyConfigMap sends the ConfigMap's first state, whatever it is, and then each change, until ctx ends.
// A later outage of the API server is no change.
func PolicyConfigMap(ctx context.Context, client kubernetes.Interface, namespace, name string, out chan<- PolicyText) {
	source := &configMapSource{ctx: ctx, client: client, namespace: namespace, name: name, changes: policysource.NewChanges(out)}
	source.run(defaultTiming())
}

// configMapSource follows one ConfigMap with one informer after another.
type configMapSource struct {
	// ctx is held because event handlers take none.
	ctx             context.Context
	client          kubernetes.Interface
	namespace, name string

	// mu guards the rest while an informer runs.
	mu      sync.Mutex
	changes *policysource.Changes
	// latest is nil while there is no such ConfigMap.
	latest *corev1.ConfigMap
	// watched holds a list back until it can be followed, or a role with only list would yield the text and an error in turns.
	watched bool
	denial  denial
}

func (s *configMapSource) run(waits timing) {
	handler := cache.ResourceEventHandlerFuncs{
		AddFunc:    func(item any) { s.update(item.(*corev1.ConfigMap)) },
		UpdateFunc: func(_, item any) { s.update(item.(*corev1.ConfigMap)) },
		DeleteFunc: func(any) { s.update(nil) },
	}
	for delay := waits.retry.DelayWithReset(clock.RealClock{}, time.Minute); s.ctx.Err() == nil; pause(s.ctx, delay()) {
		s.latest, s.watched = nil, false
		err := (&informer{example: &corev1.ConfigMap{}, list: s.list, watch: s.watch, handler: handler, listener: s, waits: waits}).run(s.ctx)
		if s.denial.confirmed(err, waits.denial) {
			s.offer(PolicyText{Err: fmt.Errorf("cannot read ConfigMap %s/%s without the RBAC rule %s in its namespace: %w",
				s.namespace, s.name, rule("", "configmaps", watchVerbs), apiCause(err))})
		} else if !errors.Is(err, errRelist) {
			s.failed(err)
		}
	}
}

func (s *configMapSource) selector() string {
	return fields.OneTermEqualSelector("metadata.name", s.name).String()
}

// list names no resourceVersion, so that a lagging server cannot bring an older policy back.
func (s *configMapSource) list(ctx context.Context, _ bool) (runtime.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	return s.client.CoreV1().ConfigMaps(s.namespace).List(ctx, metav1.ListOptions{FieldSelector: s.selector()})
}

func (s *configMapSource) watch(ctx context.Context, options metav1.ListOptions) (apiwatch.Interface, error) {
	options.FieldSelector = s.selector()
	return watchOnce(ctx, s.client.CoreV1().RESTClient().Get().Namespace(s.namespace).Resource("configmaps"), newItemDecoder(&corev1.ConfigMap{}), options)
}

func (s *configMapSource) update(configMap *corev1.ConfigMap) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest = configMap; s.watched {
		s.publish()
	}
}

// watching implements listener.
func (s *configMapSource) watching() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.watched = true
	s.denial.doubt()
	s.publish()
}

// watchEnded implements listener.
func (*configMapSource) watchEnded(bool) {}

// failed implements listener.
func (s *configMapSource) failed(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if apierrors.IsForbidden(err) {
		return
	}
	s.denial.doubt()
	if s.changes.Last() == nil {
		s.offer(PolicyText{Err: fmt.Errorf("reading ConfigMap %s/%s: %w", s.namespace, s.name, apiCause(err))})
	}
}

func (s *configMapSource) publish() {
	if s.latest == nil {
		s.offer(PolicyText{Missing: true})
		return
	}
	why := policysource.WhyPaused(s.latest)
	state := PolicyText{Paused: why != "", PauseReason: why, Object: s.reference()}
	state.Object.UID = s.latest.UID
	if text, ok := s.latest.Data[policyKey]; ok {
		state.Text = []byte(text)
	} else if state.Text, ok = s.latest.BinaryData[policyKey]; !ok {
		state.Err = fmt.Errorf("ConfigMap %s/%s has no key %s, only %q",
			s.namespace, s.name, policyKey, slices.Sorted(maps.Keys(s.latest.Data)))
	}
	s.changes.Offer(s.ctx, state)
}

// offer sends a state in which the ConfigMap cannot be seen. Losing sight of a pause must not lift it.
func (s *configMapSource) offer(state PolicyText) {
	state.Object = s.reference()
	if last := s.changes.Last(); last != nil {
		state.Paused, state.PauseReason, state.Object = last.Paused, last.PauseReason, last.Object
	}
	s.changes.Offer(s.ctx, state)
}

func (s *configMapSource) reference() *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: s.namespace, Name: s.name}
}
