package store

import "context"

// Dependencies maps each of a tenant's environments to the names of those that it uses.
func (t *Tx) Dependencies(ctx context.Context, tenant string) (map[string][]string, error) {
	return mapOf[string, []string](ctx, t, `
		SELECT e.name AS key, array_agg(other.name ORDER BY other.name) AS value
		FROM uses JOIN environments e ON e.uid = environment JOIN environments other ON other.uid = used
		WHERE e.tenant = $1 GROUP BY e.name`, tenant)
}

// SetDependencies replaces the environments of its tenant that the named one uses.
func (t *Tx) SetDependencies(ctx context.Context, tenant, name string, used []string) error {
	err := t.exec(ctx, `DELETE FROM uses USING environments WHERE uid = environment AND tenant = $1 AND name = $2`, tenant, name)
	if err != nil {
		return err
	}
	// An expiry may have waited for this dependent.
	return t.announce(ctx, expiryChange, `
		INSERT INTO uses SELECT e.uid, other.uid FROM environments e JOIN environments other USING (tenant)
		WHERE tenant = $1 AND e.name = $2 AND other.name = ANY ($3)`, tenant, name, used)
}

// Dependents lists the environments that use e by name, including those that are being deleted.
func (t *Tx) Dependents(ctx context.Context, e Environment) ([]Environment, error) {
	return all(ctx, t, scanEnvironment, selectEnvironments+`JOIN all_uses ON environment = uid WHERE used = $1 ORDER BY name`, e.UID)
}

// wakeUsed has the controller look at the teardowns and expiries that wait for e's.
func (t *Tx) wakeUsed(ctx context.Context, e Environment) error {
	waiting, err := all(ctx, t, scanEnvironment,
		selectEnvironments+`JOIN all_uses ON used = uid WHERE environment = $1 AND deleted_at IS NOT NULL`, e.UID)
	if err != nil {
		return err
	}
	for _, used := range waiting {
		if err := t.notify(ctx, used.work()); err != nil {
			return err
		}
	}
	return t.notify(ctx, expiryChange)
}
