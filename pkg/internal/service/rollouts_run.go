package service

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
	"github.com/stackbridge/stackbridge/pkg/internal/feature/waves"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	// rescanRollouts covers a lost notification while there is no rollout to watch.
	rescanRollouts = 10 * time.Second
	// gatherNews lets the many changes of a busy wave share one look.
	gatherNews = 100 * time.Millisecond
)

// RunRollouts moves all rollouts on until ctx ends. Every replica runs it: each step is
// one edit that decides anew, so together they do no more than one of them would.
func (s *Service) RunRollouts(ctx context.Context, log *slog.Logger) {
	var idle atomic.Bool
	changed := wake.NewSignal()
	defer s.store.Subscribe(func(c store.Change) {
		if !idle.Load() || c.ConcernsRollouts() {
			changed.Send()
		}
	})()
	logging := rate.Sometimes{Interval: time.Minute}
	for {
		idle.Store(false)
		next, err := s.AdvanceRollouts(ctx)
		if err != nil && ctx.Err() == nil {
			logging.Do(func() { log.Warn("cannot move the rollouts on", "error", err) })
		}
		idle.Store(next == rescanRollouts)
		if !changed.Wait(ctx, next) || !wake.Pause(ctx, gatherNews) {
			return
		}
	}
}

// AdvanceRollouts takes the step that each rollout is due, and says how soon to look again if there is no news.
func (s *Service) AdvanceRollouts(ctx context.Context) (time.Duration, error) {
	live, err := within(ctx, s.store.View, func(tx *store.Tx) ([]store.Rollout, error) { return tx.LiveRollouts(ctx, v1alpha1.AllTenants) })
	live = slices.DeleteFunc(live, func(ro store.Rollout) bool { return !waves.Moving(ro.Rollout) })
	if err == nil && len(live) == 0 {
		return rescanRollouts, nil
	}
	next := pollInterval
	if may, fault := s.mayGoOn(ctx); !may {
		return next, fault
	}
	for _, ro := range live {
		wakeAt, fault := s.advance(ctx, ro)
		if fault != nil {
			err = errors.Join(err, fmt.Errorf("rollout %d of tenant %s: %w", ro.Number, ro.Tenant, fault))
		} else if !wakeAt.IsZero() {
			next = min(next, time.Until(wakeAt))
		}
	}
	return next, err
}

// advance looks first, so that a rollout that only waits keeps nobody from editing.
func (s *Service) advance(ctx context.Context, ro store.Rollout) (wakeAt time.Time, err error) {
	var due bool
	err = s.store.View(ctx, func(tx *store.Tx) error {
		decision, _, err := decideRollout(ctx, tx, ro)
		wakeAt = decision.WakeAt
		due = cursorOf(decision.Rollout) != cursorOf(ro.Rollout)
		return err
	})
	if err != nil || !due {
		return wakeAt, err
	}
	return wakeAt, s.store.EditTenant(ctx, ro.Tenant, func(tx *store.Tx) error {
		ro, err := tx.FindRollout(ctx, ro.Tenant, ro.Ref())
		if err != nil {
			return err
		}
		if err := s.step(ctx, tx, &ro); err != nil {
			return err
		}
		return putRollout(ctx, tx, ro)
	})
}
