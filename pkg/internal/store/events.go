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
	return t.exec(ctx, `INSERT INTO events (actor, kind, tenant, name, action, detail) VALUES ($1, $2, $3, $4, $5, $6)`,
		e.Actor, e.Kind, e.Tenant, e.Name, e.Action, e.Detail)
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
	return all(ctx, t, func(row pgx.CollectableRow) (e v1alpha1.Event, err error) {
		err = row.Scan(&e.ID, moment{&e.At}, &e.Actor, &e.Kind, &e.Tenant, &e.Name, &e.Action, &e.Detail)
		return e, err
	}, `
		SELECT id, at, actor, kind, tenant, name, action, detail FROM events
		WHERE ($1 = '*' OR tenant = $1) AND ($2 = '' OR kind = $2) AND ($3 = '' OR name = $3) AND ($4 = '' OR actor = $4)
			AND ($5::bigint = 0 OR id < $5)
		ORDER BY id DESC LIMIT $6`, pgx.QueryExecModeExec, f.Tenant, f.Kind, f.Name, f.Actor, f.Before, f.Limit)
}
