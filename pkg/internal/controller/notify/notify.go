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
	// replyLimit is how long a target may take to answer, and noteLimit the database to note that.
	replyLimit = 15 * time.Second
	noteLimit  = 5 * time.Second
	// hold outlasts an attempt. When it ends, the server that made the attempt is taken for dead.
	hold = 30 * time.Second

	longestPause = 5 * time.Minute

	// These bound the outbox. The backlog is each environment's own, so that one which flaps costs no other its news.
	longestWait    = 72 * time.Hour
	longestBacklog = 1000
	trimEvery      = 10 * time.Second
)

// Notifier empties the outbox. It is a Prometheus collector.
type Notifier struct {
	meter
	store   *store.Store
	targets []Target
	log     *slog.Logger
	// beat is the pause between looks at the outbox, and before the first retry.
	beat time.Duration
}

// New returns a Notifier. It does nothing until it is run.
func New(st *store.Store, targets []Target, log *slog.Logger) *Notifier {
	return &Notifier{meter: newMeter(), store: st, targets: targets, log: log, beat: time.Second}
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
		repeat(n.beat, func() error { return n.drain(ctx, target) })
	}
	repeat(trimEvery, func() error { return n.trim(ctx) })
	running.Wait()
}

// drain makes attempts until none is due.
func (n *Notifier) drain(ctx context.Context, target Target) error {
	for {
		attempt, err := n.store.NextAttempt(ctx, target.name, hold)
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
	what := attempt.Notification
	refusal := target.send(ctx, what)
	stopping := ctx.Err() != nil
	// A server that is stopping still notes the result, so that the next neither repeats nor waits.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noteLimit)
	defer cancel()

	log := n.log.With("target", target.name, "id", what.ID,
		"tenant", what.Tenant, "environment", what.Environment, "attempt", attempt.Number)
	switch {
	case refusal == nil:
		n.attempts.WithLabelValues(target.name, resultDelivered).Inc()
		log.Debug("notification delivered")
		return attempt.Delivered(ctx)
	case stopping:
		return attempt.Postpone(ctx, 0)
	}
	pause := backoff(n.beat, attempt.Number)
	n.attempts.WithLabelValues(target.name, resultFailed).Inc()
	log.Warn("notification not delivered", "error", refusal, "retry", pause)
	return attempt.Postpone(ctx, pause)
}

// backoff doubles the first pause with each further attempt.
func backoff(first time.Duration, attempt int) time.Duration {
	return min(first<<min(attempt-1, 20), longestPause)
}

// trim gives up on what has waited too long, and counts the rest.
func (n *Notifier) trim(ctx context.Context) error {
	dropped, err := n.store.TrimOutbox(ctx, longestWait, longestBacklog)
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
