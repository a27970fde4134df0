package controller

import (
	"context"
	"time"
)

// signal wakes one waiter. Those sent while nobody waits count as one.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) send() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait returns at the next signal or after limit, and reports whether ctx lives on.
func (s signal) wait(ctx context.Context, limit time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-s:
	case <-time.After(limit):
	}
	return ctx.Err() == nil
}

// pause lets d pass, and reports whether ctx lives on.
func pause(ctx context.Context, d time.Duration) bool { return signal(nil).wait(ctx, d) }

// start runs f in the background. stop cancels it, and waits for it to return.
func start(ctx context.Context, f func(context.Context)) (stop func()) {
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
