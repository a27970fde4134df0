// Package wake has the few ways in which a loop waits.
package wake

import (
	"context"
	"time"
)

// Signal wakes one waiter. Those sent while nobody waits count as one.
type Signal chan struct{}

// NewSignal returns a Signal that has not been sent.
func NewSignal() Signal { return make(Signal, 1) }

// Send never blocks.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait returns at the next signal or after limit, and reports whether ctx lives on.
func (s Signal) Wait(ctx context.Context, limit time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-s:
	case <-time.After(limit):
	}
	return ctx.Err() == nil
}

// Pause lets d pass, and reports whether ctx lives on.
func Pause(ctx context.Context, d time.Duration) bool { return Signal(nil).Wait(ctx, d) }

// Start runs f in the background. stop cancels it, and waits for it to return.
func Start(ctx context.Context, f func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		f(ctx)
	}()
	return func() {
		cancel()
		<-done
	}
}

// Bind returns a context that also ends when outer does.
func Bind(ctx, outer context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	unbind := context.AfterFunc(outer, cancel)
	return ctx, func() {
		unbind()
		cancel()
	}
}
