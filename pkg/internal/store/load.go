package store

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// InFlightBeside counts the unfinished releases of the other environments that e's tenant has on its cluster.
func (t *Tx) InFlightBeside(ctx context.Context, e Environment) (int, error) {
	return one(ctx, t, pgx.RowTo[int], `
		SELECT coalesce(sum(in_flight), 0) FROM environments WHERE cluster = $1 AND tenant = $2 AND uid <> $3`, e.Cluster, e.Tenant, e.UID)
}

// Queued lists the namespaces of the environments that have waited longest for one of a tenant's slots.
func (t *Tx) Queued(ctx context.Context, cluster, tenant string, most int) ([]string, error) {
	return all(ctx, t, pgx.RowTo[string], `
		SELECT namespace FROM environments e JOIN revisions r ON (r.environment, r.number) = (e.uid, e.active_revision)
		WHERE cluster = $1 AND tenant = $2 AND queued ORDER BY requested_at LIMIT $3`, cluster, tenant, most)
}

// EnvironmentCount counts the environments of a cluster that have one phase and health.
type EnvironmentCount struct {
	Cluster string
	Phase   v1alpha1.Phase
	Health  v1alpha1.Health

	Environments, NeedingAdoption, Queued, InFlight int
}

// EnvironmentCounts counts the environments of the given clusters. Health is unknown where a cluster cannot be seen.
func (t *Tx) EnvironmentCounts(ctx context.Context, clusters []string) ([]EnvironmentCount, error) {
	return all(ctx, t, byName[EnvironmentCount], `
		SELECT e.cluster, CASE WHEN deleted_at IS NULL THEN phase ELSE $2 END AS phase,
			coalesce(CASE WHEN reachable THEN nullif(words->'report'->>'health', '') END, $3) AS health, count(*) AS environments,
			count(words->>'conflict') AS needing_adoption, count(*) FILTER (WHERE queued) AS queued, sum(in_flight) AS in_flight
		FROM environments e
		CROSS JOIN LATERAL (SELECT `+searchable("standing")+` OFFSET 0) AS _(words)
		JOIN revisions r ON (r.environment, r.number) = (e.uid, e.requested_revision)
		JOIN leases l ON l.cluster = e.cluster
		WHERE e.cluster = ANY ($1) GROUP BY 1, 2, 3`, clusters, v1alpha1.PhaseDeleting, v1alpha1.HealthUnknown)
}
