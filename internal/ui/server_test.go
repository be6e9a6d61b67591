package ui

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	f "github.com/reseat/reseat/internal/fixture"
	"github.com/reseat/reseat/internal/policy"
	"github.com/reseat/reseat/internal/report"
)

// changing is a cluster whose web pod is on the node that the test names.
type changing struct {
	node      string
	changed   chan struct{}
	snapshots int
}

func serve(t *testing.T) (http.Handler, *changing) {
	t.Helper()
	c := &changing{node: "a", changed: make(chan struct{})}
	s, err := NewServer(t.Context(), Source{
		Snapshot: func(context.Context) *report.Input {
			c.snapshots++
			return &report.Input{Cluster: f.Cluster(f.Nodes("a b"), f.App("web", c.node)), Policy: &policy.Policy{}, Now: f.Now()}
		},
		State: func() (<-chan struct{}, bool) { return c.changed, true },
	}, "")
	if err != nil {
		t.Fatal(err)
	}
	return s.Handler(), c
}

func request(handler http.Handler, method, url string, site string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, url, nil)
	r.Header.Set("Sec-Fetch-Site", site)
	handler.ServeHTTP(w, r)
	return w
}

func TestWhoMayAsk(t *testing.T) {
	handler, _ := serve(t)
	for _, test := range []struct {
		method, url, site string
		want              int
	}{
		{"GET", "http://127.0.0.1:7328/api/picture", "same-origin", 200},
		{"GET", "http://localhost:9/api/picture", "", 200},
		{"GET", "http://[::1]:9/", "cross-site", 200}, // a link from a ticket
		{"GET", "http://example.com:7328/", "same-origin", 403},
		{"GET", "http://localhost.example.com/api/picture", "same-origin", 403},
		{"GET", "http://localhost/api/picture", "cross-site", 403},
		{"GET", "http://localhost/api/events", "same-site", 403},
		{"POST", "http://localhost/api/picture", "same-origin", 405},
		{"GET", "http://localhost/page/main.js", "same-origin", 404},
		{"GET", "http://localhost/api/picture?fail=c", "same-origin", 400},
		{"GET", "http://localhost/api/explain?subject=web", "same-origin", 400},
	} {
		w := request(handler, test.method, test.url, test.site)
		policy := w.Header().Get("Content-Security-Policy")
		if w.Code != test.want || !strings.HasPrefix(policy, "default-src 'none';") || strings.Contains(policy, "unsafe") {
			t.Errorf("%+v: got %d with the policy %q", test, w.Code, policy)
		}
	}
}

func TestAnExplanationIsOfThePictureThatWasDrawn(t *testing.T) {
	handler, c := serve(t)
	get := func(path, want string, snapshots int) {
		t.Helper()
		if body := request(handler, "GET", "http://localhost/api/"+path, "").Body.String(); !strings.Contains(body, want) || c.snapshots != snapshots {
			t.Errorf("%s: want %q after %d snapshots, got after %d:\n%s", path, want, snapshots, c.snapshots, body)
		}
	}
	get("picture", `"from":0`, 1)
	close(c.changed)
	c.node, c.changed = "b", make(chan struct{})
	get("explain?subject=pod/default/web-0", "on a (Deployment/web)", 1)
	get("picture", `"from":1`, 2)
	get("explain?subject=pod/default/web-0", "on b (Deployment/web)", 2)
	get("explain?subject=pod/default/web-0&drain=b", "Kubernetes stops it on node b", 3)
	get("picture", `"from":1`, 3)
}

func TestQuestionsAtOnce(t *testing.T) {
	handler, _ := serve(t)
	var asking sync.WaitGroup
	for _, query := range []string{"", "drain=a", "fail=a", "add=1:a", "drain=b"} {
		for _, path := range []string{"picture?", "explain?subject=node/a&", "explain?subject=pod/default/web-0&"} {
			asking.Go(func() {
				if w := request(handler, "GET", "http://localhost/api/"+path+query, ""); w.Code != http.StatusOK {
					t.Errorf("%s%s: %s", path, query, w.Body)
				}
			})
		}
	}
	asking.Wait()
}
