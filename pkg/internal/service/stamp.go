package service

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Stamp stands for all that was asked of an environment so far, or for its absence and the newest version of stack.
func (s *Session) Stamp(ctx context.Context, tenant, name, stack string) (string, error) {
	if err := s.need(v1alpha1.RoleViewer, tenant); err != nil {
		return "", err
	}
	if err := checkNames(name); err != nil {
		return "", err
	}
	return view(ctx, s, func(tx *store.Tx) (string, error) { return stamp(ctx, tx, tenant, name, stack) })
}

// Expecting returns a session whose changes are refused unless the [Session.Stamp] is still the given one.
func (s *Session) Expecting(tenant, name, stack, expected string) *Session {
	guarded := *s
	guarded.edit = func(ctx context.Context, editing string, f func(*store.Tx) error) error {
		return s.edit(ctx, editing, func(tx *store.Tx) error {
			if now, err := stamp(ctx, tx, tenant, name, stack); err != nil {
				return err
			} else if now != expected {
				return fail(ErrPrecondition, "somebody has made a change since this was shown, so nothing was done; look again")
			}
			return f(tx)
		})
	}
	return &guarded
}

func stamp(ctx context.Context, tx *store.Tx, tenant, name, stack string) (string, error) {
	env, err := tx.Environment(ctx, tenant, name)
	var newest store.StackVersion
	if errors.Is(err, store.ErrNotFound) {
		newest, err = tx.Stack(ctx, tenant, stack, 0)
	}
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", err
	}
	content, err := json.Marshal([]any{env.UID, env.Latest, env.Document, env.Overrides, env.Suspension, env.Holds, env.Deleting(), env.ExpiresAt, newest})
	return digest(content)[:24], err
}

// DryRun returns a session whose changes meet every check, and are then not stored.
func (s *Session) DryRun() *Session {
	undoing := *s
	undoing.edit = func(ctx context.Context, tenant string, f func(*store.Tx) error) error {
		_, err := attempt(ctx, s, tenant, true, func(tx *store.Tx) (none struct{}, _ error) { return none, f(tx) })
		return err
	}
	return &undoing
}
