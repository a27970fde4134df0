package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Dependencies maps each of a tenant's environments to the names of those that it uses.
func (t *Tx) Dependencies(ctx context.Context, tenant string) (map[string][]string, error) {
	type edge struct{ From, To string }
	edges, err := all(ctx, t, pgx.RowToStructByPos[edge], `
		SELECT e.name, other.name FROM uses JOIN environments e ON e.uid = environment JOIN environments other ON other.uid = used
		WHERE e.tenant = $1`, tenant)
	uses := map[string][]string{}
	for _, e := range edges {
		uses[e.From] = append(uses[e.From], e.To)
	}
	return uses, err
}

// SetDependencies replaces the environments of its tenant that the named one uses.
func (t *Tx) SetDependencies(ctx context.Context, tenant, name string, used []string) error {
	err := t.exec(ctx, `DELETE FROM uses USING environments WHERE uid = environment AND tenant = $1 AND name = $2`, tenant, name)
	if err != nil {
		return err
	}
	// An expiry may have waited for this user.
	if err := t.notify(ctx, expiryChange); err != nil {
		return err
	}
	return t.exec(ctx, `
		INSERT INTO uses SELECT e.uid, other.uid FROM environments e JOIN environments other USING (tenant)
		WHERE tenant = $1 AND e.name = $2 AND other.name = ANY ($3)`, tenant, name, used)
}

// Dependents lists the environments that use e by name, including those that are being deleted.
func (t *Tx) Dependents(ctx context.Context, e Environment) ([]Environment, error) {
	return all(ctx, t, scanEnvironment, selectEnvironments+`JOIN all_uses ON environment = uid WHERE used = $1 ORDER BY name`, e.UID)
}

// wakeUsed has the controller look at the teardowns and expiries that wait for e's.
func (t *Tx) wakeUsed(ctx context.Context, e Environment) error {
	waiting, err := all(ctx, t, scanEnvironment, selectEnvironments+`JOIN all_uses ON used = uid WHERE environment = $1 AND deleted_at IS NOT NULL`, e.UID)
	if err != nil {
		return err
	}
	for _, used := range waiting {
		if err := t.notify(ctx, used.change(true)); err != nil {
			return err
		}
	}
	return t.notify(ctx, expiryChange)
}
