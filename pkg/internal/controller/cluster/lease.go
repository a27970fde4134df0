package cluster

import (
	"context"
	"errors"
	"time"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	leaseTTL   = 10 * time.Second
	renewEvery = 2 * time.Second
	// stepDown is how long a holder goes on without a renewal. It ends before the lease does.
	stepDown     = leaseTTL - renewEvery
	acquireEvery = 500 * time.Millisecond
)

// announce keeps this server among those that get a share, until ctx ends.
func (c *Controller) announce(ctx context.Context) {
	tell := func(ctx context.Context, ttl time.Duration) {
		ctx, cancel := context.WithTimeout(ctx, renewEvery)
		defer cancel()
		_ = c.store.Announce(ctx, c.holder, ttl) // Leases keep servers apart; this only spreads the load.
	}
	for ok := true; ok; ok = wake.Pause(ctx, renewEvery) {
		tell(ctx, leaseTTL)
	}
	tell(context.WithoutCancel(ctx), 0)
}

// runWithLease runs a cluster whenever its lease can be had, until ctx ends.
func (c *Controller) runWithLease(ctx context.Context, t settings) {
	log := c.log.With("cluster", t.cluster)
	for ok := true; ok; ok = wake.Pause(ctx, acquireEvery) {
		asked := time.Now()
		acquiring, cancel := context.WithTimeout(ctx, stepDown)
		lease, err := c.store.Acquire(acquiring, t.cluster, c.holder, leaseTTL)
		cancel()
		if err != nil {
			log.Debug("no lease", "error", err)
			continue
		}
		log.Info("lease acquired")
		stop := wake.Start(ctx, newRunner(c, t, lease, log).run)
		err = renew(ctx, lease, asked)
		stop()
		if ctx.Err() == nil {
			log.Warn("lease lost", "error", err)
			continue
		}
		log.Info("lease given up")
		// Lets the next server start at once.
		leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewEvery)
		_ = lease.Renew(leaving, 0)
		cancel()
	}
}

// renew renews a lease until ctx ends or the lease may be lost.
func renew(ctx context.Context, lease *store.Lease, renewed time.Time) error {
	for {
		safe, cancel := context.WithDeadline(ctx, renewed.Add(stepDown))
		wake.Pause(safe, renewEvery)
		asked := time.Now()
		err := lease.Renew(safe, leaseTTL)
		over := safe.Err() != nil
		cancel()
		switch {
		case err == nil:
			renewed = asked
		case over, errors.Is(err, store.ErrNotHolder):
			return err
		}
	}
}
