package cluster

import (
	"fmt"
	"math/rand/v2"
	"net"
	"sync"
)

// takenPorts keeps a port from being handed out twice before its server has bound it.
var takenPorts sync.Map

// FreePort returns an unused loopback port. It is below the ephemeral range, so that no outgoing connection takes it
// while its server is starting or stopped.
func FreePort() (int, error) {
	const first, last = 12000, 32000
	for range 100 {
		port := first + rand.IntN(last-first)
		if _, taken := takenPorts.LoadOrStore(port, true); taken {
			continue
		}
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("no free loopback port between %d and %d", first, last)
}

func loopbackURL(scheme string, port int) string {
	return fmt.Sprintf("%s://127.0.0.1:%d", scheme, port)
}
