// Package notify delivers the notifications that the controller has put in the outbox.
//
// Every server works on every target, and the database hands each notification to one
// at a time. It leaves the outbox only after its target has taken it, so a crash at any
// point can repeat a notification, but not lose it.
package notify

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	// replyTimeout is how long a target may take to answer, and recordTimeout the database to record that.
	replyTimeout  = 15 * time.Second
	recordTimeout = 5 * time.Second
	// attemptLease outlasts an attempt. When it ends, another server may repeat the attempt.
	attemptLease = 30 * time.Second

	maxBackoff = 5 * time.Minute

	// These bound the outbox. The backlog is each environment's own, so that one which flaps crowds out no other.
	maxAge     = 72 * time.Hour
	maxBacklog = 1000
	trimEvery  = 10 * time.Second
)

// Notifier empties the outbox. It is a Prometheus collector.
type Notifier struct {
	meter
	store   *store.Store
	targets []Target
	log     *slog.Logger
	// pollEvery is the pause between reads of the outbox, and before the first retry.
	pollEvery time.Duration
}

// New returns a Notifier. It does nothing until it is run.
func New(st *store.Store, targets []Target, log *slog.Logger) *Notifier {
	return &Notifier{meter: newMeter(), store: st, targets: targets, log: log, pollEvery: time.Second}
}

// Targets names the targets as the outbox does.
func (n *Notifier) Targets() []string {
	var names []string
	for _, target := range n.targets {
		names = append(names, target.name)
	}
	return names
}

// Run delivers until ctx ends. Even with no target, it drops what earlier ones have left.
func (n *Notifier) Run(ctx context.Context) {
	var running sync.WaitGroup
	repeat := func(every time.Duration, work func() error) {
		running.Go(func() {
			failing := false
			for ok := true; ok; ok = wake.Pause(ctx, every) {
				err := work()
				if err != nil && !failing && ctx.Err() == nil {
					n.log.Warn("cannot work on the outbox", "error", err)
				}
				failing = err != nil
			}
		})
	}
	for _, target := range n.targets {
		repeat(n.pollEvery, func() error { return n.drain(ctx, target) })
	}
	repeat(trimEvery, func() error { return n.trim(ctx) })
	running.Wait()
}

// drain makes attempts until none is due.
func (n *Notifier) drain(ctx context.Context, target Target) error {
	for {
		attempt, err := n.store.NextAttempt(ctx, target.name, attemptLease)
		if errors.Is(err, store.ErrNotFound) {
			return nil
		}
		if err == nil {
			err = n.deliver(ctx, target, attempt)
		}
		if err != nil {
			return err
		}
	}
}

func (n *Notifier) deliver(ctx context.Context, target Target, attempt store.Attempt) error {
	notification := attempt.Notification
	sendErr := target.send(ctx, notification)
	stopping := ctx.Err() != nil
	// A server that is stopping still records the result, so that the next neither repeats nor waits.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), recordTimeout)
	defer cancel()

	log := n.log.With("target", target.name, "id", notification.ID,
		"tenant", notification.Tenant, "environment", notification.Environment, "attempt", attempt.Number)
	switch {
	case sendErr == nil:
		n.attempts.WithLabelValues(target.name, resultDelivered).Inc()
		log.Debug("notification delivered")
		return attempt.Delivered(ctx)
	case stopping:
		return attempt.Postpone(ctx, 0)
	}
	pause := backoff(n.pollEvery, attempt.Number)
	n.attempts.WithLabelValues(target.name, resultFailed).Inc()
	log.Warn("notification not delivered", "error", sendErr, "retry", pause)
	return attempt.Postpone(ctx, pause)
}

// backoff doubles the first pause with each further attempt.
func backoff(first time.Duration, attempt int) time.Duration {
	return min(first<<min(attempt-1, 20), maxBackoff)
}

// trim drops what has waited too long, and counts the rest.
func (n *Notifier) trim(ctx context.Context) error {
	dropped, err := n.store.TrimOutbox(ctx, maxAge, maxBacklog)
	if err != nil {
		return err
	}
	for target, count := range dropped {
		n.dropped.WithLabelValues(target).Add(float64(count))
		n.log.Error("notifications dropped undelivered", "target", target, "count", count)
	}
	waiting, err := n.store.Undelivered(ctx)
	if err != nil {
		return err
	}
	for _, target := range targetNames {
		n.pending.WithLabelValues(target).Set(float64(waiting[target]))
	}
	return nil
}
