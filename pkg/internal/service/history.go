package service

import (
	"cmp"
	"context"
	"errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// History lists an environment's revisions. If none has the name, it lists those of the last one that had it.
func (s *Session) History(ctx context.Context, tenant, name string, options v1alpha1.HistoryOptions) (v1alpha1.History, error) {
	if err := cmp.Or(s.mayWatch(tenant, name), checkNames(tenant, name)); err != nil {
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
		history, err := tx.DeletedHistory(ctx, tenant, name)
		if errors.Is(err, store.ErrNotFound) {
			err = absent
		}
		return history, err
	})
}

// EventFilter picks events.
type EventFilter = store.EventFilter

// Events reads a page of the event log.
func (s *Session) Events(ctx context.Context, filter EventFilter) (v1alpha1.EventPage, error) {
	if err := s.need(v1alpha1.RoleViewer, filter.Tenant); err != nil {
		return v1alpha1.EventPage{}, err
	}
	if filter.Limit < 1 {
		return v1alpha1.EventPage{}, fail(ErrInvalid, "the limit must be at least 1")
	}
	return show(ctx, s, Ref{}, func(tx *store.Tx) (v1alpha1.EventPage, error) {
		// One more tells whether there is a next page.
		limit := filter.Limit
		filter.Limit++
		events, err := tx.Events(ctx, filter)
		if len(events) <= limit {
			return v1alpha1.EventPage{Items: events}, err
		}
		return v1alpha1.EventPage{Items: events[:limit], Next: events[limit-1].ID}, err
	})
}
