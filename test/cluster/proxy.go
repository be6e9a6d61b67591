package cluster

import (
	"bytes"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/client-go/rest"
)

// Proxy stands between one identity and the API server, to record its requests and to make them fail.
type Proxy struct {
	// Access goes through the proxy.
	Access

	server  *http.Server
	forward http.Handler
	watches watchControl

	mu       sync.Mutex
	requests []*Request
	rules    []*rule
	// link ends when the client is cut off.
	link context.Context
	cut  context.CancelFunc
}

// Request is a request that reached the proxy.
type Request struct {
	Time   time.Time
	Method string
	Path   string
	Query  url.Values
	Body   []byte
	// Status is the API server's answer. It is 0 until then, and for a request that was not forwarded.
	Status int
}

// IsWatch tells a watch from a list.
func (r Request) IsWatch() bool {
	return r.Query.Get("watch") == "true"
}

// IsEviction tells whether the request asks to evict a pod.
func (r Request) IsEviction() bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.Path, "/eviction")
}

type rule struct {
	matches func(Request) bool
	// remaining is negative for a rule that never runs out.
	remaining int
	fault     Fault
}

type requestKey struct{}

// StartProxy serves a proxy for the given identity on loopback, until Close or the cluster's Stop.
func (c *Cluster) StartProxy(identity Access) (*Proxy, error) {
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(rest.AnonymousClientConfig(c.Config))
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{}
	if p.Access, err = c.newAccess("https://"+listener.Addr().String(), identity.Config.BearerToken); err != nil {
		_ = listener.Close()
		return nil, err
	}
	p.link, p.cut = context.WithCancel(context.Background())
	quiet := log.New(io.Discard, "", 0) // broken connections are the point here
	p.forward = &httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:      transport,
		FlushInterval:  -1,
		ModifyResponse: p.observe,
		ErrorHandler:   func(http.ResponseWriter, *http.Request, error) { abort() },
		ErrorLog:       quiet,
	}
	p.server = &http.Server{Handler: http.HandlerFunc(p.serve), ErrorLog: quiet}
	go func() { _ = p.server.ServeTLS(listener, c.credentials.certFile, c.credentials.keyFile) }() // ends with Close
	c.onStop(p.Close)
	return p, nil
}

// Close ends the proxy and its connections.
func (p *Proxy) Close() {
	_ = p.server.Close()
}

// Cut breaks every open request, and every new one until Restore.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cut()
}

// Restore undoes Cut.
func (p *Proxy) Restore() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.link.Err() != nil {
		p.link, p.cut = context.WithCancel(context.Background())
	}
}

// Intercept hands the next n matching requests to the fault; all of them if n is negative. The oldest rule that
// matches wins. matches must not call the proxy.
func (p *Proxy) Intercept(matches func(Request) bool, n int, fault Fault) (remove func()) {
	r := &rule{matches: matches, remaining: n, fault: fault}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rules = append(p.rules, r)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.rules = slices.DeleteFunc(p.rules, func(other *rule) bool { return other == r })
	}
}

// Requests returns the matching requests so far, oldest first; all of them if matches is nil.
func (p *Proxy) Requests(matches func(Request) bool) []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	var requests []Request
	for _, r := range p.requests {
		if matches == nil || matches(*r) {
			requests = append(requests, *r)
		}
	}
	return requests
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		abort()
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	request := &Request{Time: time.Now(), Method: r.Method, Path: r.URL.Path, Query: r.URL.Query(), Body: body}
	link, fault := p.admit(request)
	if link.Err() != nil {
		abort()
	}
	ctx, cancel := context.WithCancel(context.WithValue(r.Context(), requestKey{}, request))
	defer cancel()
	defer context.AfterFunc(link, cancel)()
	switch r = r.WithContext(ctx); {
	case fault != nil:
		fault(w, r, p.forward)
	case p.watches.resumesExpired(*request):
		replyExpired(w)
	default:
		p.forward.ServeHTTP(w, r)
	}
}

func (p *Proxy) admit(request *Request) (context.Context, Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, request)
	for _, r := range p.rules {
		if p.link.Err() == nil && r.remaining != 0 && r.matches(*request) {
			r.remaining--
			return p.link, r.fault
		}
	}
	return p.link, nil
}

func (p *Proxy) observe(response *http.Response) error {
	ctx := response.Request.Context()
	request, ok := ctx.Value(requestKey{}).(*Request)
	if !ok {
		return nil // a fault sent a request of its own
	}
	p.mu.Lock()
	request.Status = response.StatusCode
	p.mu.Unlock()
	if request.IsWatch() && response.StatusCode == http.StatusOK {
		response.Body = p.watches.open(ctx, *request, response.Body)
	}
	return nil
}

// abort breaks the current request without an answer.
func abort() {
	panic(http.ErrAbortHandler)
}
