package faults

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/reseat/reseat/test/cluster"
)

// selfSigned reads Reseat's routes on loopback.
var selfSigned = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}

// replica is one Reseat process.
type replica struct {
	*cluster.Reseat
	s *scene
}

// start runs Reseat until its first look at the cluster. It takes no lease, so that a restart need not wait for one.
func (s *scene) start() replica {
	s.t.Helper()
	r := s.launch(s.proxy, "--leader-elect=false")
	r.await("Evaluated")
	return r
}

func (s *scene) launch(proxy *cluster.Proxy, args ...string) replica {
	s.t.Helper()
	process, err := s.installation.Start(cluster.ReseatOptions{Binary: binary, Kubeconfig: proxy.Kubeconfig, Args: args})
	s.must(err)
	s.t.Cleanup(func() {
		process.Kill()
		for _, line := range process.Lines(func(l cluster.LogLine) bool { return l.Fields == nil || l.Field("msg") == "Evaluation panicked" }) {
			s.t.Errorf("a panic, or a line that is not JSON: %s", line.Text)
		}
		if s.t.Failed() {
			s.t.Logf("log of process %d:\n%s", process.PID(), process)
		}
	})
	return replica{process, s}
}

// await waits for a log line, past or future.
func (r replica) await(msg string, fields ...string) cluster.LogLine {
	r.s.t.Helper()
	return r.awaitFrom(0, msg, fields...)
}

func (r replica) awaitFrom(index int, msg string, fields ...string) cluster.LogLine {
	r.s.t.Helper()
	line, err := r.WaitFrom(r.s.ctx, index, cluster.Message(msg, fields...))
	if err != nil {
		r.s.t.Fatalf("waiting for %q %q: %v", msg, fields, err)
	}
	return line
}

func (r replica) wantLines(n int, msg string, fields ...string) {
	r.s.t.Helper()
	if got := len(r.Lines(cluster.Message(msg, fields...))); got != n {
		r.s.t.Errorf("%d lines of %q %q, want %d", got, msg, fields, n)
	}
}

// awaitRoute waits until a route answers with this status, and with each of these lines in its body.
func (r replica) awaitRoute(route string, status int, lines ...string) {
	r.s.t.Helper()
	r.s.must(cluster.Until(r.s.ctx, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.URL+route, nil)
		if err != nil {
			return err
		}
		response, err := selfSigned.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err == nil && response.StatusCode != status {
			return fmt.Errorf("%s answers %s, want %d", route, response.Status, status)
		}
		for _, line := range lines {
			if err == nil && !strings.Contains(string(body), "\n"+line+"\n") {
				return fmt.Errorf("%s lacks the line %q", route, line)
			}
		}
		return err
	}))
}

// finish waits until Reseat has seen everything so far and has nothing left to do, and stops it.
func (r replica) finish() {
	r.s.t.Helper()
	r.awaitRoute("/metrics", http.StatusOK, "reseat_synced 1", "reseat_queue_depth 0")
	from := r.Len()
	r.s.must(r.s.Taint(r.s.ctx, sentinel, fmt.Sprint("process-", r.PID())))
	r.awaitFrom(from, "Evaluated", "trigger", "TaintChanged")
	r.awaitRoute("/metrics", http.StatusOK, "reseat_queue_depth 0", "reseat_evictions_in_flight 0")
	r.s.must(r.Stop(r.s.ctx))
}
