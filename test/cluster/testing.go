package cluster

import (
	"context"
	"testing"
	"time"
)

// StartForTest starts a cluster that stops with the test. A missing program fails the test; it is never skipped.
func StartForTest(t testing.TB, options Options) *Cluster {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	c, err := Start(ctx, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Stop(); err != nil {
			t.Error(err)
		}
	})
	return c
}
