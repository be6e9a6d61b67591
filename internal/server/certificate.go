package server

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"
	"k8s.io/client-go/util/cert"
)

// selfSigned brings its own key. GenerateSelfSignedCertKey makes two RSA keys, which is slow and rules out the ECDSA suites.
func selfSigned() (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "localhost", NotBefore: time.Now().Add(-time.Hour)}, key)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.Certificate{Certificate: [][]byte{certificate.Raw}, PrivateKey: key}, nil
}

// certificateFiles reads its files at each handshake. Only probes and scrapes connect, so that costs less than a watch.
type certificateFiles struct {
	certFile, keyFile string
	log               *zap.Logger

	mu sync.Mutex
	// good is the last pair that loaded. It serves while the files are half replaced.
	good *tls.Certificate
	// failing is set once a failure has been logged, until the files load again.
	failing bool
}

func (f *certificateFiles) refresh() error {
	pair, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
	if err != nil {
		return fmt.Errorf("loading the TLS certificate %s and key %s: %w", f.certFile, f.keyFile, err)
	}
	f.good = &pair
	return nil
}

func (f *certificateFiles) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.refresh()
	if err != nil && !f.failing {
		f.log.Warn("Keeping the previous TLS certificate", zap.Error(err))
	}
	f.failing = err != nil
	return f.good, nil
}
