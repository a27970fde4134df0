package service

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
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// rescanExpiry covers a lost notification.
const rescanExpiry = time.Minute

// expirer is whom the event log names for an expiry.
var expirer = access.With("controller", v1alpha1.RoleDeployer, v1alpha1.AllTenants)

// RunExpiry announces and deletes the environments whose time is up, until ctx ends. Every
// replica runs it: each step is one edit that decides anew, and so never overtakes a renewal.
func (s *Service) RunExpiry(ctx context.Context, log *slog.Logger) {
	changed := wake.NewSignal()
	defer s.store.Subscribe(func(c store.Change) {
		if c.ConcernsExpiry() {
			changed.Send()
		}
	})()
	logging := rate.Sometimes{Interval: time.Minute}
	for {
		next, err := s.AdvanceExpiry(ctx)
		if err != nil && ctx.Err() == nil {
			logging.Do(func() { log.Warn("cannot let environments expire", "error", err) })
			next = min(next, pollInterval)
		}
		if !changed.Wait(ctx, next) || !wake.Pause(ctx, gatherNews) {
			return
		}
	}
}

// AdvanceExpiry takes the step that each environment is due, and says how soon to look again if there is no news.
func (s *Service) AdvanceExpiry(ctx context.Context) (time.Duration, error) {
	if may, err := s.mayGoOn(ctx); !may {
		return pollInterval, err
	}
	steps, err := within(ctx, s.store.View, func(tx *store.Tx) ([]store.ExpiryStep, error) { return tx.ExpirySteps(ctx, rescanExpiry) })
	next := rescanExpiry
	for _, step := range steps {
		if step.In > 0 {
			return min(next, step.In), err
		}
		switch fault := s.As(expirer).takeExpiryStep(ctx, step); {
		case errors.Is(fault, ErrVolumes), errors.Is(fault, ErrVolumesUnseen), errors.Is(fault, ErrNotFound):
			// Its status tells of the claims that it waits for.
		case fault != nil:
			err = errors.Join(err, fmt.Errorf("environment %s of tenant %s: %w", step.Name, step.Tenant, fault))
		default:
			// An announcement is followed by a step that is not in this list.
			next = 0
		}
	}
	return next, err
}

func (s *Session) takeExpiryStep(ctx context.Context, step store.ExpiryStep) error {
	d, err := s.prepareDeletion(ctx, DeleteRequest{Tenant: step.Tenant, Name: step.Name})
	if err != nil {
		return err
	}
	return s.store.EditTenant(ctx, step.Tenant, func(tx *store.Tx) error { return s.stepExpiry(ctx, tx, d) })
}

func (s *Session) stepExpiry(ctx context.Context, tx *store.Tx, d deletion) error {
	tenant, name := d.Tenant, d.Name
	if err := checkConfirmed(ctx, tx, ErrConflict, "nothing expires"); err != nil {
		return err
	}
	step, err := tx.ExpiryStep(ctx, tenant, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil || step.In > 0 {
		return err
	}
	env, err := tx.Environment(ctx, tenant, name)
	if err != nil {
		return err
	}
	at := env.ExpiresAt.Format(time.RFC3339)
	if !step.Expire {
		if err := tx.ExpiryAnnounced(ctx, env); err != nil {
			return err
		}
		return s.announceExpiry(ctx, tx, env, v1alpha1.NotificationExpiring, "expiring",
			fmt.Sprintf("expires at %s; to keep it, run: stackbridge extend %s -n %s", at, name, tenant))
	}
	if env.Manager == v1alpha1.ManagerKubernetes {
		if err := tx.PutExpiredResource(ctx, env); err != nil {
			return err
		}
	}
	if err := s.announceExpiry(ctx, tx, env, v1alpha1.NotificationExpired, "expire", "expired at "+at+", and is being deleted"); err != nil {
		return err
	}
	return s.beginDeletion(ctx, tx, d)
}

// announceExpiry records an event, and puts the same words in the outbox.
func (s *Session) announceExpiry(ctx context.Context, tx *store.Tx, env store.Environment, kind v1alpha1.NotificationType, action, words string) error {
	if err := tx.Record(ctx, env.Event(s.caller.Name, action, words)); err != nil {
		return err
	}
	rev, err := tx.Revision(ctx, env, env.Requested)
	if err != nil {
		return err
	}
	n := env.Notification(rev, kind, words)
	n.ExpiresAt = env.ExpiresAt
	return tx.Enqueue(ctx, n, s.targets)
}
