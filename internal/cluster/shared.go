package cluster

import (
	"crypto/sha256"
	"maps"
	"sync"
	"weak"
)

type fingerprint [16]byte

func fingerprintOf(encoded []byte) fingerprint {
	sum := sha256.Sum256(encoded)
	return fingerprint(sum[:16])
}

// shared finds the value that an equal object already has. Like the unique package, it holds
// its values weakly and has no effect on behaviour. It is safe for concurrent use.
type shared[T any] struct {
	mu    sync.Mutex
	known map[fingerprint]weak.Pointer[T]
	// sweepAt is the size at which the entries of collected values are dropped. A cleanup for each would double the cost of an entry.
	sweepAt int
}

// get calls build if there is no value for the key.
func (s *shared[T]) get(key fingerprint, build func() *T) *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value := s.known[key].Value(); value != nil {
		return value
	}
	if s.known == nil {
		s.known = map[fingerprint]weak.Pointer[T]{}
	}
	if len(s.known) >= s.sweepAt {
		maps.DeleteFunc(s.known, func(_ fingerprint, value weak.Pointer[T]) bool { return value.Value() == nil })
		s.sweepAt = 1024 + len(s.known)*3/2
	}
	value := build()
	s.known[key] = weak.Make(value)
	return value
}
