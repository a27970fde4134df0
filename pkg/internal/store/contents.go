package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Contents reads into a feature's value what e's components ran when a revision was last active.
func (t *Tx) Contents(ctx context.Context, e Environment, number int, into Opaque) error {
	const query = `SELECT coalesce((SELECT contents FROM revisions WHERE environment = $1 AND number = $2), '{}')`
	return t.tx.QueryRow(ctx, query, e.UID, number).Scan(into)
}

// SetContents replaces the stored contents of e's active revision.
func (t *Tx) SetContents(ctx context.Context, e Environment, contents Opaque) error {
	if err := t.exec(ctx, `UPDATE revisions SET contents = $3 WHERE environment = $1 AND number = $2`, e.UID, e.Active, contents); err != nil {
		return err
	}
	return t.notify(ctx, e.change(false))
}

// SetObjects replaces the objects by which [Tx.Sharers] finds e.
func (t *Tx) SetObjects(ctx context.Context, e Environment, objects []v1alpha1.Object) error {
	return t.exec(ctx, `
		WITH present AS (SELECT * FROM `+unnestObjects+`),
			gone AS (DELETE FROM objects WHERE environment = $1 AND (namespace, name, kind, api_group) NOT IN (SELECT * FROM present))
		INSERT INTO objects SELECT *, $1::uuid FROM present ON CONFLICT DO NOTHING`, objectArguments(e, objects)...)
}

const unnestObjects = `unnest($2::text[], $3::text[], $4::text[], $5::text[]) AS mine (namespace, name, kind, api_group)`

func objectArguments(e Environment, objects []v1alpha1.Object) []any {
	var namespaces, names, kinds, groups []string
	for _, o := range objects {
		namespaces = append(namespaces, o.Namespace)
		names = append(names, o.Name)
		kinds = append(kinds, o.Kind)
		groups = append(groups, o.Group)
	}
	return []any{e.UID, namespaces, names, kinds, groups}
}

// Sharer is another environment that has an object.
type Sharer struct {
	v1alpha1.Object
	Tenant, Environment string
}

func scanSharer(row pgx.CollectableRow) (s Sharer, err error) {
	err = row.Scan(&s.Namespace, &s.Name, &s.Kind, &s.Group, &s.Tenant, &s.Environment)
	return s, err
}

// Sharers lists who else on e's cluster has one of the objects: a few for each. An environment has its own Namespace, too.
func (t *Tx) Sharers(ctx context.Context, e Environment, objects []v1alpha1.Object) ([]Sharer, error) {
	objects = append(slices.Clone(objects), v1alpha1.Object{Kind: "Namespace", Name: e.Namespace})
	return all(ctx, t, scanSharer, `
		SELECT DISTINCT mine.*, other.* FROM `+unnestObjects+`, LATERAL (
			(SELECT e.tenant, e.name FROM objects o JOIN environments e ON e.uid = o.environment
			WHERE (o.namespace, o.name, o.kind, o.api_group) = (mine.namespace, mine.name, mine.kind, mine.api_group)
				AND e.cluster = $6 AND e.uid <> $1 ORDER BY o.environment LIMIT 3)
			UNION ALL
			SELECT e.tenant, e.name FROM environments e
			WHERE (mine.kind, mine.api_group) = ('Namespace', '') AND e.cluster = $6 AND e.namespace = mine.name AND e.uid <> $1
		) other ORDER BY 3, 2, 1, 4, 5, 6`, append(objectArguments(e, objects), e.Cluster)...)
}

// HasGuests reports whether another environment has e's Namespace, or an object in it.
func (t *Tx) HasGuests(ctx context.Context, e Environment) (bool, error) {
	return one(ctx, t, pgx.RowTo[bool], `
		SELECT EXISTS (SELECT FROM objects o JOIN environments e ON e.uid = o.environment WHERE e.cluster = $2 AND e.uid <> $1
			AND (o.namespace = $3 OR (o.namespace, o.name, o.kind, o.api_group) = ('', $3, 'Namespace', '')))`, e.UID, e.Cluster, e.Namespace)
}

// AllowVolumeDeletion lets e's teardown delete volume claims.
func (t *Tx) AllowVolumeDeletion(ctx context.Context, e Environment) error {
	return t.update(ctx, e, true, `delete_volumes = true`)
}
