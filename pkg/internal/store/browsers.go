package store

import (
	"context"
	"time"
)

// accessChange names no real cluster, and so wakes no controller.
var accessChange = Change{Cluster: "(access)"}

// ConcernsAccess reports whether c may have ended somebody's access.
func (c Change) ConcernsAccess() bool { return c.Concerns(accessChange.Cluster, "") }

// Browser is the sign-in of one browser. The store cannot read Sealed.
type Browser struct {
	ID, Sealed []byte
	ExpiresAt  time.Time
}

// Browser reads one that has not expired, and did not come with a restore.
func (t *Tx) Browser(ctx context.Context, id []byte) (Browser, error) {
	restore, err := t.Restore(ctx)
	if err != nil {
		return Browser{}, err
	}
	return one(ctx, t, byName[Browser], `
		SELECT id, sealed, expires_at FROM browsers WHERE id = $1 AND expires_at > now() AND created_at >= $2`,
		id, restore.NoticedAt)
}

// AddBrowser stores a sign-in, and deletes those that have expired.
func (t *Tx) AddBrowser(ctx context.Context, b Browser) error {
	if err := t.exec(ctx, `DELETE FROM browsers WHERE expires_at <= now()`); err != nil {
		return err
	}
	return t.exec(ctx, `INSERT INTO browsers VALUES ($1, $2, $3)`, b.ID, b.Sealed, b.ExpiresAt)
}

// RenewBrowser replaces what is sealed, if that is still as b has it.
func (t *Tx) RenewBrowser(ctx context.Context, b Browser, sealed []byte) (replaced bool, err error) {
	count, err := t.affected(ctx, `UPDATE browsers SET sealed = $3 WHERE id = $1 AND sealed = $2`, b.ID, b.Sealed, sealed)
	return count > 0, err
}

// DeleteBrowser ends a sign-in.
func (t *Tx) DeleteBrowser(ctx context.Context, id []byte) error {
	return t.announce(ctx, accessChange, `DELETE FROM browsers WHERE id = $1`, id)
}
