package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// stackChange names no real cluster, and so wakes no controller.
func stackChange(tenant string) Change { return Change{Cluster: "(stacks)", Tenant: tenant} }

// StackVersion is one immutable version of a Stack.
type StackVersion struct {
	Version  int
	Document []byte
}

// Stack reads one version of a stack. Version 0 is the newest.
func (t *Tx) Stack(ctx context.Context, tenant, name string, version int) (StackVersion, error) {
	return one(ctx, t, byName[StackVersion], `
		SELECT version, document FROM stack_versions
		WHERE tenant = $1 AND stack = $2 AND $3::bigint IN (0, version)
		ORDER BY version DESC LIMIT 1`, tenant, name, version)
}

// Stacks lists a tenant's stacks by name.
func (t *Tx) Stacks(ctx context.Context, tenant string) ([]v1alpha1.StackStatus, error) {
	return all(ctx, t, byName[v1alpha1.StackStatus], `
		SELECT s.tenant, s.name, s.manager, s.version, v.created_at AS updated_at,
			(SELECT count(*) FROM environments e WHERE e.tenant = s.tenant AND e.stack = s.name) AS environments
		FROM stacks s JOIN stack_versions v ON (v.tenant, v.stack, v.version) = (s.tenant, s.name, s.version)
		WHERE s.tenant = $1 ORDER BY s.name`, tenant)
}

// AddStackVersion stores document as a stack's next version, and returns its number.
func (t *Tx) AddStackVersion(ctx context.Context, tenant, name string, document []byte) (int, error) {
	if err := t.notify(ctx, stackChange(tenant)); err != nil {
		return 0, err
	}
	return one(ctx, t, pgx.RowTo[int], `
		WITH stack AS (
			INSERT INTO stacks VALUES ($1, $2, 1)
			ON CONFLICT (tenant, name) DO UPDATE SET version = stacks.version + 1
			RETURNING version)
		INSERT INTO stack_versions (tenant, stack, version, document) SELECT $1, $2, version, $3 FROM stack
		RETURNING version`, tenant, name, document)
}

// DeleteStack deletes all versions of a stack that has no environments.
func (t *Tx) DeleteStack(ctx context.Context, tenant, name string) error {
	return t.announce(ctx, stackChange(tenant), `DELETE FROM stacks WHERE tenant = $1 AND name = $2`, tenant, name)
}

// Tenants lists those that have any document.
func (t *Tx) Tenants(ctx context.Context) ([]string, error) {
	return all(ctx, t, pgx.RowTo[string], `SELECT DISTINCT tenant FROM stacks ORDER BY tenant`)
}
