// Package rollout moves rollouts across environments on, wave by wave.
// Every replica runs it: each step is one edit that decides anew, so together they do no more than one of them would.
package rollout

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/waves"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	// rescan and poll cover a lost notification, while no rollout moves and while one does.
	rescan = 10 * time.Second
	poll   = 2 * time.Second
	// debounce lets the many changes of a busy wave share one reconcile.
	debounce = 100 * time.Millisecond
)

// caller only takes the steps. Revisions are requested in the name of whoever started the rollout.
var caller = access.With("controller", v1alpha1.RoleDeployer, v1alpha1.AllTenants)

// Controller reconciles the rollouts of all tenants.
type Controller struct {
	Store   *store.Store
	Service *service.Service
	Log     *slog.Logger
}

// Run reconciles until ctx ends.
func (c Controller) Run(ctx context.Context) {
	var idle atomic.Bool
	changed := wake.NewSignal()
	defer c.Store.Subscribe(func(change store.Change) {
		if !idle.Load() || change.ConcernsRollouts() {
			changed.Send()
		}
	})()
	logging := rate.Sometimes{Interval: time.Minute}
	for {
		idle.Store(false)
		next, err := c.Reconcile(ctx)
		if err != nil && ctx.Err() == nil {
			logging.Do(func() { c.Log.Warn("cannot move the rollouts on", "error", err) })
		}
		idle.Store(next == rescan)
		if !changed.Wait(ctx, next) || !wake.Pause(ctx, debounce) {
			return
		}
	}
}

// Reconcile takes the step that each rollout is due, and says how soon to look again if there is no news.
func (c Controller) Reconcile(ctx context.Context) (time.Duration, error) {
	live, err := store.Read(ctx, c.Store, func(tx *store.Tx) ([]store.Rollout, error) { return tx.LiveRollouts(ctx, v1alpha1.AllTenants) })
	live = slices.DeleteFunc(live, func(ro store.Rollout) bool { return !waves.Moving(ro.Rollout) })
	if err == nil && len(live) == 0 {
		return rescan, nil
	}
	next := poll
	if may, fault := c.Service.MayAct(ctx); !may {
		return next, fault
	}
	for _, ro := range live {
		wakeAt, fault := c.Service.As(caller).AdvanceRollout(ctx, ro)
		if fault != nil {
			err = errors.Join(err, fmt.Errorf("rollout %d of tenant %s: %w", ro.Number, ro.Tenant, fault))
		} else if !wakeAt.IsZero() {
			next = min(next, time.Until(wakeAt))
		}
	}
	return next, err
}
