package watch

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/reseat/reseat/internal/cluster"
	"github.com/reseat/reseat/internal/expression"
)

const patience = 20 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type object = map[string]any

// apiServer lists in pages and watches, for every kind in resources.
type apiServer struct {
	client kubernetes.Interface

	mu    sync.Mutex
	names map[string][]string
	// refuse gives a status code for a request, or 0 to serve it.
	refuse func(request) int
	// spoil, if set, answers each request for a large page of pods.
	spoil func(http.ResponseWriter)
	// noStreaming answers a request for a streaming list. Where it is nil, the server has them.
	noStreaming func(http.ResponseWriter)
	// serves says which resources of resource.k8s.io the server has.
	serves   func(version, resource string) bool
	requests []request
	// watches takes events for each resource's open watch. Nil ends it.
	watches map[string]chan object
}

type request struct {
	resource, token         string
	watch, cached, streamed bool
}

func newAPIServer(t *testing.T) *apiServer {
	s := &apiServer{names: map[string][]string{}, watches: map[string]chan object{}}
	s.noStreaming = answerWith(http.StatusServiceUnavailable, status(http.StatusServiceUnavailable))
	s.serves = func(version, _ string) bool { return version == "v1" }
	for _, r := range resources {
		s.watches[r.name()] = make(chan object)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if path.Dir(r.URL.Path) == "/apis/resource.k8s.io" {
			s.serveDiscovery(w, path.Base(r.URL.Path))
			return
		}
		if query.Has("sendInitialEvents") && s.noStreaming != nil {
			w.Header().Set("Content-Type", "application/json")
			s.noStreaming(w)
			return
		}
		if !query.Has("watch") && !query.Has("limit") {
			t.Errorf("%s could return a whole list", r.URL)
		}
		if s.spoil != nil && path.Base(r.URL.Path) == "pods" && query.Get("limit") == strconv.Itoa(pageSize) {
			s.spoil(w)
			return
		}
		s.serve(w, r)
	}))
	t.Cleanup(server.Close)
	s.client = kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1})
	return s
}

func (s *apiServer) serve(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	asked := request{path.Base(r.URL.Path), query.Get("continue"), query.Has("watch"), !query.Has("watch") && query.Has("resourceVersion"), query.Has("sendInitialEvents")}
	s.mu.Lock()
	s.requests = append(s.requests, asked)
	names, code := s.names[asked.resource], 0
	if s.refuse != nil {
		code = s.refuse(asked)
	}
	s.mu.Unlock()
	item := item
	if version, ok := strings.CutPrefix(path.Dir(r.URL.Path), "/apis/resource.k8s.io/"); ok {
		all := slices.Concat(taintRules, allocationResources, []resource{deviceClasses})
		i := slices.IndexFunc(all, func(r resource) bool { return r.api.Version == version && r.name() == asked.resource })
		item = func(_, name string) object { return deviceItem(all[i], name) }
		if code == 0 && !s.serves(version, asked.resource) {
			code = http.StatusNotFound
		}
	}

	w.Header().Set("Content-Type", "application/json")
	out := json.NewEncoder(w)
	if code != 0 {
		w.WriteHeader(code)
		_ = out.Encode(status(code))
		return
	}
	if !asked.watch {
		from, _ := strconv.Atoi(asked.token)
		to, position := min(from+smallPage, len(names)), object{"resourceVersion": "7"}
		if to < len(names) {
			position["continue"] = strconv.Itoa(to)
		}
		var items []object
		for _, name := range names[from:to] {
			items = append(items, item(asked.resource, name))
		}
		list := item(asked.resource, "")
		list["kind"], list["metadata"], list["items"] = fmt.Sprint(list["kind"], "List"), position, items
		_ = out.Encode(list)
		return
	}
	if asked.streamed {
		for _, name := range names {
			_ = out.Encode(object{"type": "ADDED", "object": item(asked.resource, name)})
		}
		end := item(asked.resource, "")
		end["metadata"].(object)["annotations"] = object{metav1.InitialEventsAnnotationKey: "true"}
		_ = out.Encode(object{"type": "BOOKMARK", "object": end})
	}
	for {
		w.(http.Flusher).Flush()
		select {
		case event := <-s.watches[asked.resource]:
			if event == nil {
				return
			}
			_ = out.Encode(event)
		case <-r.Context().Done():
			return
		}
	}
}

func answerWith(code int, body object) func(http.ResponseWriter) {
	return func(w http.ResponseWriter) {
		w.WriteHeader(code)
		_ = json.NewEncoder(w).Encode(body)
	}
}

func status(code int) object {
	return object{"apiVersion": "v1", "kind": "Status", "status": metav1.StatusFailure, "code": code, "message": http.StatusText(code)}
}

func namespaced(r resource) bool {
	return !slices.Contains([]string{"nodes", "namespaces", "persistentvolumes", "storageclasses", "csinodes", "priorityclasses"}, r.name())
}

// eachServer runs a test against a server that streams lists, and one that does not.
func eachServer(t *testing.T, test func(*testing.T, *apiServer)) {
	t.Run("paged", func(t *testing.T) { test(t, newAPIServer(t)) })
	t.Run("streamed", func(t *testing.T) {
		s := newAPIServer(t)
		s.noStreaming = nil
		test(t, s)
	})
}

func item(resourceName, name string) object {
	if resourceName == "rollouts" {
		return object{"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "metadata": object{"namespace": "ns", "name": name, "resourceVersion": "8"}}
	}
	r := resources[slices.IndexFunc(resources, func(r resource) bool { return r.name() == resourceName })]
	meta := object{"name": name, "resourceVersion": "8"}
	if namespaced(r) {
		meta["namespace"] = "ns"
	}
	if name == "claims" || strings.HasPrefix(name, "requests-") {
		return object{"apiVersion": "v1", "kind": r.kind, "metadata": meta, "spec": deviceUser(name)}
	}
	return object{"apiVersion": path.Join(r.group(), "v1"), "kind": r.kind, "metadata": meta}
}

func (s *apiServer) hold(resource string, names ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.names[resource] = names
}

func (s *apiServer) setRefusal(refuse func(request) int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refuse = refuse
}

func forbid(resource string) func(request) int {
	return func(r request) int {
		if r.resource == resource {
			return http.StatusForbidden
		}
		return 0
	}
}

func (s *apiServer) count(want request) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.requests {
		if r == want {
			n++
		}
	}
	return n
}

func (s *apiServer) push(t *testing.T, resource string, event object) {
	t.Helper()
	select {
	case s.watches[resource] <- event:
	case <-time.After(patience):
		t.Fatalf("nothing watches %s", resource)
	}
}

// follower applies messages to a model, as the engine does.
type follower struct {
	model    *cluster.Cluster
	logs     *observer.ObservedLogs
	messages chan Message
	ended    chan error
	syncs    []Sync
	// expressions is nil unless the test began with some.
	expressions chan expression.Set
}

func quickTiming() timing {
	waits := defaultTiming()
	waits.retry.Duration, waits.retry.Cap = time.Millisecond, 10*time.Millisecond
	waits.backlog, waits.denial, waits.recheck = 50*time.Millisecond, 50*time.Millisecond, 10*time.Millisecond
	return waits
}

func startFollower(t *testing.T, s *apiServer, waits timing, first ...expression.Set) *follower {
	core, logs := observer.New(zap.InfoLevel)
	f := &follower{model: cluster.New(), logs: logs, messages: make(chan Message), ended: make(chan error, 1)}
	for _, set := range first {
		f.expressions = make(chan expression.Set, 1)
		f.expressions <- set
	}
	background(t, func(ctx context.Context) {
		f.ended <- follow(ctx, s.client, zap.New(core), f.expressions, f.messages, waits)
	})
	return f
}

// background runs a function until the test ends, and waits for it.
func background(t *testing.T, run func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() { run(t.Context()) })
	t.Cleanup(running.Wait)
}

func (f *follower) until(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.After(patience); !done(); {
		select {
		case message := <-f.messages:
			for _, update := range message.Updates {
				f.model.Apply(update, message.At)
			}
			if message.Sync != SyncUnchanged {
				f.syncs = append(f.syncs, message.Sync)
			}
		case <-time.After(5 * time.Millisecond): // the condition may be about the log or the server
		case <-deadline:
			t.Fatalf("never saw %s; syncs %v, log %v", what, f.syncs, f.logs.All())
		}
	}
}

func (f *follower) untilSyncs(t *testing.T, want ...Sync) {
	t.Helper()
	f.until(t, fmt.Sprintf("syncs %d", want), func() bool { return slices.Equal(f.syncs, want) })
}

func podCount(model *cluster.Cluster) int { return len(slices.Collect(model.Pods())) }

func numbered(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = "p" + strconv.Itoa(i)
	}
	return names
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		t.Fatal("nothing arrived")
		panic("unreachable")
	}
}
