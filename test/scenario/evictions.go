package scenario

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reseat/reseat/test/cluster"
)

// PodOf names the pod of an eviction request.
func PodOf(eviction cluster.Request) string {
	return Namespace + "/" + path.Base(path.Dir(eviction.Path))
}

func diffPods(want, got []string) string {
	return cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty())
}

// Requested returns the pods whose eviction this process asked for, in order, whatever the answer.
func (r *Reseat) Requested() []string {
	var pods []string
	for _, request := range r.Proxy.Requests(cluster.Request.IsEviction) {
		pods = append(pods, PodOf(request))
	}
	return pods
}

// WantEvicted checks that this process asked for exactly these pods, once each.
func (r *Reseat) WantEvicted(pods ...string) {
	r.s.T.Helper()
	if diff := diffPods(pods, r.Requested()); diff != "" {
		r.s.T.Errorf("eviction requests (-want +got):\n%s", diff)
	}
}

// WantEvictedAmong is WantEvicted for replicas that are alike, of which any n may go.
func (r *Reseat) WantEvictedAmong(n int, pods []string) {
	r.s.T.Helper()
	got := r.Requested()
	if len(got) != n || slices.ContainsFunc(got, func(pod string) bool { return !slices.Contains(pods, pod) }) {
		r.s.T.Errorf("got eviction requests for %q, want %d of %q", got, n, pods)
	}
}

// HoldNextEviction keeps a request from the API server until release. arrived waits for that request.
func (r *Reseat) HoldNextEviction() (arrived, release func()) {
	came, released := make(chan struct{}), make(chan struct{})
	r.Proxy.Intercept(cluster.Request.IsEviction, 1, func(w http.ResponseWriter, request *http.Request, forward http.Handler) {
		close(came)
		select {
		case <-released:
			forward.ServeHTTP(w, request)
		case <-r.s.Ctx.Done():
		}
	})
	return func() {
		r.s.T.Helper()
		select {
		case <-came:
		case <-r.s.Ctx.Done():
			r.s.T.Fatal("no eviction was requested")
		}
	}, func() { close(released) }
}

// evicted returns the pods whose eviction the API server accepted, from any process. A repeat shows twice.
func (s *Test) evicted() []string {
	var pods []string
	for _, proxy := range s.proxies {
		for _, request := range proxy.Requests(cluster.Request.IsEviction) {
			if request.Status == http.StatusCreated {
				pods = append(pods, PodOf(request))
			}
		}
	}
	return pods
}

// AwaitEvictions waits until the API server has accepted n evictions.
func (s *Test) AwaitEvictions(n int) {
	s.T.Helper()
	s.Until(func() error {
		if got := s.evicted(); len(got) < n {
			return fmt.Errorf("evicted %v, want %d pods", got, n)
		}
		return nil
	})
}

// WantEvicted checks that the API server accepted the eviction of exactly these pods, whatever Reseat believes.
func (s *Test) WantEvicted(pods ...[]string) {
	s.T.Helper()
	if diff := diffPods(slices.Concat(pods...), s.evicted()); diff != "" {
		s.T.Fatalf("evicted pods (-want +got):\n%s", diff)
	}
}

// WantEvictedAmong checks that it accepted exactly n evictions, each of another of these pods.
func (s *Test) WantEvictedAmong(n int, pods []string) {
	s.T.Helper()
	got := s.evicted()
	allowed := slices.DeleteFunc(slices.Clone(pods), func(pod string) bool { return !slices.Contains(got, pod) })
	if len(got) != n || len(allowed) != n {
		s.T.Fatalf("evicted %v, want %d of %v", got, n, pods)
	}
}
