package cluster

import (
	"crypto/sha256"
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
	known table[fingerprint, sharedEntry[T]]
	// sweepAt is the size at which the entries of collected values are dropped. A cleanup for each would double the cost of an entry.
	sweepAt int
}

type sharedEntry[T any] struct {
	key   fingerprint
	value weak.Pointer[T]
}

// get calls build if there is no value for the key.
func (s *shared[T]) get(key fingerprint, build func() *T) *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	if value := s.known.get(key).value.Value(); value != nil {
		return value
	}
	if s.sweepAt == 0 {
		s.known = newTable(func(entry sharedEntry[T]) fingerprint { return entry.key })
	}
	if s.known.count >= s.sweepAt {
		for entry := range s.known.all() {
			if entry.value.Value() == nil {
				s.known.remove(entry.key)
			}
		}
		s.sweepAt = 1024 + s.known.count*5/4
	}
	value := build()
	s.known.put(sharedEntry[T]{key, weak.Make(value)})
	return value
}
