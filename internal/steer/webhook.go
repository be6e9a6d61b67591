package steer

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/clock"
)

// Options say where the webhook listens, and how the API server finds it.
type Options struct {
	BindAddress string
	// Port 0 means no webhook.
	Port int
	// Configuration names the MutatingWebhookConfiguration that was installed. With a URL, Reseat makes its own instead.
	Configuration, URL string
	Self               types.NamespacedName
}

// Webhook holds a bound port. Every replica serves it, and only the leader has the API server call it.
type Webhook struct {
	Options
	Expectations

	client      kubernetes.Interface
	log         *zap.Logger
	listener    net.Listener
	server      *http.Server
	certificate certificate
	// lastProbe is the label of the last probe that came in.
	lastProbe atomic.Pointer[string]
	recheck   chan struct{}

	// leading keeps one term's last writes from overlapping the next one's first. It guards labelled and the certificate.
	leading  sync.Mutex
	labelled bool
}

// Listen binds the port. timed hears how long the handler took for each request.
func Listen(options Options, client kubernetes.Interface, log *zap.Logger, janitor *Janitor, timed func(time.Duration)) (*Webhook, error) {
	errorLog, err := zap.NewStdLogAt(log, zap.DebugLevel)
	if err != nil {
		return nil, err
	}
	w := &Webhook{Options: options, client: client, log: log, certificate: certificate{clock: clock.RealClock{}}, recheck: make(chan struct{}, 1)}
	if w.listener, err = net.Listen("tcp", net.JoinHostPort(options.BindAddress, strconv.Itoa(options.Port))); err != nil {
		return nil, fmt.Errorf("serving the webhook: %w", err)
	}
	mux := http.NewServeMux()
	mux.Handle("POST /", &handler{expectations: &w.Expectations, clock: clock.RealClock{}, gated: janitor.gated, probed: func(label string) { w.lastProbe.Store(&label) }, timed: timed})
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	w.server = &http.Server{
		Handler: mux, TLSConfig: &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: w.certificate.get}, Protocols: &protocols, ErrorLog: errorLog,
		ReadTimeout: 5 * time.Second, WriteTimeout: 5 * time.Second, IdleTimeout: 90 * time.Second, MaxHeaderBytes: 64 << 10,
	}
	return w, nil
}

// Serve returns an error unless it was ended by Close.
func (w *Webhook) Serve() error {
	if err := w.server.ServeTLS(w.listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving the webhook: %w", err)
	}
	return nil
}

// Close returns once no further pod can be gated.
func (w *Webhook) Close(ctx context.Context) {
	w.Clear()
	if w.server.Shutdown(ctx) != nil {
		_ = w.server.Close() // it only repeats the listener's error
	}
	_ = w.listener.Close() // in case it was never served
}
