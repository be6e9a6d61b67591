package cluster

import (
	"context"
	"fmt"
	"time"
)

// Until calls check until it returns nil. If the context ends first, the error holds check's last complaint.
func Until(ctx context.Context, check func(context.Context) error) error {
	var complaint error
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		// A check that the deadline cut short says less than the one before it.
		if complaint == nil || ctx.Err() == nil {
			complaint = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), complaint)
		case <-time.After(50 * time.Millisecond):
		}
	}
}
