// Package server serves health and metrics over HTTPS.
package server

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"time"

	"go.uber.org/zap"
)

const shutdownTime = 2 * time.Second

// Options say where and how to listen.
type Options struct {
	BindAddress string
	// Port 0 takes any free one.
	Port int
	// CertFile and KeyFile go together. Without them the certificate is self-signed.
	CertFile, KeyFile string
	// MinTLSVersion and CipherSuites take kube-apiserver's names, such as VersionTLS13.
	MinTLSVersion string
	CipherSuites  []string
	HTTP2         bool
}

// Probes answer the routes, from any goroutine.
type Probes struct {
	// Healthy and Ready pass when they are nil.
	Healthy, Ready func() error
	// Metrics is nil for no /metrics.
	Metrics http.Handler
}

// Server holds a bound port.
type Server struct {
	listener net.Listener
	http     *http.Server
}

// Listen checks the options and binds the port. Run serves it and releases it.
func Listen(options Options, probes Probes, log *zap.Logger) (*Server, error) {
	config, err := tlsConfig(options, log)
	if err != nil {
		return nil, err
	}
	// Every port scan and TCP probe is a failed handshake.
	errorLog, err := zap.NewStdLogAt(log, zap.DebugLevel)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(options.BindAddress, strconv.Itoa(options.Port)))
	if err != nil {
		return nil, fmt.Errorf("serving health and metrics: %w", err)
	}
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(options.HTTP2)
	return &Server{listener, &http.Server{
		Handler: routes(probes), TLSConfig: config, Protocols: &protocols, ErrorLog: errorLog,
		ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 90 * time.Second, MaxHeaderBytes: 64 << 10,
	}}, nil
}

// Addr is the address that was bound.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Run serves until ctx ends, and then gives open requests a moment.
func (s *Server) Run(ctx context.Context) error {
	defer s.listener.Close()
	ended := make(chan error, 1)
	go func() { ended <- s.http.ServeTLS(s.listener, "", "") }()
	select {
	case err := <-ended:
		return fmt.Errorf("serving health and metrics: %w", err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTime)
	defer cancel()
	if s.http.Shutdown(grace) != nil {
		_ = s.http.Close() // it only repeats the listener's error
	}
	<-ended
	return nil
}

func routes(probes Probes) http.Handler {
	mux := http.NewServeMux() // a GET pattern takes HEAD too, and nothing else
	mux.Handle("GET /healthz", probe(probes.Healthy))
	mux.Handle("GET /healthz/Descheduler", probe(probes.Healthy))
	mux.Handle("GET /readyz", probe(probes.Ready))
	if probes.Metrics != nil {
		mux.Handle("GET /metrics", probes.Metrics)
	}
	return mux
}

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if check != nil {
			if err := check(); err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
				return
			}
		}
		fmt.Fprint(w, "ok")
	}
}
