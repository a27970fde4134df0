// Package expiry announces and deletes the environments whose time is up.
// Every replica runs it: each step is one edit that decides anew.
package expiry

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	// rescan covers a lost notification, and retry follows an error.
	rescan = time.Minute
	retry  = 2 * time.Second
	// debounce lets a burst of changes share one reconcile.
	debounce = 100 * time.Millisecond
)

// caller is whom the event log names for an expiry.
var caller = access.With("controller", v1alpha1.RoleDeployer, v1alpha1.AllTenants)

// Controller reconciles the expiries of all tenants.
type Controller struct {
	Store   *store.Store
	Service *service.Service
	Log     *slog.Logger
}

// Run reconciles until ctx ends.
func (c Controller) Run(ctx context.Context) {
	changed := wake.NewSignal()
	defer c.Store.Subscribe(func(change store.Change) {
		if change.ConcernsExpiry() {
			changed.Send()
		}
	})()
	logging := rate.Sometimes{Interval: time.Minute}
	for {
		next, err := c.Reconcile(ctx)
		if err != nil && ctx.Err() == nil {
			logging.Do(func() { c.Log.Warn("cannot let environments expire", "error", err) })
			next = min(next, retry)
		}
		if !changed.Wait(ctx, next) || !wake.Pause(ctx, debounce) {
			return
		}
	}
}

// Reconcile takes the step that each environment is due, and says how soon to look again if there is no news.
func (c Controller) Reconcile(ctx context.Context) (time.Duration, error) {
	if may, err := c.Service.MayAct(ctx); !may {
		return retry, err
	}
	steps, err := store.Read(ctx, c.Store, func(tx *store.Tx) ([]store.ExpiryStep, error) { return tx.ExpirySteps(ctx, rescan) })
	next := rescan
	for _, step := range steps {
		if step.In > 0 {
			return min(next, step.In), err
		}
		switch fault := c.Service.As(caller).Expire(ctx, step.Tenant, step.Name); {
		case errors.Is(fault, service.ErrVolumes), errors.Is(fault, service.ErrVolumesUnseen), errors.Is(fault, service.ErrNotFound):
			// Its status names the volume claims that it waits for.
		case fault != nil:
			err = errors.Join(err, fmt.Errorf("environment %s of tenant %s: %w", step.Name, step.Tenant, fault))
		default:
			// An announcement is followed by a step that is not in this list.
			next = 0
		}
	}
	return next, err
}
