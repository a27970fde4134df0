package controller

import (
	"context"
	"errors"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	leaseTTL   = 10 * time.Second
	renewEvery = 2 * time.Second
	// stepDown is how long a holder goes on without a renewal. It ends before the lease does.
	stepDown     = leaseTTL - renewEvery
	acquireEvery = 500 * time.Millisecond
)

// contend runs a cluster whenever its lease can be had, until ctx ends.
func (c *Controller) contend(ctx context.Context, cluster string, spec v1alpha1.ClusterSpec) {
	log := c.log.With("cluster", cluster)
	for ok := true; ok; ok = pause(ctx, acquireEvery) {
		asked := time.Now()
		acquiring, cancel := context.WithTimeout(ctx, stepDown)
		lease, err := c.store.Acquire(acquiring, cluster, c.holder, leaseTTL)
		cancel()
		if err != nil {
			log.Debug("no lease", "error", err)
			continue
		}
		log.Info("lease acquired")
		stop := start(ctx, newRunner(c, cluster, spec, lease, log).run)
		err = keep(ctx, lease, asked)
		stop()
		if ctx.Err() == nil {
			log.Warn("lease lost", "error", err)
			continue
		}
		// Lets the next server start at once.
		leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewEvery)
		_ = lease.Renew(leaving, 0)
		cancel()
	}
}

// keep renews a lease until ctx ends or the lease may be lost.
func keep(ctx context.Context, lease *store.Lease, renewed time.Time) error {
	for {
		safe, cancel := context.WithDeadline(ctx, renewed.Add(stepDown))
		pause(safe, renewEvery)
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
