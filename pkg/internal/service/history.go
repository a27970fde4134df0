package service

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// History lists an environment's revisions. If none has the name, it lists those of the last one that had it.
func (s *Session) History(ctx context.Context, tenant, name string, options v1alpha1.HistoryOptions) (v1alpha1.History, error) {
	if err := cmp.Or(s.mayWatch(ctx, tenant, name), checkNames(tenant, name)); err != nil {
		return v1alpha1.History{}, err
	}
	return show(ctx, s, environmentRef(tenant, name), func(tx *store.Tx) (v1alpha1.History, error) {
		absent := fail(ErrNotFound, "no history of a deleted environment %q is kept in tenant %s", name, tenant)
		if !options.Deleted {
			env, err := environment(ctx, tx, tenant, name)
			if err == nil {
				return tx.History(ctx, env)
			}
			if !errors.Is(err, ErrNotFound) {
				return v1alpha1.History{}, err
			}
			absent = err
		}
		// Its namesake may have been beyond the caller's reach.
		if s.limitedTo(v1alpha1.RoleViewer, tenant) {
			return v1alpha1.History{}, s.need(v1alpha1.RoleViewer, tenant)
		}
		history, err := tx.DeletedHistory(ctx, tenant, name)
		if errors.Is(err, store.ErrNotFound) {
			err = absent
		}
		return history, err
	})
}

// Deleter says who has asked for an environment's teardown.
func (s *Session) Deleter(ctx context.Context, tenant, name string) (v1alpha1.Author, error) {
	return showEnvironment(ctx, s, tenant, name, func(tx *store.Tx, env store.Environment) (v1alpha1.Author, error) {
		return tx.Deleter(ctx, env)
	})
}

// EventFilter picks events.
type EventFilter = store.EventFilter

// Events reads a page of the event log.
func (s *Session) Events(ctx context.Context, filter EventFilter) (v1alpha1.EventPage, error) {
	if err := s.needPart(v1alpha1.RoleViewer, filter.Tenant); err != nil {
		return v1alpha1.EventPage{}, err
	}
	if filter.Limit < 1 {
		return v1alpha1.EventPage{}, fail(ErrInvalid, "the limit must be at least 1")
	}
	if !filter.Until.IsZero() && filter.Since.After(filter.Until) {
		return v1alpha1.EventPage{}, fail(ErrInvalid, "since is later than until; swap them")
	}
	return show(ctx, s, Ref{}, func(tx *store.Tx) (page v1alpha1.EventPage, err error) {
		switch pruned, err := tx.EventsPrunedUntil(ctx); {
		case err != nil:
			return page, err
		case !filter.Until.IsZero() && !filter.Until.After(pruned):
			return page, fail(ErrPruned, "%s is older than what is kept: the events up to %s have been pruned",
				filter.Until.UTC().Format(time.RFC3339), pruned.Format(time.RFC3339))
		case !filter.Since.IsZero() && !filter.Since.After(pruned):
			page.PrunedUntil = pruned
		}
		if s.limitedTo(v1alpha1.RoleViewer, filter.Tenant) {
			envs, err := s.visible(ctx, tx, filter.Tenant)
			if err != nil {
				return page, err
			}
			filter.Only = append([]string{}, mapped(envs, func(env store.Environment) string { return env.Name })...)
		}
		// One more tells whether there is a next page.
		limit := filter.Limit
		filter.Limit++
		page.Items, err = tx.Events(ctx, filter)
		if len(page.Items) > limit {
			page.Items = page.Items[:limit]
			page.Next = page.Items[limit-1].ID
		}
		return page, err
	})
}

// LastEdit says who last stored a change to a document. It is zero if no event is kept of that.
func (s *Session) LastEdit(ctx context.Context, ref Ref) (v1alpha1.Author, error) {
	if err := s.mayRead(ctx, ref); err != nil {
		return v1alpha1.Author{}, err
	}
	return show(ctx, s, ref, func(tx *store.Tx) (v1alpha1.Author, error) { return tx.LastEdit(ctx, ref.Kind, ref.Tenant, ref.Name) })
}
