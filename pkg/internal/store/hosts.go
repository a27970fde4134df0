package store

import (
	"context"
)

// Claimant is another environment that claims a host.
type Claimant struct{ Host, Tenant, Name string }

// Claimants lists who else claims e's hosts, on any cluster. It gives only a few
// for each, so a host that every environment claims costs no more than another.
func (t *Tx) Claimants(ctx context.Context, e Environment) ([]Claimant, error) {
	return all(ctx, t, byName[Claimant], `
		SELECT mine.host, tenant, name FROM hosts mine,
			LATERAL (SELECT environment FROM hosts WHERE host = mine.host AND environment <> $1 ORDER BY environment LIMIT 3) other
			JOIN environments ON uid = other.environment
		WHERE mine.environment = $1 ORDER BY mine.host, tenant <> $2, name`, e.UID, e.Tenant)
}

// SetHosts replaces the hosts that e claims.
func (t *Tx) SetHosts(ctx context.Context, e Environment, hosts []string) error {
	if err := t.exec(ctx, `DELETE FROM hosts WHERE environment = $1`, e.UID); err != nil {
		return err
	}
	return t.exec(ctx, `INSERT INTO hosts SELECT unnest($2::text[]), $1::uuid`, e.UID, hosts)
}
