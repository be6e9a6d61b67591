package steer

import (
	"crypto/tls"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/cert"
	"k8s.io/utils/clock"
)

// renewAfter is half of the year for which client-go makes a certificate.
const renewAfter = 182 * 24 * time.Hour

// certificate is the leader's own, and lives in its memory alone. Each leader makes one, so there is no Secret to share or to steal.
type certificate struct {
	clock   clock.PassiveClock
	serving atomic.Pointer[tls.Certificate]

	host    string
	bundle  []byte
	renewAt time.Time
}

// bundleFor returns the CA bundle of a certificate for the host, which it issues or renews as needed.
func (c *certificate) bundleFor(host string) ([]byte, error) {
	if host == c.host && c.clock.Now().Before(c.renewAt) {
		return c.bundle, nil
	}
	chain, key, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, err
	}
	c.serving.Store(&pair)
	c.host, c.bundle, c.renewAt = host, chain, c.clock.Now().Add(renewAfter)
	return c.bundle, nil
}

func (c *certificate) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if serving := c.serving.Load(); serving != nil {
		return serving, nil
	}
	return nil, errors.New("this replica has not led yet")
}
