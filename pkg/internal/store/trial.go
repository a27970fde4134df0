package store

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/semaphore"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
)

const (
	// trialName tells the sessions of trials from those that they give way to.
	trialName = "stackbridge trial"
	// lookEvery is the longest that a trial keeps another waiting before it notices.
	lookEvery = 20 * time.Millisecond
	// trialsAtOnce leaves connections to the leases, however many tenants diff. Each takes two.
	trialsAtOnce = 2
	// trialPatience is how long a trial starts again.
	trialPatience = 30 * time.Second
)

// errInTheWay ends an attempt, and errTried rolls one back.
var (
	errInTheWay = errors.New("another waits")
	errTried    = errors.New("tried")
)

// Try runs f as [Store.EditTenant] would, and rolls it back. It holds up nothing: as soon as an edit or a reconciler of
// any server waits for it, it gives way and starts again. So f must be repeatable. If it never gets through, the error is [ErrBusy].
func (s *Store) Try(ctx context.Context, tenant string, f func(context.Context, *Tx) error) error {
	own, _ := s.gates.trials.LoadOrStore(tenant, semaphore.NewWeighted(1))
	return through(ctx, own.(*semaphore.Weighted), 1, func() error {
		for start := time.Now(); time.Since(start) < trialPatience; {
			err := through(ctx, s.gates.allTrials, 1, func() error { return s.attempt(ctx, tenant, f) })
			if !errors.Is(err, errInTheWay) {
				return err
			}
			// Whoever has waited for a row takes it first.
			wake.Pause(ctx, lookEvery)
		}
		return ErrBusy
	})
}

func (s *Store) attempt(ctx context.Context, tenant string, f func(context.Context, *Tx) error) error {
	ctx, giveWay := context.WithCancelCause(ctx)
	defer giveWay(nil)
	err := s.Write(ctx, func(t *Tx) error {
		backend, err := one(ctx, t, pgx.RowTo[int], `SELECT pg_backend_pid() FROM set_config('application_name', $1, true)`, trialName)
		if err != nil {
			return err
		}
		go s.watchForWaiters(ctx, backend, giveWay)
		if err := t.lock(ctx, tenant); err != nil {
			return err
		}
		if err := t.notice(ctx); err != nil {
			return err
		}
		return cmp.Or(f(ctx, t), errTried)
	})
	switch cause := context.Cause(ctx); {
	case errors.Is(err, errTried):
		return nil
	case errors.Is(cause, errInTheWay):
		return cause
	}
	return err
}

func (s *Store) watchForWaiters(ctx context.Context, backend int, giveWay context.CancelCauseFunc) {
	const query = `SELECT FROM pg_stat_activity
		WHERE wait_event_type = 'Lock' AND application_name <> $2 AND $1 = ANY (pg_blocking_pids(pid))`
	for wake.Pause(ctx, lookEvery) {
		// Cancelling a query would cost its connection.
		asking, cancel := context.WithTimeout(context.WithoutCancel(ctx), pingTimeout)
		waiters, _ := s.affected(asking, query, backend, trialName) // The trial fails by itself if the database is away.
		cancel()
		if waiters > 0 {
			giveWay(errInTheWay)
		}
	}
}
