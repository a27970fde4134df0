package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Restore is the last time that the database was found to be a restored backup.
type Restore struct {
	// NoticedAt is zero if there has been none.
	NoticedAt time.Time
	// Evidence says how it showed.
	Evidence string
	// Unconfirmed is set from the restore until an admin has confirmed it.
	Unconfirmed bool
}

// freshEvidence says what shows a restore that is not stored yet, or is NULL. $1 has the checkpoints known outside.
// One that is older than all that are stored has been pruned.
const freshEvidence = `CASE
	WHEN lineage.xmin <> written OR lineage.tableoid <> relation THEN 'its tables were loaded from a dump'
	WHEN EXISTS (
		SELECT FROM unnest($1::timestamptz[]) known
		WHERE known > horizon AND known > (SELECT min(at) FROM checkpoints)
			AND NOT EXISTS (SELECT FROM checkpoints WHERE at = known)
	) THEN 'it lacks changes that it had stored'
END`

// Restore reads the last one. It knows of it from the first transaction on, before it is stored.
func (t *Tx) Restore(ctx context.Context) (Restore, error) {
	return one(ctx, t, byName[Restore], `
		SELECT CASE WHEN fresh IS NULL THEN noticed_at ELSE statement_timestamp() END AS noticed_at,
			coalesce(fresh, evidence) AS evidence, fresh IS NOT NULL OR NOT confirmed AS unconfirmed
		FROM lineage, LATERAL (SELECT `+freshEvidence+`) AS _(fresh)`, t.known)
}

// notice stores a restore that has just shown, so that what t goes on to write counts as younger.
func (t *Tx) notice(ctx context.Context) error {
	evidence, err := all(ctx, t, pgx.RowTo[string], `
		UPDATE lineage SET evidence = `+freshEvidence+`, noticed_at = now(), confirmed = false,
			horizon = greatest(horizon, now(), (SELECT max(known) FROM unnest($1::timestamptz[]) known)),
			relation = tableoid, written = pg_current_xact_id()::xid
		WHERE `+freshEvidence+` IS NOT NULL
		RETURNING evidence`, t.known)
	if err != nil || len(evidence) == 0 {
		return err
	}
	return t.announceRestore(ctx, "controller", "notice", evidence[0])
}

// ConfirmRestore ends the hold, and the sign-ins that came with the backup. It needs an Edit.
func (t *Tx) ConfirmRestore(ctx context.Context, actor, detail string) error {
	err := t.exec(ctx, `
		WITH ended AS (DELETE FROM browsers WHERE created_at < (SELECT noticed_at FROM lineage))
		UPDATE lineage SET confirmed = true, written = pg_current_xact_id()::xid`)
	if err != nil {
		return err
	}
	return t.announceRestore(ctx, actor, "confirm", detail)
}

// announceRestore records an event, and has everything looked at again.
func (t *Tx) announceRestore(ctx context.Context, actor, action, detail string) error {
	if err := t.Record(ctx, Event{Actor: actor, Kind: v1alpha1.KindRestore, Action: action, Detail: detail}); err != nil {
		return err
	}
	envs, err := t.Doubted(ctx)
	if err != nil {
		return err
	}
	for _, e := range envs {
		if err := t.notify(ctx, e.work()); err != nil {
			return err
		}
	}
	return t.notify(ctx, Change{})
}

// Doubted lists the environments of all tenants that came with the last restore, and have not been trusted since.
func (t *Tx) Doubted(ctx context.Context) ([]Environment, error) {
	return all(ctx, t, scanEnvironment,
		selectEnvironments+`WHERE trusted_at < (SELECT noticed_at FROM lineage) ORDER BY tenant, name`)
}

// Doubts reports whether e came with r, and has not been trusted since.
func (t *Tx) Doubts(ctx context.Context, r Restore, e Environment) (bool, error) {
	if r.NoticedAt.IsZero() {
		return false, nil
	}
	return one(ctx, t, pgx.RowTo[bool],
		`SELECT EXISTS (SELECT FROM environments WHERE uid = $1 AND trusted_at < $2)`, e.UID, r.NoticedAt)
}

// Trust notes that what is stored of e is known to be wanted now, whatever was restored before.
func (t *Tx) Trust(ctx context.Context, e Environment) error {
	return t.updateAndWake(ctx, e, `trusted_at = clock_timestamp()`)
}

// Expiring lists the environments of all tenants that have an expiry ahead.
func (t *Tx) Expiring(ctx context.Context) ([]Environment, error) {
	return all(ctx, t, scanEnvironment,
		selectEnvironments+`WHERE expires_at IS NOT NULL AND deleted_at IS NULL ORDER BY tenant, name`)
}
