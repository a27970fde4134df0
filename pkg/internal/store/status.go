package store

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/section"
)

// Status is what the reconciler last found of an environment. Its JSON form is stored.
type Status struct {
	// Revision is the one that Report speaks of.
	Revision int           `json:"revision,omitempty"`
	Report   engine.Report `json:"report"`
	// Conflict says that the namespace needs adopting, and how. ConflictReason leaves out the remedy.
	Conflict       string `json:"conflict,omitempty"`
	ConflictReason string `json:"conflictReason,omitempty"`
	// Warning reports trouble with delivery, and Cause is what that withholds from tenants.
	Warning string `json:"warning,omitempty"`
	Cause   string `json:"cause,omitempty"`
	// SecretsSynced is the last SecretsChanged that readers were told of.
	SecretsSynced time.Time `json:"secretsSynced,omitzero"`
	// Features has the parts that features own. They are stored beside the fields above, in the same object.
	Features section.Map `json:"-"`
}

// Describes reports whether the status speaks of r.
func (s Status) Describes(r Revision) bool { return s.Revision == r.Number }

// Predates reports whether the status speaks of a revision before r.
func (s Status) Predates(r Revision) bool { return s.Revision < r.Number }

// ownFields is a Status without its JSON methods.
type ownFields Status

// MarshalJSON implements [json.Marshaler].
func (s Status) MarshalJSON() ([]byte, error) {
	own, err := json.Marshal(ownFields(s))
	if err != nil || len(s.Features) == 0 {
		return own, err
	}
	features, err := json.Marshal(s.Features)
	if err != nil {
		return nil, err
	}
	return slices.Concat(own[:len(own)-1], []byte(","), features[1:]), nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Status) UnmarshalJSON(text []byte) error {
	return errors.Join(json.Unmarshal(text, (*ownFields)(s)), s.Features.UnmarshalJSON(text))
}

// SetStatus replaces e's status.
func (t *Tx) SetStatus(ctx context.Context, e Environment, s Status) error {
	return t.update(ctx, e, `standing = $2, in_flight = $3, queued = $4`, s, s.Report.InFlight, s.Report.Queued)
}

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
