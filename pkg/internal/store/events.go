package store

import "context"

// Event says who did what to which document.
type Event struct {
	Actor, Kind, Tenant, Name, Action, Detail string
}

// Record appends to the event log.
func (t *Tx) Record(ctx context.Context, e Event) error {
	return t.exec(ctx, `INSERT INTO events (actor, kind, tenant, name, action, detail) VALUES ($1, $2, $3, $4, $5, $6)`,
		text(e.Actor), e.Kind, e.Tenant, e.Name, e.Action, text(e.Detail))
}
