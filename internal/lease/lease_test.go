package lease

import (
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
)

// Elections need an API server that checks versions, so they are tested in test/io.
func TestBadOptionsAreRefused(t *testing.T) {
	const s = time.Second
	for want, options := range map[string]Options{
		"a namespace and a name": {"", "reseat", 15 * s, 10 * s, 2 * s},
		"retry period (0s)":      {"ns", "reseat", 15 * s, 10 * s, 0},
		"renew deadline (2s)":    {"ns", "reseat", 15 * s, 2 * s, 2 * s},
		"duration (10s)":         {"ns", "reseat", 10 * s, 10 * s, 2 * s},
		"in whole seconds":       {"ns", "reseat", 1900 * time.Millisecond, 1500 * time.Millisecond, s},
	} {
		if err := Campaign(t.Context(), nil, options, zap.NewNop(), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
