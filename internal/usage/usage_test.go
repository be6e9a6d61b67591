package usage

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/reseat/reseat/internal/cluster"
)

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func series(instance, value string, at time.Time) string {
	return fmt.Sprintf(`{"metric":{"instance":%q},"value":[%d,%q]}`, instance, at.Unix(), value)
}

func vector(series ...string) string {
	return `{"status":"success","data":{"resultType":"vector","result":[` + strings.Join(series, ",") + `]}}`
}

func prometheusPoller(url, accountDir string) (*poller, *observer.ObservedLogs) {
	core, logs := observer.New(zap.InfoLevel)
	reader := prometheusReader{config: Config{PrometheusURL: url}, accountDir: accountDir}
	return &poller{source: "load", reader: reader, log: zap.New(core)}, logs
}

func TestPrometheusOverTLSWithARotatingToken(t *testing.T) {
	now, tokens := time.Now().Truncate(time.Second), make(chan string, 2)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tokens <- r.Header.Get("Authorization")
		fmt.Fprint(w, vector(series("good", "0.25", now), series("", "0.1", now), series("high", "25", now), series("nan", "NaN", now),
			series("twice", "0.1", now), series("twice", "0.2", now), series("old", "0.1", now.Add(-6*time.Minute))))
	}))
	defer server.Close()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "ca.crt"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	p, logs := prometheusPoller(server.URL, dir)

	for _, token := range []string{"first", "second"} {
		write(t, filepath.Join(dir, "token"), token+"\n")
		want := map[string]cluster.Sample{"good": {At: now.Add(-prometheusWindow), Ratio: 0.25}}
		if diff := cmp.Diff(want, p.poll(t.Context()).Nodes); diff != "" {
			t.Fatal(diff, logs.All())
		}
		if got := <-tokens; got != "Bearer "+token {
			t.Errorf("sent %q", got)
		}
	}
	if all := logs.All(); len(all) != 1 || all[0].ContextMap()["count"] != int64(6) {
		t.Errorf("log: %v", all)
	}
}

func TestTokenDoesNotFollowARedirect(t *testing.T) {
	tokens := make(chan string, 1)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { tokens <- r.Header.Get("Authorization") }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusFound))
	defer server.Close()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "token"), "secret")
	p, _ := prometheusPoller(server.URL, dir)
	p.poll(t.Context())
	if len(tokens) == 0 {
		t.Fatal("the redirect was not followed")
	}
	if got := <-tokens; got != "" {
		t.Errorf("the other server got %q", got)
	}
}

func TestFailedPollsAreEmptyAndWarnOnce(t *testing.T) {
	answers := []string{"<html>", `{"status":"success","data":{"resultType":"scalar","result":[1,"1"]}}`, vector()}
	var polls atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if i := int(polls.Add(1)) - 1; i < len(answers) {
			fmt.Fprint(w, answers[i])
		} else {
			fmt.Fprint(w, vector(series("n1", "1", time.Now())))
		}
	}))
	t.Cleanup(server.Close)
	p, logs := prometheusPoller(server.URL, t.TempDir())
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var delivered []*cluster.Usage
	p.run(ctx, time.Millisecond, func(usage *cluster.Usage) {
		if delivered = append(delivered, usage); len(delivered) == 4 {
			stop()
		}
	})
	if len(delivered) != 4 {
		t.Fatalf("%d polls were delivered, want 4", len(delivered))
	}

	for i, want := range []int{0, 0, 0, 1} {
		if usage := delivered[i]; usage.Source != "load" || len(usage.Nodes) != want {
			t.Errorf("poll %d: %+v", i, usage)
		}
	}
	if all := logs.All(); len(all) != 2 || all[0].Message != "Cannot read usage" || all[1].Message != "Usage readable again" {
		t.Errorf("log: %v", all)
	}
}
