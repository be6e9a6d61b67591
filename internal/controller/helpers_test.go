package controller

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/ledger"
	"github.com/reseat/reseat/internal/telemetry"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const goodPolicy = `
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
- {name: p, pluginConfig: [{name: RemovePodsViolatingNodeTaints}], plugins: {deschedule: {enabled: [RemovePodsViolatingNodeTaints]}}}
`

// emptyCluster is an API server with no nodes or pods. It keeps what is written to it, such as a ledger or a lease.
type emptyCluster struct {
	// edits feeds the watch on the policy's ConfigMap.
	edits chan *corev1.ConfigMap

	mu sync.Mutex
	// objects is keyed by path.
	objects map[string][]byte
	policy  *corev1.ConfigMap
}

func policyMap(text string, paused bool) *corev1.ConfigMap {
	configMap := &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "reseat", Name: "reseat-policy", ResourceVersion: "2"},
	}
	if text != "" {
		configMap.Data = map[string]string{"policy.yaml": text}
	}
	if paused {
		configMap.Annotations = map[string]string{"reseat/paused": "true"}
	}
	return configMap
}

func (e *emptyCluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if r.URL.Query().Has("sendInitialEvents") {
		w.WriteHeader(http.StatusUnprocessableEntity) // no streaming lists
		return
	}
	if r.URL.Query().Has("watch") {
		e.watch(w, r)
		return
	}
	body, _ := io.ReadAll(r.Body)
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case r.Method == http.MethodPost:
		var object metav1.PartialObjectMetadata
		_ = json.Unmarshal(body, &object)
		e.objects[path.Join(r.URL.Path, object.Name)] = body
	case r.Method == http.MethodPut:
		e.objects[r.URL.Path] = body
	case path.Base(r.URL.Path) == "configmaps" && e.policy != nil:
		body, _ = json.Marshal(corev1.ConfigMapList{Items: []corev1.ConfigMap{*e.policy}})
	case !strings.HasPrefix(path.Base(r.URL.Path), "reseat"):
		body = emptyList(r.URL.Path)
	case e.objects[r.URL.Path] == nil:
		w.WriteHeader(http.StatusNotFound)
	default:
		body = e.objects[r.URL.Path]
	}
	_, _ = w.Write(body)
}

func emptyList(url string) []byte {
	for kind := range scheme.Scheme.AllKnownTypes() {
		plural, _ := meta.UnsafeGuessKindToResource(kind)
		if strings.HasSuffix(url, "/"+plural.Resource) && strings.Contains(url, "/"+kind.GroupVersion().String()+"/") {
			return fmt.Appendf(nil, `{"apiVersion":%q,"kind":"%sList","metadata":{"resourceVersion":"1"}}`, kind.GroupVersion(), kind.Kind)
		}
	}
	return nil
}

func (e *emptyCluster) watch(w http.ResponseWriter, r *http.Request) {
	var edits <-chan *corev1.ConfigMap
	if path.Base(r.URL.Path) == "configmaps" {
		edits = e.edits
	}
	for http.NewResponseController(w).Flush() == nil {
		select {
		case <-r.Context().Done():
			return
		case edit := <-edits:
			_ = json.NewEncoder(w).Encode(map[string]any{"type": "MODIFIED", "object": edit})
		}
	}
}

func (e *emptyCluster) setPolicy(policy *corev1.ConfigMap) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.policy = policy
}

// serve returns an empty cluster with a good policy, and the options of a controller for it.
func serve(t *testing.T) (*emptyCluster, Options) {
	api := &emptyCluster{edits: make(chan *corev1.ConfigMap), objects: map[string][]byte{}, policy: policyMap(goodPolicy, false)}
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	config := &rest.Config{Host: server.URL, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
	source := types.NamespacedName{Namespace: "reseat", Name: "reseat-policy"}
	return api, Options{Config: config, Client: kubernetes.NewForConfigOrDie(config), ConfigMap: source, Ledger: ledger.NameFor(source)}
}

type running struct {
	*Controller
	t    *testing.T
	logs *observer.ObservedLogs
	// wait returns Run's error, and stop makes it return.
	wait, stop func() error
}

func start(t *testing.T, options Options, logOptions ...zap.Option) running {
	core, logs := observer.New(zap.InfoLevel)
	options.Log, options.Metrics = zap.New(core, logOptions...), telemetry.NewMetrics("test")
	r := running{Controller: New(options), t: t, logs: logs}
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error, 1)
	go func() { result <- r.Run(ctx) }()
	r.wait = sync.OnceValue(func() error { return <-result })
	r.stop = func() error { cancel(); return r.wait() }
	t.Cleanup(func() { _ = r.stop() })
	return r
}

func (r running) until(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("still waiting for %s; the log has %v", what, r.logs.All())
		}
	}
}

func (r running) count(message string) int { return r.logs.FilterMessage(message).Len() }

// logged waits for the nth line with this message, and returns its fields.
func (r running) logged(message string, n int) map[string]any {
	r.t.Helper()
	r.until(message, func() bool { return r.count(message) >= n })
	return r.logs.FilterMessage(message).All()[n-1].ContextMap()
}
