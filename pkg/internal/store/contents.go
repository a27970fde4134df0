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
	return t.updateRevision(ctx, e, e.Active, `contents = $3`, contents)
}

// SetObjects replaces the objects by which [Tx.Sharers] finds e.
func (t *Tx) SetObjects(ctx context.Context, e Environment, objects []v1alpha1.Object) error {
	return t.exec(ctx, `
		WITH present AS (SELECT * FROM `+unnestObjects+`),
			gone AS (DELETE FROM objects WHERE environment = @uid AND (namespace, name, kind, api_group) NOT IN (SELECT * FROM present))
		INSERT INTO objects SELECT *, @uid::uuid FROM present ON CONFLICT DO NOTHING`, objectArguments(e, objects))
}

const unnestObjects = `unnest(@namespaces::text[], @names::text[], @kinds::text[], @groups::text[])
	AS mine (namespace, name, kind, api_group)`

func objectArguments(e Environment, objects []v1alpha1.Object) named {
	var namespaces, names, kinds, groups []string
	for _, o := range objects {
		namespaces = append(namespaces, o.Namespace)
		names = append(names, o.Name)
		kinds = append(kinds, o.Kind)
		groups = append(groups, o.Group)
	}
	return named{"uid": e.UID, "namespaces": namespaces, "names": names, "kinds": kinds, "groups": groups}
}

// Sharer is another environment that has an object.
type Sharer struct {
	v1alpha1.Object
	Tenant, Environment string
}

// Sharers lists who else on e's cluster has one of the objects: a few for each. An environment has its own Namespace, too.
func (t *Tx) Sharers(ctx context.Context, e Environment, objects []v1alpha1.Object) ([]Sharer, error) {
	args := objectArguments(e, append(slices.Clone(objects), v1alpha1.Object{Kind: "Namespace", Name: e.Namespace}))
	args["cluster"] = e.Cluster
	return all(ctx, t, byName[Sharer], `
		SELECT DISTINCT mine.kind, mine.name, mine.namespace, mine.api_group AS group, other.* FROM `+unnestObjects+`, LATERAL (
			(SELECT e.tenant, e.name FROM objects o JOIN environments e ON e.uid = o.environment
			WHERE (o.namespace, o.name, o.kind, o.api_group) = (mine.namespace, mine.name, mine.kind, mine.api_group)
				AND e.cluster = @cluster AND e.uid <> @uid ORDER BY o.environment LIMIT 3)
			UNION ALL
			SELECT e.tenant, e.name FROM environments e
			WHERE (mine.kind, mine.api_group) = ('Namespace', '') AND e.cluster = @cluster AND e.namespace = mine.name AND e.uid <> @uid
		) other (tenant, environment) ORDER BY 1, 2, 3, 4, 5, 6`, args)
}

// HasGuests reports whether another environment has e's Namespace, or an object in it.
func (t *Tx) HasGuests(ctx context.Context, e Environment) (bool, error) {
	return one(ctx, t, pgx.RowTo[bool], `
		SELECT EXISTS (SELECT FROM objects o JOIN environments e ON e.uid = o.environment WHERE e.cluster = $2 AND e.uid <> $1
			AND (o.namespace = $3 OR (o.namespace, o.name, o.kind, o.api_group) = ('', $3, 'Namespace', '')))`,
		e.UID, e.Cluster, e.Namespace)
}
