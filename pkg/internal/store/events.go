package store

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/edits"
)

// Event says who did what to which document. Its route and reason are the transaction's.
type Event struct {
	Actor, Kind, Tenant, Name, Action, Detail string
	// Commit, unless empty, stands in place of the transaction's.
	Commit string
	// Changes have the real values. They are masked and bounded when they are stored.
	Changes []v1alpha1.ValueChange
	// Documents are any that tell of secrets and are not stored, such as the one that was replaced.
	Documents [][]byte
}

// Origin is what the transaction's changes are recorded with. It starts as the server's own.
func (t *Tx) Origin() v1alpha1.Origin { return t.origin }

// SetOrigin holds for the changes that follow.
func (t *Tx) SetOrigin(origin v1alpha1.Origin) { t.origin = origin }

// Record appends to the event log. It masks first, because an event outlasts the documents that tell a secret.
func (t *Tx) Record(ctx context.Context, e Event) error {
	t.changed = true
	origin := t.origin
	origin.Commit = cmp.Or(e.Commit, origin.Commit)
	changes := edits.First(e.Changes)
	if origin.Reason != "" || len(changes) > 0 {
		known, marks, err := t.secretsAround(ctx, e)
		if err != nil {
			return err
		}
		masker := known.Learn(edits.Placed(changes)...).Except(marks).Masker()
		changes = edits.Bounded(edits.Masked(changes, masker))
		origin.Reason = masker.Message(origin.Reason)
		// Some details end in the reason.
		if start, ok := strings.CutSuffix(e.Detail, t.origin.Reason); ok {
			e.Detail = start + origin.Reason
		}
	}
	return t.insert(ctx, "events", named{
		"actor": e.Actor, "kind": e.Kind, "tenant": e.Tenant, "name": e.Name, "action": e.Action, "detail": e.Detail,
		"origin": origin, "changes": notNull(changes), "more_changes": len(e.Changes) - len(changes),
	})
}

// EventFilter picks events. Each field but Tenant and Limit matches all if it is zero.
type EventFilter struct {
	// Tenant is a tenant, or [v1alpha1.AllTenants], which alone matches a Cluster's events.
	Tenant            string
	Kind, Name, Actor string
	// Since and Until are the earliest and the latest time.
	Since, Until time.Time
	// Only, unless nil, leaves the events of Stacks, and those of these environments since they were created.
	Only []string
	// Before is an event's ID.
	Before int64
	Limit  int
}

const selectEvents = `SELECT id, at, actor, kind, tenant, name, action, detail, origin, changes, more_changes FROM events `

func scanEvent(row pgx.CollectableRow) (e v1alpha1.Event, err error) {
	err = row.Scan(&e.ID, moment{&e.At}, &e.Actor, &e.Kind, &e.Tenant, &e.Name, &e.Action, &e.Detail, &e.Origin, &e.Changes, &e.MoreChanges)
	return e, err
}

// Events lists events, newest first.
func (t *Tx) Events(ctx context.Context, f EventFilter) ([]v1alpha1.Event, error) {
	// A cached plan would have to suit every filter, and so could use no index.
	return all(ctx, t, scanEvent, selectEvents+`
		WHERE (@tenant = '*' OR tenant = @tenant) AND (@kind = '' OR kind = @kind) AND (@name = '' OR name = @name)
			AND (@actor = '' OR actor = @actor) AND (@before::bigint = 0 OR id < @before)
			AND (@since::timestamptz IS NULL OR at >= @since) AND (@until::timestamptz IS NULL OR at <= @until)
			AND (@only::text[] IS NULL OR kind = 'Stack' OR kind = 'Environment' AND name = ANY(@only) AND NOT EXISTS (
				SELECT FROM events later
				WHERE (later.tenant, later.kind, later.name, later.action) = (events.tenant, events.kind, events.name, 'create')
					AND later.id > events.id))
		ORDER BY id DESC LIMIT @limit`, pgx.QueryExecModeExec,
		named{
			"tenant": f.Tenant, "kind": f.Kind, "name": f.Name, "actor": f.Actor, "before": f.Before, "limit": f.Limit,
			"since": nullable(f.Since), "until": nullable(f.Until), "only": f.Only,
		})
}

// LastEdit says who last created or updated a document. It is zero if no such event is kept.
func (t *Tx) LastEdit(ctx context.Context, kind, tenant, name string) (v1alpha1.Author, error) {
	e, err := one(ctx, t, scanEvent, selectEvents+`WHERE (tenant, kind, name) = ($1, $2, $3) AND action IN ($4, $5)
		ORDER BY id DESC LIMIT 1`, tenant, kind, name, v1alpha1.ActionCreate, v1alpha1.ActionUpdate)
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return v1alpha1.Author{Actor: e.Actor, At: e.At, Origin: e.Origin}, err
}

// EventsPrunedUntil is the time of the newest event that has been pruned, or zero.
func (t *Tx) EventsPrunedUntil(ctx context.Context) (time.Time, error) {
	pruned, err := one(ctx, t, byName[struct{ Until time.Time }], `SELECT until FROM pruned_events`)
	return pruned.Until, err
}
