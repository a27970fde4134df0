package service

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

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
