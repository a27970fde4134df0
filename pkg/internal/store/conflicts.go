package store

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Namespaces and Helm releases are all that tenants compete for. An edit that
// asks for a new one keeps other edits from doing so until it ends.

// NamespaceOwner reads the environment that has a namespace which the edit is about to take.
func (t *Tx) NamespaceOwner(ctx context.Context, cluster, namespace string) (Environment, error) {
	if err := t.exec(ctx, lockClaims, t.channel); err != nil {
		return Environment{}, err
	}
	return t.EnvironmentIn(ctx, cluster, namespace)
}

// ReleaseConflict is a Helm release that another environment has.
type ReleaseConflict struct{ Release, Tenant, Environment string }

// ReleaseConflicts finds those of the releases that another environment on e's cluster runs, or is about to.
func (t *Tx) ReleaseConflicts(ctx context.Context, e Environment, releases []string) ([]ReleaseConflict, error) {
	if len(releases) == 0 {
		return nil, nil
	}
	err := t.exec(ctx, lockClaims+` WHERE NOT EXISTS (SELECT FROM revisions WHERE environment = $2 AND number = $3 AND releases @> $4)`,
		t.channel, e.UID, e.Latest, releases)
	if err != nil {
		return nil, err
	}
	// A cached plan from when the table was small would read all of it, for each environment of a large edit.
	return all(ctx, t, byName[ReleaseConflict], `
		WITH others AS MATERIALIZED (SELECT environment, number, releases FROM revisions WHERE releases && $3 AND environment <> $2)
		SELECT DISTINCT release, e.tenant, e.name AS environment
		FROM others r JOIN environments e ON r.environment = e.uid, unnest(r.releases) release
		WHERE e.cluster = $1 AND r.number IN (e.last_revision, e.requested_revision, e.active_revision) AND release = ANY ($3)
		ORDER BY release`, pgx.QueryExecModeCacheDescribe, e.Cluster, e.UID, releases)
}

// HostConflict is another environment that claims a host.
type HostConflict struct{ Host, Tenant, Name string }

// HostConflicts lists who else claims e's hosts, on any cluster. It gives only a few
// for each, so a host that every environment claims costs no more than another.
func (t *Tx) HostConflicts(ctx context.Context, e Environment) ([]HostConflict, error) {
	return all(ctx, t, byName[HostConflict], `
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
