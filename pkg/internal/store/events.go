package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Event says who did what to which document.
type Event struct {
	Actor, Kind, Tenant, Name, Action, Detail string
}

// Record appends to the event log.
func (t *Tx) Record(ctx context.Context, e Event) error {
	t.changed = true
	return t.insert(ctx, "events", named{
		"actor": e.Actor, "kind": e.Kind, "tenant": e.Tenant, "name": e.Name, "action": e.Action, "detail": e.Detail,
	})
}

// EventFilter picks events. Kind, Name, Actor and Before match all if they are zero.
type EventFilter struct {
	// Tenant is a tenant, or [v1alpha1.AllTenants], which alone matches a Cluster's events.
	Tenant            string
	Kind, Name, Actor string
	// Before is an event's ID.
	Before int64
	Limit  int
}

// Events lists events, newest first.
func (t *Tx) Events(ctx context.Context, f EventFilter) ([]v1alpha1.Event, error) {
	// A cached plan would have to suit every filter, and so could use no index.
	return all(ctx, t, byName[v1alpha1.Event], `
		SELECT id, at, actor, kind, tenant, name, action, detail FROM events
		WHERE (@tenant = '*' OR tenant = @tenant) AND (@kind = '' OR kind = @kind) AND (@name = '' OR name = @name)
			AND (@actor = '' OR actor = @actor) AND (@before::bigint = 0 OR id < @before)
		ORDER BY id DESC LIMIT @limit`, pgx.QueryExecModeExec,
		named{"tenant": f.Tenant, "kind": f.Kind, "name": f.Name, "actor": f.Actor, "before": f.Before, "limit": f.Limit})
}
