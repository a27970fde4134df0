package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/kube"
)

const (
	// refreshWithin is how long a newer value is waited for when there is one to fall back on.
	refreshWithin = time.Second
	// refreshPause follows a refresh that failed.
	refreshPause = 15 * time.Second
)

// remembering falls back on the last value read from a Secret, so that the server's own
// cluster being away stops no other. The result is for one goroutine at a time.
func remembering[T any](read func(context.Context) (T, error)) func(context.Context) (T, error) {
	var (
		last     *T
		failedAt time.Time
	)
	return func(ctx context.Context) (T, error) {
		if last != nil {
			if time.Since(failedAt) < refreshPause {
				return *last, nil
			}
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, refreshWithin)
			defer cancel()
		}
		value, err := read(ctx)
		switch {
		case err == nil:
			last = &value
		case last != nil && errors.Is(err, kube.ErrUnread):
			failedAt = time.Now()
			return *last, nil
		}
		return value, err
	}
}
