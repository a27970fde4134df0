// Package gate lets revisions go when their window opens, and ends the holds whose time is up.
// Every replica runs it: each step is one edit that decides anew.
package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	// rescan covers a lost notification, and is well below the shortest window.
	rescan = 20 * time.Second
	// poll follows an error, and looks for the verdict that changes wait behind.
	poll = time.Second
	// debounce lets a burst of changes share one reconcile.
	debounce = 100 * time.Millisecond
	// mostLookups is how many environments have their references resolved at once.
	mostLookups = 4
)

var caller = access.With(revision.Controller, v1alpha1.RoleDeployer, v1alpha1.AllTenants)

// Controller reconciles the gates of all tenants.
type Controller struct {
	store   *store.Store
	service *service.Service
	log     *slog.Logger

	// A lookup waits for Flux, and so runs beside the loop. looking has the environments that have one.
	lookups errgroup.Group
	looking sync.Map
	logging rate.Sometimes
}

// New returns a Controller.
func New(st *store.Store, svc *service.Service, log *slog.Logger) *Controller {
	c := &Controller{store: st, service: svc, log: log, logging: rate.Sometimes{Interval: time.Minute}}
	c.lookups.SetLimit(mostLookups)
	return c
}

// Run reconciles until ctx ends.
func (c *Controller) Run(ctx context.Context) {
	defer c.Wait()
	changed := wake.NewSignal()
	defer c.store.Subscribe(func(change store.Change) {
		if change.ConcernsGates() {
			changed.Send()
		}
	})()
	for {
		next, err := c.Reconcile(ctx)
		c.warn(ctx, err)
		if !changed.Wait(ctx, next) || !wake.Pause(ctx, debounce) {
			return
		}
	}
}

// Wait returns once the lookups that have begun are done.
func (c *Controller) Wait() {
	_ = c.lookups.Wait() // None fails.
}

func (c *Controller) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		c.logging.Do(func() { c.log.Warn("cannot move the gates on", "error", err) })
	}
}

// Reconcile takes the step that each gate is due, and says how soon to look again if there is no news.
func (c *Controller) Reconcile(ctx context.Context) (time.Duration, error) {
	var now time.Time
	gates, err := store.Read(ctx, c.store, func(tx *store.Tx) ([]store.DueGate, error) {
		now = tx.Now()
		return tx.DueGates(ctx, now.Add(rescan))
	})
	if err != nil {
		return poll, err
	}
	if len(gates) == 0 {
		return rescan, nil
	}
	if may, err := c.service.MayAct(ctx); !may {
		return poll, err
	}
	for _, g := range gates {
		if g.Unresolved {
			c.lookUp(ctx, g)
		}
		if !g.Free && (g.Due.IsZero() || g.Due.After(now)) {
			continue
		}
		if fault := c.service.As(caller).AdvanceGate(ctx, g.Tenant, g.Name); fault != nil {
			err = errors.Join(err, fmt.Errorf("environment %s of tenant %s: %w", g.Name, g.Tenant, fault))
		}
	}
	return poll, err
}

func (c *Controller) lookUp(ctx context.Context, g store.DueGate) {
	key := g.Tenant + "/" + g.Name
	if _, begun := c.looking.LoadOrStore(key, true); begun {
		return
	}
	started := c.lookups.TryGo(func() error {
		defer c.looking.Delete(key)
		c.warn(ctx, c.service.As(caller).PinWaiting(ctx, g.Tenant, g.Name))
		return nil
	})
	if !started {
		c.looking.Delete(key)
	}
}
