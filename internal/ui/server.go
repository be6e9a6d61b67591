package ui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/reseat/reseat/internal/whatif"
)

// eventPause is the least time between two events, since a busy cluster changes hundreds of times a second.
const eventPause = 250 * time.Millisecond

// Listen refuses any address but a loopback one: the page shows the cluster with its user's rights, and asks for no password.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("%q is not HOST:PORT, such as 127.0.0.1:8080", address)
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if !loopback(host) {
		return nil, fmt.Errorf("%s is not a loopback address; to share the view, use reseat plan -o html", host)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

func loopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || (err == nil && address.IsLoopback())
}

// Server answers the page's questions.
type Server struct {
	answers      answers
	html, policy string
}

// NewServer makes the first plan, so that its faults show before any page is opened.
func NewServer(ctx context.Context, source Source, groupBy string) (s *Server, err error) {
	s = &Server{answers: answers{source: source, groupBy: groupBy, turn: make(chan struct{}, 1)}}
	if s.html, s.policy, err = document(nil); err != nil {
		return nil, err
	}
	return s, s.answers.with(ctx, whatif.Scenario{}, true, func(*answer) error { return nil })
}

// Serve returns when ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{Handler: s.Handler(), ReadHeaderTimeout: 10 * time.Second, MaxHeaderBytes: 64 << 10}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })() // its error is only the listener's
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Handler takes GET and HEAD, and nothing else.
func (s *Server) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { send(w, "text/html", s.html) })
	mux.HandleFunc("GET /api/picture", s.picture)
	mux.HandleFunc("GET /api/explain", s.explain)
	mux.HandleFunc("GET /api/events", s.events)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": s.policy + "; frame-ancestors 'none'", "Cross-Origin-Resource-Policy": "same-origin",
			"X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		// Another site can point its own name at 127.0.0.1, or have the browser ask for costly what-ifs.
		switch site := r.Header.Get("Sec-Fetch-Site"); {
		case !loopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "Open this page as localhost or 127.0.0.1.", http.StatusForbidden)
		case r.URL.Path != "/" && (site == "cross-site" || site == "same-site"):
			http.Error(w, "Only Reseat's own page may ask this.", http.StatusForbidden)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

func send(w http.ResponseWriter, mediaType, body string) {
	w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
	_, _ = io.WriteString(w, body) // a browser that has gone needs no answer
}

// respond writes outside the turn, so that a browser which has stopped reading holds up no other.
func (s *Server) respond(w http.ResponseWriter, r *http.Request, fresh bool, mediaType string, ask func(*answer) (string, error)) {
	query, body := r.URL.Query(), ""
	err := s.answers.with(r.Context(), whatif.Scenario{Drain: query["drain"], Fail: query["fail"], Add: query["add"]}, fresh, func(a *answer) (err error) {
		body, err = ask(a)
		return err
	})
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	send(w, mediaType, body)
}

func (s *Server) picture(w http.ResponseWriter, r *http.Request) {
	s.respond(w, r, true, "application/json", func(a *answer) (string, error) { return a.picture, nil })
}

func (s *Server) explain(w http.ResponseWriter, r *http.Request) {
	s.respond(w, r, false, "text/plain", func(a *answer) (string, error) { return a.analysis.Describe(r.Context(), r.URL.Query().Get("subject")) })
}

// events tells the page of each change. The page also learns from the end of this stream that the server has gone.
func (s *Server) events(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for r.Context().Err() == nil {
		state := "dump"
		var changed <-chan struct{}
		if s.answers.source.State != nil {
			var synced bool
			if changed, synced = s.answers.source.State(); synced {
				state = "live"
			} else {
				state = "clusterLost"
			}
		}
		fmt.Fprintf(w, "retry: 1000\ndata: %s\n\n", state)
		if http.NewResponseController(w).Flush() != nil {
			return
		}
		pause := time.After(eventPause)
		select {
		case <-changed:
			<-pause
		case <-r.Context().Done():
		}
	}
}
