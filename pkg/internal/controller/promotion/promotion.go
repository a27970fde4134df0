// Package promotion carries revisions on to the environments that have promoteFrom.
// Every replica runs it: each step is one edit that decides anew, so together they do no more than one of them would.
package promotion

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
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	// rescan and poll cover a lost notification, while no environment has promoteFrom and while one does.
	rescan = time.Minute
	poll   = 10 * time.Second
	// debounce lets the many changes of a release share one reconcile.
	debounce = 100 * time.Millisecond
)

var caller = access.With(revision.Controller, v1alpha1.RoleDeployer, v1alpha1.AllTenants)

// Controller reconciles the pipelines of all tenants.
type Controller struct {
	Store   *store.Store
	Service *service.Service
	Log     *slog.Logger
}

// Run reconciles until ctx ends.
func (c Controller) Run(ctx context.Context) {
	var watched atomic.Pointer[[]store.Environment]
	changed := wake.NewSignal()
	defer c.Store.Subscribe(func(change store.Change) {
		concerns := func(env store.Environment) bool { return change.Concerns(env.Cluster, env.Namespace) }
		if envs := watched.Load(); envs == nil || change.ConcernsPromotions() || slices.ContainsFunc(*envs, concerns) {
			changed.Send()
		}
	})()
	logging := rate.Sometimes{Interval: time.Minute}
	for {
		next := poll
		watched.Store(nil)
		envs, err := c.stages(ctx)
		watched.Store(&envs)
		if err == nil {
			next, err = c.advance(ctx, envs)
		}
		if err != nil && ctx.Err() == nil {
			logging.Do(func() { c.Log.Warn("cannot move the promotions on", "error", err) })
		}
		if !changed.Wait(ctx, next) || !wake.Pause(ctx, debounce) {
			return
		}
	}
}

// Reconcile takes the step that each environment is due, and says how soon to look again if there is no news.
func (c Controller) Reconcile(ctx context.Context) (time.Duration, error) {
	envs, err := c.stages(ctx)
	if err != nil {
		return poll, err
	}
	return c.advance(ctx, envs)
}

func (c Controller) stages(ctx context.Context) ([]store.Environment, error) {
	return store.Read(ctx, c.Store, func(tx *store.Tx) ([]store.Environment, error) { return tx.InPipelines(ctx) })
}

func (c Controller) advance(ctx context.Context, envs []store.Environment) (next time.Duration, err error) {
	if len(envs) == 0 {
		return rescan, nil
	}
	next = poll
	if may, fault := c.Service.MayAct(ctx); !may {
		return next, fault
	}
	for _, env := range envs {
		wakeAt, fault := c.Service.As(caller).AdvancePromotion(ctx, env)
		if fault != nil {
			err = errors.Join(err, fmt.Errorf("environment %s of tenant %s: %w", env.Name, env.Tenant, fault))
		} else if !wakeAt.IsZero() {
			next = min(next, time.Until(wakeAt))
		}
	}
	return next, err
}
