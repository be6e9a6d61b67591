package server

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"
)

func start(t *testing.T, options Options, probes Probes) *Server {
	t.Helper()
	options.BindAddress = "127.0.0.1"
	server, err := Listen(options, probes, zap.NewNop())
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error)
	go func() { ended <- server.Run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return server
}

type answer struct {
	status, protocol int
	certificate      []byte
}

func ask(t *testing.T, server *Server, route string) answer {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, "https://"+server.Addr().String()+path, nil)
	if err != nil {
		t.Fatal(err)
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return answer{response.StatusCode, response.ProtoMajor, response.TLS.PeerCertificates[0].Raw}
}

func TestRoutes(t *testing.T) {
	server := start(t, Options{}, Probes{
		Healthy: func() error { return nil },
		Ready:   func() error { return errors.New("not synced") },
		Metrics: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}),
	})
	for route, want := range map[string]int{
		"GET /healthz": 200, "HEAD /healthz/Descheduler": 200, "GET /readyz": 503, "GET /metrics": 200,
		"DELETE /metrics": 405, "POST /healthz": 405, "GET /debug/pprof/": 404,
	} {
		if got := ask(t, server, route); got.status != want || got.protocol != 1 {
			t.Errorf("%s: %d over HTTP/%d, want %d", route, got.status, got.protocol, want)
		}
	}
	if got := ask(t, start(t, Options{HTTP2: true}, Probes{}), "GET /metrics"); got.status != 404 || got.protocol != 2 {
		t.Errorf("without metrics, with HTTP/2: %d over HTTP/%d", got.status, got.protocol)
	}
}

func TestCertificateFilesAreReloaded(t *testing.T) {
	dir := t.TempDir()
	options := Options{CertFile: filepath.Join(dir, "tls.crt"), KeyFile: filepath.Join(dir, "tls.key")}
	write := func(path, kind string, der []byte) {
		if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	issue := func() (certificate, key []byte) {
		pair, err := selfSigned()
		if err == nil {
			key, err = x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
		}
		if err != nil {
			t.Fatal(err)
		}
		write(options.CertFile, "CERTIFICATE", pair.Certificate[0])
		return pair.Certificate[0], key
	}
	first, key := issue()
	write(options.KeyFile, "PRIVATE KEY", key)
	server := start(t, options, Probes{})

	second, key := issue()
	if !bytes.Equal(ask(t, server, "GET /healthz").certificate, first) {
		t.Error("a half-replaced pair displaced the good one")
	}
	write(options.KeyFile, "PRIVATE KEY", key)
	if !bytes.Equal(ask(t, server, "GET /healthz").certificate, second) {
		t.Error("the new pair is not served")
	}
}

func TestTLSOptions(t *testing.T) {
	config, err := tlsConfig(Options{MinTLSVersion: "VersionTLS13", CipherSuites: []string{"TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305"}}, zap.NewNop())
	if err != nil || config.MinVersion != tls.VersionTLS13 || config.CipherSuites[0] != tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256 {
		t.Errorf("got %+v, %v", config, err)
	}
}

func TestMistakesShowAtStart(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	for want, options := range map[string]Options{
		"already in use":       {Port: start(t, Options{}, Probes{}).Addr().(*net.TCPAddr).Port},
		"unknown TLS version":  {MinTLSVersion: "1.2"},
		"unknown TLS cipher":   {CipherSuites: []string{"ROT13"}},
		"given together":       {CertFile: absent},
		"absent: no such file": {CertFile: absent, KeyFile: absent},
	} {
		options.BindAddress = "127.0.0.1"
		if _, err := Listen(options, Probes{}, zap.NewNop()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
