package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// expiryChange names no real cluster, and so wakes no controller.
var expiryChange = Change{Cluster: "(expiry)"}

// ConcernsExpiry reports whether c may have brought an expiry nearer.
func (c Change) ConcernsExpiry() bool { return c.Concerns(expiryChange.Cluster, "") }

// SetExpiry has e expire after the time left, and be announced for the last part of that, which is notice.
func (t *Tx) SetExpiry(ctx context.Context, e Environment, left, notice time.Duration) error {
	err := t.update(ctx, e, `expires_at = statement_timestamp() + $2, announce_expiry_at = statement_timestamp() + $3`, left, left-notice)
	if err != nil {
		return err
	}
	return t.notify(ctx, expiryChange)
}

// ExtendExpiry is [Tx.SetExpiry], unless e has more time left.
func (t *Tx) ExtendExpiry(ctx context.Context, e Environment, left, notice time.Duration) error {
	later, err := one(ctx, t, pgx.RowTo[bool], `
		SELECT coalesce(expires_at < statement_timestamp() + $2, true) FROM environments WHERE uid = $1`, e.UID, left)
	if err != nil || !later {
		return err
	}
	return t.SetExpiry(ctx, e, left, notice)
}

// EndExpiry lets e live for good.
func (t *Tx) EndExpiry(ctx context.Context, e Environment) error {
	return t.update(ctx, e, `expires_at = NULL, announce_expiry_at = NULL`)
}

// ExpiryAnnounced notes that e's present expiry needs no further announcement.
func (t *Tx) ExpiryAnnounced(ctx context.Context, e Environment) error {
	return t.exec(ctx, `UPDATE environments SET announce_expiry_at = NULL WHERE uid = $1`, e.UID)
}

// ExpiryStep is what comes next for an environment that expires: the announcement, or the expiry itself.
type ExpiryStep struct {
	Tenant, Name string
	// In is the time until it is due, by the database's clock.
	In time.Duration
	// Expire is set once the time is up, no other environment uses this one, and it is not frozen.
	Expire bool
}

// The suspension is read as text, because PostgreSQL's JSON operators fail on a reason with a NUL.
const selectExpirySteps = `
	SELECT tenant, name, least(announce_expiry_at, unused_at) - statement_timestamp() AS in,
		coalesce(unused_at <= statement_timestamp(), false) AS expire
	FROM environments, LATERAL (SELECT CASE WHEN NOT EXISTS (SELECT FROM all_uses WHERE used = uid)
		AND (suspension IS NULL OR suspension::text LIKE '%"rollback":true%') THEN expires_at END) AS _(unused_at)
	WHERE expires_at IS NOT NULL AND deleted_at IS NULL AND least(announce_expiry_at, unused_at) IS NOT NULL `

// ExpirySteps lists those of all tenants that are due within the given time, earliest first.
func (t *Tx) ExpirySteps(ctx context.Context, within time.Duration) ([]ExpiryStep, error) {
	return all(ctx, t, byName[ExpiryStep],
		selectExpirySteps+`AND least(announce_expiry_at, unused_at) <= statement_timestamp() + $1 ORDER BY 3`, within)
}

// ExpiryStep reads one environment's. With none ahead, it gives [ErrNotFound].
func (t *Tx) ExpiryStep(ctx context.Context, tenant, name string) (ExpiryStep, error) {
	return one(ctx, t, byName[ExpiryStep], selectExpirySteps+`AND tenant = $1 AND name = $2`, tenant, name)
}

// ExpiredResource is the document that a custom resource had when its environment expired.
type ExpiredResource struct {
	Document []byte
	At       time.Time
}

// ExpiredResource is zero if there is none of that name.
func (t *Tx) ExpiredResource(ctx context.Context, tenant, name string) (ExpiredResource, error) {
	found, err := all(ctx, t, pgx.RowToStructByPos[ExpiredResource], `
		SELECT document, expired_at FROM expired_resources WHERE tenant = $1 AND name = $2`, tenant, name)
	if len(found) == 0 {
		return ExpiredResource{}, err
	}
	return found[0], err
}

// PutExpiredResource keeps e's document beyond its teardown.
func (t *Tx) PutExpiredResource(ctx context.Context, e Environment) error {
	return t.exec(ctx, `
		INSERT INTO expired_resources VALUES ($1, $2, $3) ON CONFLICT (tenant, name) DO UPDATE SET document = $3, expired_at = now()`,
		e.Tenant, e.Name, e.Document)
}

// DeleteExpiredResource does nothing if there is none of that name.
func (t *Tx) DeleteExpiredResource(ctx context.Context, tenant, name string) error {
	return t.exec(ctx, `DELETE FROM expired_resources WHERE tenant = $1 AND name = $2`, tenant, name)
}
