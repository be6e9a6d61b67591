package e2e

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reseat/reseat/test/cluster"
	"github.com/reseat/reseat/test/scenario"
)

// reseat is a running binary. It reaches the API server through a proxy, so that its requests are known.
type reseat struct {
	*cluster.Reseat
	s     *scene
	proxy *cluster.Proxy
}

// start runs the Deployment's command with this policy, and returns once it has looked at the whole cluster.
func (s *scene) start(policy fmt.Stringer, args ...string) *reseat {
	s.t.Helper()
	s.setPolicy(policy.String())
	r := s.launch(args...)
	r.await("Evaluated", "trigger", "Startup")
	return r
}

// launch runs the Deployment's command, and does not wait.
func (s *scene) launch(args ...string) *reseat {
	s.t.Helper()
	return s.launchAs(s.installed.Access, s.installed.Start, cluster.ReseatOptions{Binary: binary, Args: args})
}

func (s *scene) launchAs(identity cluster.Access, start func(cluster.ReseatOptions) (*cluster.Reseat, error), options cluster.ReseatOptions) *reseat {
	s.t.Helper()
	s.awaitAgents()
	proxy, err := s.StartProxy(identity)
	s.must(err)
	s.t.Cleanup(proxy.Close)
	options.Kubeconfig = proxy.Kubeconfig
	process, err := start(options)
	s.must(err)
	s.t.Cleanup(func() {
		process.Kill()
		if len(process.Lines(cluster.Message("Evaluation panicked"))) > 0 {
			s.t.Error("an evaluation panicked")
		}
		if s.t.Failed() {
			s.t.Logf("Reseat's log:\n%s", process.Log)
		}
	})
	return &reseat{Reseat: process, s: s, proxy: proxy}
}

// await returns the first log line, past or future, with this message and these fields.
func (r *reseat) await(msg string, fields ...string) cluster.LogLine {
	r.s.t.Helper()
	return r.awaitFrom(0, msg, fields...)
}

func (r *reseat) awaitFrom(index int, msg string, fields ...string) cluster.LogLine {
	r.s.t.Helper()
	line, err := r.WaitFrom(r.s.ctx, index, cluster.Message(msg, fields...))
	if err != nil {
		r.s.t.Fatalf("no line %q with %q: %.200s", msg, fields, err)
	}
	return line
}

func (r *reseat) awaitCount(n int, msg string, fields ...string) []cluster.LogLine {
	r.s.t.Helper()
	lines := make([]cluster.LogLine, n)
	for i, from := 0, 0; i < n; i++ {
		lines[i] = r.awaitFrom(from, msg, fields...)
		from = lines[i].Index + 1
	}
	return lines
}

func (r *reseat) wantCount(n int, msg string, fields ...string) {
	r.s.t.Helper()
	if got := len(r.Lines(cluster.Message(msg, fields...))); got != n {
		r.s.t.Errorf("got %d lines %q with %q, want %d", got, msg, fields, n)
	}
}

// wantWords checks that a field of a line holds all these words.
func (r *reseat) wantWords(line cluster.LogLine, field string, words ...string) {
	r.s.t.Helper()
	if err := lacks(line.Field(field), words...); err != nil {
		r.s.t.Errorf("%s of %q: %v", field, line.Field("msg"), err)
	}
}

func lacks(text string, words ...string) error {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return fmt.Errorf("%q is not in %q", word, text)
		}
	}
	return nil
}

// requested returns the pods whose eviction was asked for, in order.
func (r *reseat) requested() []string {
	var pods []string
	for _, request := range r.proxy.Requests(cluster.Request.IsEviction) {
		pods = append(pods, scenario.Namespace+"/"+path.Base(path.Dir(request.Path)))
	}
	return pods
}

// wantEvicted checks that exactly these pods were asked for, once each.
func (r *reseat) wantEvicted(pods ...string) {
	r.s.t.Helper()
	if diff := cmp.Diff(pods, r.requested(), cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()); diff != "" {
		r.s.t.Errorf("eviction requests (-want +got):\n%s", diff)
	}
}

// wantEvictedAmong is for replicas that are alike, of which any n may go.
func (r *reseat) wantEvictedAmong(n int, pods []string) {
	r.s.t.Helper()
	got := r.requested()
	if len(got) != n || slices.ContainsFunc(got, func(pod string) bool { return !slices.Contains(pods, pod) }) {
		r.s.t.Errorf("got eviction requests for %q, want %d of %q", got, n, pods)
	}
}

// setPolicy edits the ConfigMap, and returns the summary of the evaluation that follows.
func (r *reseat) setPolicy(policy fmt.Stringer) cluster.LogLine {
	r.s.t.Helper()
	from := r.Len()
	r.s.setPolicy(policy.String())
	return r.awaitFrom(from, "Evaluated", "trigger", "PolicyChanged")
}

// wantRest has the whole cluster looked at afresh, by adding a comment to the policy, and wants nothing evicted.
func (r *reseat) wantRest(policy fmt.Stringer) {
	r.s.t.Helper()
	if line := r.setPolicy(text(fmt.Sprintf("%s\n# %d\n", policy, r.Len()))); line.Field("evicted") != "0" {
		r.s.t.Errorf("a fresh look found more to evict: %s", line.Text)
	}
}

func (r *reseat) wantExit(want int) {
	r.s.t.Helper()
	code, err := r.Wait(r.s.ctx)
	r.s.must(err)
	if code != want {
		r.s.t.Errorf("got exit code %d, want %d", code, want)
	}
}

var selfSigned = &http.Client{Transport: &http.Transport{
	TLSClientConfig:   &tls.Config{InsecureSkipVerify: true}, //nolint:gosec // the certificate is made in memory, on loopback
	DisableKeepAlives: true,
}}

func (r *reseat) get(route string) (int, string, error) {
	request, err := http.NewRequestWithContext(r.s.ctx, http.MethodGet, r.URL+route, nil)
	if err != nil {
		return 0, "", err
	}
	response, err := selfSigned.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, string(body), err
}

func (r *reseat) awaitStatus(route string, want int) {
	r.s.t.Helper()
	r.s.until(func() error {
		status, _, err := r.get(route)
		if err == nil && status != want {
			err = fmt.Errorf("%s answers %d, want %d", route, status, want)
		}
		return err
	})
}

// metric sums the series of a metric that have these labels, each given as name="value".
func (r *reseat) metric(name string, labels ...string) float64 {
	r.s.t.Helper()
	_, body, err := r.get("/metrics")
	r.s.must(err)
	var sum float64
	for lines := bufio.NewScanner(strings.NewReader(body)); lines.Scan(); {
		series, value, _ := strings.Cut(lines.Text(), " ")
		if family, _, _ := strings.Cut(series, "{"); family == name && lacks(series, labels...) == nil {
			number, err := strconv.ParseFloat(value, 64)
			r.s.must(err)
			sum += number
		}
	}
	return sum
}

func (r *reseat) awaitMetric(want float64, name string, labels ...string) {
	r.s.t.Helper()
	r.s.until(func() error {
		if got := r.metric(name, labels...); got != want {
			return fmt.Errorf("%s%v is %v, want %v", name, labels, got, want)
		}
		return nil
	})
}
