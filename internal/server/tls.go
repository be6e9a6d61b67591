package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"

	"go.uber.org/zap"
)

func tlsConfig(options Options, log *zap.Logger) (*tls.Config, error) {
	version, err := tlsVersion(options.MinTLSVersion)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: version}
	known := slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites())
	for _, name := range options.CipherSuites {
		// Kubernetes also takes the ChaCha20 suites' older names, which lack the hash.
		i := slices.IndexFunc(known, func(suite *tls.CipherSuite) bool { return suite.Name == name })
		if i < 0 {
			i = slices.IndexFunc(known, func(suite *tls.CipherSuite) bool { return suite.Name == name+"_SHA256" })
		}
		if i < 0 {
			return nil, fmt.Errorf("unknown TLS cipher suite %q", name)
		}
		config.CipherSuites = append(config.CipherSuites, known[i].ID)
	}

	switch {
	case options.CertFile == "" && options.KeyFile == "":
		certificate, err := selfSigned()
		config.Certificates = []tls.Certificate{certificate}
		return config, err
	case options.CertFile == "" || options.KeyFile == "":
		return nil, errors.New("a TLS certificate file and its private key file must be given together")
	}
	files := &certificateFiles{certFile: options.CertFile, keyFile: options.KeyFile, log: log}
	config.GetCertificate = files.get
	return config, files.refresh()
}

func tlsVersion(name string) (uint16, error) {
	switch name {
	case "VersionTLS10":
		return tls.VersionTLS10, nil
	case "VersionTLS11":
		return tls.VersionTLS11, nil
	case "VersionTLS12", "":
		return tls.VersionTLS12, nil
	case "VersionTLS13":
		return tls.VersionTLS13, nil
	}
	return 0, fmt.Errorf("unknown TLS version %q: use VersionTLS10, VersionTLS11, VersionTLS12 or VersionTLS13", name)
}
